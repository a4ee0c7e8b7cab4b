"""Points add up to the unit, and coupons and lists are durable, whatever happens."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from networks import eventually
from platforms import Platform

from hushrec.errors import DeniedError, RefusedError, UnavailableError, VerificationError
from hushrec.modes.consent.forms import UNITS
from hushrec.modes.consent.signed import hash_of

PRODUCTS = [{"id": name, "categories": [name]} for name in ("tea", "jam")]


@pytest.fixture
def site(tmp_path, new_database):
    with Platform(tmp_path, new_database) as site:
        site.start()
        site.register(
            "acme", PRODUCTS, points_a_list=0, offers={"pot": {"title": "A pot", "points": 1}}
        )
        crowd = {f"c{k}": ["tea", "jam"] if k < 7 else ["tea"] for k in range(20)}
        site.tokens = list(site.crowd("acme", crowd).values())
        eventually(lambda: site.visitor().recommend("acme").receipt.access)
        yield site


def charge(site, points, cap):
    terms = {
        "name": "acme",
        "site": "https://acme.example",
        "points_a_list": points,
        "daily_cap": cap,
    }
    site.call("POST", "/v1/operator/companies", terms)


def test_a_list_pays_its_clusters_members_of_that_time_up_to_the_cap(site):
    charge(site, 2, cap=5)
    guest, both, one = site.visitor(), site.visitor(site.tokens[0]), site.visitor(site.tokens[-1])
    first = guest.recommend("acme")
    assert first.receipt.paid == {"jam": UNITS, "tea": UNITS}
    assert (both.profile().units, one.profile().units) == (UNITS // 7 + UNITS // 20, UNITS // 20)
    one.consent(pool=False)
    late = site.member("acme", "late", ["tea"])
    paid = eventually(lambda: guest.recommend("acme", category="Tea").receipt.paid)
    assert paid == {"tea": 2 * UNITS}
    assert (late.profile().units, one.profile().units) == (2 * UNITS // 20, UNITS // 20)
    assert [guest.recommend("acme", category="tea").receipt.paid["tea"] for _ in "12"] == [UNITS, 0]
    guest.claim(first, "")
    ruling = "POST", f"/v1/operator/claims/{first.receipt.position}", {"upheld": True, "deduct": 2}
    site.call(*ruling)
    with pytest.raises(RefusedError, match="ruled on"):
        site.call(*ruling)
    assert (late.profile().units, one.profile().units) == (3 * UNITS // 20, 0)
    assert site.books()["paid"] == 5 * UNITS


def test_nothing_is_lost_or_doubled_under_load_and_kills(site):
    charge(site, 3, cap=10**6)
    receipts, spends, deadline = [], [], time.monotonic() + 60
    running = True

    def work(seed):
        chance, guest, member = (
            random.Random(seed),
            site.visitor(),
            site.visitor(site.tokens[seed % 2]),
        )
        while running and time.monotonic() < deadline:
            try:
                receipts.append(chance.choice([guest, member]).recommend("acme"))
                if chance.random() < 0.1:
                    site.member("acme", f"{chance.random()}", ["jam"]).consent(pool=seed % 2 == 0)
                with suppress(RefusedError):
                    member.redeem("acme", "pot")
                for coupon in member.profile().coupons[-2:]:
                    with suppress(RefusedError):
                        spends.append(site.company("acme", "POST", "/coupons/spend", coupon)["id"])
            except UnavailableError:
                time.sleep(0.05)

    with ThreadPoolExecutor(6) as pool:
        workers = [pool.submit(work, seed) for seed in range(6)]
        try:
            for _ in range(3):
                goal = len(spends) + 3
                eventually(lambda goal=goal: len(spends) >= goal)
                site.kill("shop")
                site.start()
        finally:
            running = False
        for worker in workers:
            worker.result()
    log = []
    while page := site.call("GET", f"/v1/ledger/entries?start={len(log)}"):
        log += map(json.loads, page)
    for receipt, served in receipts:
        assert log[receipt.position]["receipt"] == hash_of(served.receipt.body)
    books, profiles = site.books(), [site.visitor(token).profile() for token in site.tokens[:2]]
    assert len(set(spends)) == len(spends) >= 9
    assert books["redeemed"] == UNITS * sum(len(profile.coupons) for profile in profiles)
    assert all(profile.units >= 0 for profile in profiles)
    seen = sum(sum(receipt.paid.values()) for receipt, _ in receipts)
    assert seen <= books["paid"] <= 3 * UNITS * sum(entry["what"] == "list" for entry in log)


def test_coupons_receipts_and_terms_outlast_changes(site, run):
    charge(site, 40, cap=100)
    run(
        "company",
        "acme",
        "https://acme.example",
        "--points-a-list",
        60,
        "--site",
        site.folder / "shop",
    )
    member = site.visitor(site.tokens[0])
    lists = [site.visitor().recommend("acme", category="jam") for _ in "12"]
    assert [listed.receipt.paid["jam"] for listed in lists] == [60 * UNITS, 40 * UNITS]
    coupon = member.redeem("acme", "pot")
    site.kill("shop")
    run("keys", "rotate", site.folder / "shop")
    site.start()
    forged = {"body": coupon.body.replace("pot", "urn"), "signature": coupon.signature}
    with pytest.raises(DeniedError, match="no such coupon"):
        site.company("acme", "POST", "/coupons/spend", forged)
    assert site.company("acme", "POST", "/coupons/spend", coupon)["offer"] == "pot"
    assert member.claim(lists[0], "") == "pending"
    lists[1].served.receipt.body += " "
    with pytest.raises(VerificationError, match="no such receipt"):
        member.claim(lists[1], "")
