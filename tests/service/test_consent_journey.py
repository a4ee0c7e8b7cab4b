"""From a company to a guest, a member, points, a coupon, a claim, an audit and erasure."""

import csv
import time
from collections import defaultdict

import httpx
import pytest
from networks import eventually
from platforms import ALL, Platform

from hushrec.errors import DeniedError, RefusedError
from hushrec.modes.consent.forms import UNITS

CUSTOMERS = 300


@pytest.fixture(scope="module")
def histories(loans):
    """Each customer's events, moved in time so that they end today."""
    times, found = loans.time + int(time.time()) - loans.time.max(), defaultdict(list)
    for k in (loans.user < CUSTOMERS).nonzero()[0]:
        event = {"item": loans.items[loans.item[k]], "time": int(times[k])}
        found[loans.users[loans.user[k]]].append(event)
    return found


def test_the_whole_journey(sample, histories, tmp_path, new_database, run):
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
        run("catalog", "import", sample / "books.csv", "--company", "acme", env=env)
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


def test_a_basket_gets_what_was_bought_with_it_and_not_only_by_the_same_people(tmp_path):
    def trips(*baskets):
        return [{"item": item, "basket": basket} for basket in baskets for item in basket]

    with Platform(tmp_path, str) as site:
        site.start()
        site.register("acme", [{"id": id_} for id_ in "abcdxy"])
        site.crowd(
            "acme", {f"c{k}": trips("ab", "cd") if k % 2 else trips("xy") for k in range(20)}
        )
        assert eventually(lambda: site.listed_with("acme", "a")) == {"b"}
