"""From a company to a guest, a member, points, a coupon, a claim, an audit and erasure."""

import csv
import os
import time
from collections import defaultdict
from pathlib import Path

import httpx
import pytest
from networks import eventually
from platforms import ALL, Platform

import hushrec
from hushrec.errors import DeniedError, RefusedError
from hushrec.modes.consent.forms import UNITS

DATA = Path(__file__).parents[3] / "shared" / "data"
CUSTOMERS = int(os.environ.get("HUSHREC_TEST_CUSTOMERS", 300))


@pytest.fixture(scope="module", params=["sample", "retail"])
def shop(request, sample):
    """A catalog file, and each customer's events, moved in time so that they end today."""
    files = sample / "books.csv", sample / "loans.csv"
    if request.param == "retail":
        files = DATA / "retail" / "items.csv", DATA / "online-retail-raw.csv.gz"
        if not DATA.exists():
            pytest.skip("the Online Retail data is not here")
    events, histories = hushrec.read_events(files[1]), defaultdict(list)
    times = events.time + int(time.time()) - events.time.max()
    for k in (events.user < CUSTOMERS).nonzero()[0]:
        basket = "" if events.basket is None else str(events.basket[k])
        event = {"item": events.items[events.item[k]], "time": int(times[k]), "basket": basket}
        histories[events.users[events.user[k]]].append(event)
    return files[0], {customer: own[-5000:] for customer, own in histories.items()}


def test_the_whole_journey(shop, tmp_path, new_database, run):
    catalog, histories = shop
    with Platform(tmp_path, new_database) as site:
        site.start()
        registered = run(
            "company",
            "acme",
            "https://acme.example",
            "--site",
            tmp_path / "shop",
            "--points-a-list",
            1000,
            "--daily-cap",
            10**6,
        )
        site.keys["acme"] = registered.stdout.strip()
        env = {"HUSHREC_SITE": site.url(), "HUSHREC_API_KEY": site.keys["acme"]}
        run("catalog", "import", catalog, "--company", "acme", env=env)
        site.company("acme", "PUT", "/offers", {"offers": {"tea": {"title": "Tea", "points": 1}}})
        site.crowd("acme", histories)

        # A guest
        guest = site.visitor()
        favourite = eventually(lambda: (r := guest.recommend("acme").receipt).paid and r.items[0])
        eventually(lambda: site.listed_with("acme", favourite))
        listed = guest.recommend("acme", basket=[favourite])
        assert listed.served.because[0] == [f"acme/{favourite}"]
        assert set(listed.served.invitation.purposes) == set(ALL)
        assert guest.verify_logged(listed).size > listed.receipt.position
        assert guest.recommend("acme").receipt.guest != listed.receipt.guest
        where = {"company": "acme", "item": listed.receipt.items[0]}
        redirect = httpx.get(site.url() + "/v1/go", params=where)
        assert (redirect.status_code, redirect.headers["location"]) == (
            303,
            "https://acme.example/",
        )

        # becomes a member,
        guest.join(site.invite("acme", "new"), **ALL, favourites=[f"acme/{favourite}"])
        member, first = guest, guest.recommend("acme").receipt.items
        site.company("acme", "POST", "/events", {"customer": "new", "events": [{"item": first[0]}]})
        second = member.recommend("acme")
        assert first[0] not in second.receipt.items
        assert [f"acme/{first[0]}" in why for why in second.served.because].count(True) > 0

        # earns points and spends them,
        while (before := member.profile().units) < UNITS:
            site.visitor().recommend("acme", basket=[favourite])
        coupon = member.redeem("acme", "tea")
        assert member.profile().units == before - UNITS
        assert site.company("acme", "POST", "/coupons/spend", coupon)["title"] == "Tea"
        with pytest.raises(RefusedError, match="spent"):
            site.company("acme", "POST", "/coupons/spend", coupon)

        # disputes a list that was served before they joined,
        assert member.claim(listed, "not what I asked for") == "pending"
        (case,) = site.call("GET", "/v1/operator/claims")
        assert len(case["accesses"]) == len(case["receipt"]["paid"]) > 0
        ruling = {"upheld": True, "deduct": 5}
        site.call("POST", f"/v1/operator/claims/{listed.receipt.position}", ruling)
        assert member.claim(listed, "") == "upheld"
        assert site.books()["deducted"] == pytest.approx(5 * UNITS, abs=10**5)
        assert member.profile().units == before - UNITS

        # audits the uses of their data, exports it and leaves.
        uses = {(use["who"], use["why"]) for use in member.uses()}
        assert {("the member", "join"), ("acme", "add events"), ("acme", "personal list")} <= uses
        assert ("the operator", "check the points") in uses
        token = {"Authorization": f"Bearer {member.token}"}
        exported = httpx.get(site.url() + "/v1/me/events.csv", headers=token).text.splitlines()
        assert [row["item"][5:] for row in csv.DictReader(exported)] == [favourite, first[0]]
        member.erase()
        assert httpx.get(site.url() + "/v1/me", headers=token).status_code == 403
        with pytest.raises(DeniedError, match="not consented"):
            site.company("acme", "POST", "/events", {"customer": "new", "events": []})
        assert site.books()["forfeited"] == before - UNITS
        run("ledger", "verify", site.url(), "--pins", site.pins)
