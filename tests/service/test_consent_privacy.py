"""What the consent mode promises to members, guests and companies."""

import json
import re
import time
from contextlib import closing
from pathlib import Path

import httpx
import msgspec
import pytest
from networks import eventually, everything_kept, stored_bytes
from platforms import ALL, Platform

import hushrec
from hushrec.client.transport import Transport
from hushrec.errors import DeniedError, InputError, NotFoundError, RefusedError, VerificationError
from hushrec.modes.consent import forgetting
from hushrec.modes.consent.holding import Holding
from hushrec.modes.consent.office import Office
from hushrec.site import members
from hushrec.site.custody import admitted
from hushrec.store import ledger

PRODUCTS = [{"id": f"p{k}x", "link": f"/p/{k}", "categories": [f"c{k // 2}"]} for k in range(40)]


def group(name, *numbers, size=20):
    return {f"{name}-{k}": [f"p{number}x" for number in numbers] for k in range(size)}


@pytest.fixture(scope="module")
def site(tmp_path_factory, new_database):
    with Platform(tmp_path_factory.mktemp("consent"), new_database) as site:
        site.start()
        site.register("acme", PRODUCTS)
        site.register("rival", [{"id": "r", "categories": ["c0"]}])
        site.crowd("acme", group("early", 0, 2))
        site.refitted("acme", "p0x", "p2x")
        yield site


def entries(site, start=0):
    return list(map(json.loads, site.call("GET", f"/v1/ledger/entries?start={start}")))


def size(site):
    return int(httpx.get(site.url() + "/v1/ledger/checkpoint").text.split()[1])


def test_a_companys_key_opens_nothing_of_members_or_other_companies(site):
    paths = httpx.get(site.url() + "/openapi.json").json()["paths"]
    key = {"Authorization": f"Bearer {site.keys['rival']}"}
    guarded = [(m, p) for p, routes in paths.items() for m, r in routes.items() if "security" in r]
    assert len(guarded) == 30
    for method, path in guarded:
        url = site.url() + path.format(company="acme", position=1)
        assert httpx.request(method, url, headers=key, json={}).status_code == 403, path
    site.company(
        "rival", "PATCH", "/products", {"items": [{"id": "r2", "aliases": ["../acme/p0x"]}]}
    )
    with pytest.raises(NotFoundError):
        site.company("rival", "POST", "/products/hide", {"items": ["p0x"]})
    with pytest.raises(DeniedError, match="not consented"):
        site.company("rival", "POST", "/events", {"customer": "early-0", "events": []})
    assert set(site.visitor().recommend("rival", basket=["p0x"]).receipt.items) <= {"r", "r2"}
    assert "/v1/model" not in paths


@pytest.mark.parametrize(
    "link",
    [
        "https://evil.example/",
        "https://acme.example.evil.example/",
        "https://acme.example@evil.example/",
        "javascript:x",
    ],
)
def test_a_link_off_the_registered_site_is_refused(site, link):
    with pytest.raises(InputError, match="starts with"):
        site.company("acme", "PATCH", "/products", {"items": [{"id": "x", "link": link}]})


def test_a_redirect_stays_on_the_site_and_in_its_header(site):
    site.company(
        "rival", "PATCH", "/products", {"items": [{"id": "odd", "link": "//e.example\\\r\nX: é"}]}
    )
    reply = httpx.get(site.url() + "/v1/go?company=rival&item=odd")
    assert reply.headers["location"] == "https://rival.example//e.example%5C%0D%0AX:%20%C3%A9"
    site.company("rival", "POST", "/products/hide", {"items": ["odd"]})
    assert "odd" not in site.visitor().recommend("rival").receipt.items


@pytest.mark.parametrize(
    "field", ["items", "links", "time", "position", "request", "guest", "paid"]
)
def test_a_changed_receipt_fails(site, field, monkeypatch):
    real = Transport.call

    def changing(*arguments, **options):
        served = real(*arguments, **options)
        receipt = json.loads(served.receipt.body)
        other = {"items": ["p9x"], "links": ["https://acme.example/"], "paid": {}, "guest": "0"}
        other |= {"time": 1, "position": 1, "request": {"company": "rival"}}
        served.receipt.body = msgspec.json.encode(receipt | {field: other[field]}).decode()
        return served

    monkeypatch.setattr(Transport, "call", changing)
    with pytest.raises(VerificationError, match="receipt"):
        site.visitor().recommend("acme")


def test_a_replayed_receipt_or_a_false_proof_fails(site, monkeypatch):
    member = site.member("acme", "auditor", ["p0x"])
    old, real = member.recommend("acme"), Transport.call

    def changing(*arguments, **options):
        reply = real(*arguments, **options)
        reply.uses[0].entry = reply.uses[0].entry.replace("join", "look")
        return reply

    monkeypatch.setattr(Transport, "call", changing)
    with pytest.raises(VerificationError, match="not in the log"):
        list(member.uses())
    monkeypatch.setattr(Transport, "call", lambda *_, **__: old.served)
    with pytest.raises(VerificationError, match="another request"):
        member.recommend("acme")


def test_events_need_the_consent_that_covers_them(site):
    event = {"events": [{"item": "p1x"}]}
    with pytest.raises(InputError, match="each purpose"):
        site.call(
            "POST", "/v1/join", {"ticket": site.invite("acme", "a"), "consents": {"pool": True}}
        )
    with pytest.raises(DeniedError, match="forged"):
        site.visitor().join(site.invite("acme", "a")[::-1], **ALL)
    member = site.member("acme", "careful", ["p3x"], collect=False)
    with pytest.raises(RefusedError, match="member already"):
        site.member("acme", "careful")
    for customer in "careful", "stranger":
        with pytest.raises(DeniedError, match="not consented"):
            site.company("acme", "POST", "/events", {"customer": customer, **event})
    assert member.profile().events == []
    member.consent(collect=True)
    site.company("acme", "POST", "/events", {"customer": "careful", **event})
    member.accept(site.invite("rival", "same person", ["r"]))
    wrong, right = member.profile().events
    member.remove(wrong.id)
    assert (member.profile().events, right.item) == ([right], "rival/r")
    member.consent(personal=False, pool=False)
    with pytest.raises(DeniedError, match="no consent"):
        member.add("acme/p1x")
    start = size(site)
    assert not any(member.recommend("acme").served.because)
    assert "use" not in [entry["what"] for entry in entries(site, start)]


def test_nothing_is_kept_of_a_guest_or_of_an_invitation_and_members_are_encrypted(site):
    listed = site.visitor().recommend("acme", category="c1", basket=["p31x", "a-guests-basket"])
    site.invite("acme", "never-accepts", [{"item": "p31x", "basket": "an-invitees-order"}])
    with pytest.raises(RefusedError, match="nothing was kept"):
        site.member("acme", "declines", ["p31x"], personal=False, pool=False)
    member = site.member(
        "acme", "a-customers-name", [{"item": "p31x", "basket": "a-members-order"}]
    )
    kept = everything_kept(site)
    of_outsiders = "a-guests-basket", listed.receipt.guest, "never-accepts", "an-invitees-order"
    for secret in *of_outsiders, "declines", "a-customers-name", "a-members-order", member.token:
        assert secret.encode() not in kept
    rows = everything_kept(site, "*.log")
    assert rows.count(b"p31x") == rows.count(b"p33x") > 0


def test_models_change_after_twenty_contributors_and_lose_a_member_at_once(site):
    with closing(site.homes["shop"].open_database()) as database:
        site.crowd("acme", group("flush", 4, 6))
        site.refitted("acme", "p4x", "p6x")
        while True:  # until nobody's change is waiting
            with database.reading() as tx:
                waiting = members.changed_since(tx, admitted(tx))
            if not waiting:
                break
            site.crowd("acme", group(f"fill-{time.time()}", 4, size=max(20 - waiting, 0)))
            time.sleep(1.5)
    five = list(site.crowd("acme", group("five", 10, 12, size=5)).values())
    site.crowd("acme", group("four", 14, 16, size=4) | group("rest", 4, size=10))
    time.sleep(2.5)
    assert "p12x" not in site.listed_with("acme", "p10x")
    site.member("acme", "twentieth", ["p4x"])
    site.refitted("acme", "p10x", "p12x")
    assert "p16x" not in site.listed_with("acme", "p14x")
    leaving = site.visitor(five[0])
    used = [
        (use.get("cluster"), use["why"])
        for use in leaving.uses()
        if use["who"] == "the recommender"
    ]
    assert set(used) == {("c5", "pool"), ("c6", "pool")}
    leaving.consent(pool=False)
    assert "p12x" not in site.listed_with("acme", "p10x")
    site.refitted("acme", "p4x", "p6x")
    assert "p12x" not in site.listed_with("acme", "p10x")
    assert len([use for use in leaving.uses() if use["who"] == "the recommender"]) == len(used)


def test_erasure_leaves_no_key_and_a_restore_replays_it(site, run, tmp_path, new_database):
    erased, withdrawn = (site.member("acme", name, ["p20x", "p22x"]) for name in ("gone", "out"))
    token, home = erased.token, site.homes["shop"]
    with closing(home.open_database()) as database:
        with database.reading() as tx:
            own = members.member_keys.select().filter_by(id=erased.profile().member)
            key = tx.execute(own).one().wrapped
        assert key in stored_bytes(site, "shop", "member_keys")
        run("backup", home.folder, "-o", tmp_path / "before")
        erased.erase()
        withdrawn.consent(pool=False)
        withdrawn.remove(0)
        eventually(lambda: key not in stored_bytes(site, "shop", "member_keys"), seconds=15)
    run("backup", home.folder, "-o", tmp_path / "after")
    assert [key in (tmp_path / name).read_bytes() for name in ("before", "after")] == [True, False]
    restore = "restore", tmp_path / "before", site.folder / "restored", "--database", new_database()
    assert "--erasures" in run(*restore, code=1).stderr
    for text, reason in ("", "another site's"), ("no list\n", "damaged"):
        (tmp_path / "other.log").write_text(text)
        assert reason in run(*restore, "--erasures", tmp_path / "other.log", code=1).stderr
    site.kill("shop")
    run(*restore, "--erasures", home.folder / "erasures.log")
    site.move("shop", site.folder / "restored")
    site.start()
    with pytest.raises(DeniedError):
        site.visitor(token).profile()
    profile = withdrawn.profile()
    assert (profile.consents["pool"], [event.item for event in profile.events]) == (
        False,
        ["acme/p22x"],
    )
    site.books()


def test_what_a_member_took_away_does_not_come_back(site):
    sent = {"customer": "again", "events": [{"item": "p1x", "time": int(time.time())}]}
    ticket, member = site.invite("acme", "again", sent["events"]), site.visitor()
    member.join(ticket, **ALL)
    member.remove(member.profile().events[0].id)
    site.company("acme", "POST", "/events", sent)
    assert member.profile().events == []
    member.erase()
    with pytest.raises(RefusedError, match="has been used"):
        member.join(ticket, **ALL)


def test_ids_that_a_member_does_not_have_stay_out_of_the_journal(site):
    member, journal = site.visitor(), site.homes["shop"].folder / "erasures.log"
    member.join(site.invite("acme", "wordy", ["p1x"]), **ALL)
    size_before = journal.stat().st_size
    member.remove(*range(1000))
    member.remove(*range(1000))
    assert member.profile().events == []
    assert journal.stat().st_size - size_before < 60


def test_joining_can_be_repeated_after_a_lost_reply(site):
    body = {"ticket": site.invite("acme", "unlucky", ["p1x"]), "consents": ALL, "token": "t" * 43}
    assert [site.call("POST", "/v1/join", body)["added"] for _ in "12"] == [1, 0]
    assert len(site.visitor("t" * 43).profile().events) == 1
    with pytest.raises(InputError, match="future"):
        site.invite("acme", "a", [{"item": "p1x", "time": time.time_ns() // 10**6}])


def test_a_long_reader_holds_up_the_scrub_but_not_the_site(site):
    member, home = site.member("acme", "during-a-backup", ["p1x"]), site.homes["shop"]
    own = members.member_keys.select().filter_by(id=member.profile().member)
    with closing(home.open_database()) as database, database.reading() as tx:
        key = tx.execute(own).one().wrapped
        member.erase()
        time.sleep(7)
        assert site.visitor().recommend("acme").receipt.items
    eventually(lambda: key not in stored_bytes(site, "shop", "member_keys"), seconds=15)


def test_only_one_module_can_decrypt_a_record():
    source = Path(hushrec.__file__).parent
    readers = [
        p.name
        for p in source.rglob("*.py")
        if re.search(r"\.wrapped|member keys", p.read_text("utf-8"))
    ]
    assert readers == ["members.py"]


def test_every_route_that_reads_a_member_logs_it_even_when_refused(site):
    member = site.member("acme", "watched", ["p0x"])

    def refused():
        with pytest.raises(NotFoundError):
            member.redeem("acme", "nothing")

    for act in (
        member.profile,
        refused,
        lambda: member.recommend("acme"),
        lambda: member.add("acme/p1x"),
        lambda: member.remove(0),
        lambda: member.consent(pool=True),
        lambda: list(member.uses()),
        member.erase,
    ):
        start = size(site)
        act()
        assert "use" in [entry["what"] for entry in entries(site, start)]


def test_histories_are_forgotten_after_tau_and_events_after_retention(
    tmp_path, new_database, monkeypatch
):
    settings = {"model": "pearson", "tau_seconds": 100, "retention_days": 10}
    with Platform(tmp_path, new_database, **settings) as site:
        site.start()
        site.register("acme", PRODUCTS)
        rated = [{"item": f"p{k}x", "kind": "rating", "value": k + 1} for k in range(4)]
        site.crowd("acme", dict.fromkeys(map(str, range(20)), rated) | group("other", 8, 9))
        member = site.member("acme", "asks", [*rated[:3], {"item": "p5x", "time": 1}])
        assert len(member.profile().events) == 3
        with closing(Transport(site.url(), key=member.token)) as own:
            wanted = "POST", "/v1/me/ratings", {"items": ["acme/p3x", "acme/p30x"]}
            guess, unknown = eventually(lambda: (found := own.call(*wanted))[0] and found)
        assert (guess > 2.5, unknown) == (True, None)
        id_ = member.profile().member
    with closing(site.homes["shop"].open_database()) as database:
        office = Office(site.homes["shop"], database)
        holding, now, day = Holding(office), time.monotonic(), time.time()
        holding.refresh()
        with database.reading() as tx:
            assert holding.current(tx).model.holds_histories
        monkeypatch.setattr(time, "monotonic", lambda: now + 200)
        with database.reading() as tx:
            late, before = holding.current(tx), ledger.size(tx)
        assert (late.model.card.model, late.model.holds_histories) == ("popular", False)
        holding.refresh()
        with database.reading() as tx:
            assert holding.current(tx).access == before
        monkeypatch.setattr(time, "time", lambda: day + 11 * 86_400)
        forgetting.sweep(office)
        with office.using(id_, "test") as (tx, expired):
            assert (expired.record.events, holding.current(tx).access) == ([], None)
