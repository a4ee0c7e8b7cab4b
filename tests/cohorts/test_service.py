"""A cohorts site in its own process, and the Python device."""

import time
from contextlib import closing

import httpx
import msgspec
import pytest
from networks import eventually
from platforms import Backstage, Platform
from service.conftest import POSTGRES

import hushrec
from hushrec.errors import DeniedError, InputError, RefusedError, VerificationError
from hushrec.modes.cohorts import introducing, predicting
from hushrec.modes.cohorts.client import CohortDevice
from hushrec.modes.consent import forgetting, forms
from hushrec.protocols.cohorts.messages import Choice
from hushrec.site import members

# The demo's test takes these routes on SQLite.
pytestmark = pytest.mark.parametrize(
    "new_database", ["postgresql" if POSTGRES else "sqlite"], indirect=True
)
PRODUCTS = [hushrec.Item(f"p{k}", categories=(f"c{k // 4}",)) for k in range(20)]


def rated(camp):
    """Each camp has four products of its own, and the two disagree on p8, p9 and p10."""
    shared = {"p8": 5, "p9": 1, "p10": 5} if camp else {"p8": 1, "p9": 5, "p10": 1}
    values = {f"p{4 * camp + k}": 3 for k in range(4)} | shared
    return [forms.NewEvent(item, "rating", value) for item, value in values.items()]


@pytest.fixture(scope="module")
def site(tmp_path_factory, new_database):
    with (
        Platform(tmp_path_factory.mktemp("cohorts"), new_database, mode="cohorts") as site,
        closing(Backstage(site, PRODUCTS)) as back,
    ):
        site.back = back
        site.sharing = [back.join(rated(k % 2), neighbours=True) for k in range(30)]
        site.private = [back.join([*rated(k % 2), "p12"]) for k in range(30)]
        site.marked = [back.join(["p0", "p13"], neighbours=True) for _ in range(3)]
        site.start()
        site.refitted("acme", "p0", "p1")
        eventually(lambda: site.call("GET", "/v1/operator/cohorts")["cohorts"])
        yield site


def device(site, token=""):
    return CohortDevice(site.url(), site.pins, token)


def items(results):
    return {result.item.removeprefix("acme/") for result in results}


def offer(site, token):
    return introducing.offer(site.back.office, site.back.office.signed_in(token))


def test_a_device_ranks_with_one_request_that_says_nothing_of_it(site, monkeypatch, tmp_path):
    sent, send = [], httpx.Client.send
    monkeypatch.setattr(
        httpx.Client,
        "send",
        lambda own, request, **more: sent.append(request) or send(own, request, **more),
    )
    for token, history, expected in (site.sharing[0], 0, "p1 p2 p3"), ("", 4, "p5 p6 p7"):
        with device(site, token) as own:
            listed = own.recommend([f"acme/p{history}"], 3, categories=["c0", "c1"])
            assert (items(listed), listed[0].because) == (
                set(expected.split()),
                [f"acme/p{history}"],
            )
            assert own.recommend(vendors=["rival"]) == []
    first, second = ((r.url, r.headers, r.content) for r in sent)
    assert first == second
    (tmp_path / "model").write_bytes(httpx.get(site.url() + "/v1/model").content)
    assert (
        hushrec.load(tmp_path / "model").recommend(["acme/p4"], 3, categories=["c0", "c1"])
        == listed
    )


def test_a_device_refuses_a_changed_or_older_tree_and_renews_a_stale_one(site, monkeypatch):
    with device(site) as own:
        model, now = own.sync(), time.time()
        assert own.sync() is model
        own._tag, own._serial = "", 10**15
        own.recommend()
        monkeypatch.setattr(time, "time", lambda: now + 400)
        with pytest.raises(VerificationError, match="older"):
            own.recommend()
        content = httpx.Response.content.fget
        monkeypatch.setattr(httpx.Response, "content", property(lambda r: content(r) + b" "))
        with pytest.raises(VerificationError, match="not signed"):
            own.sync()


def test_only_those_who_consented_are_shown_or_see_and_each_showing_is_logged(site):
    def showings(token):
        return sum(use["why"] == "neighbours" for use in site.visitor(token).uses())

    before, shown = showings(site.sharing[1]), offer(site, site.sharing[0])
    assert len(shown.histories) == 32
    assert "acme/p12" not in shown.items
    assert (showings(site.sharing[1]), showings(site.private[0])) == (before + 1, 0)
    sent = msgspec.json.encode(shown) + shown.ticket
    assert site.visitor(site.sharing[1]).profile().member not in sent
    lurker = site.back.join(["p0"], neighbours=True, pool=False)
    for token in site.private[0], lurker, "":
        with device(site, token) as own, pytest.raises(DeniedError):
            own.meet()


def test_a_device_finds_its_camp_and_the_site_keeps_its_choice(site):
    office, newcomer = site.back.office, site.member("acme", "new", ["p4", "p5"])
    newcomer.consent(neighbours=True)
    newcomer.add("acme/p6", kind="dislike")
    with device(site, newcomer.token) as own:
        own.meet(2)
        listed = own.from_neighbours(4)
    assert items(listed) == {"p7", "p8", "p9", "p10"}
    assert set(listed[0].because) == {"acme/p4", "acme/p5"}
    id_, camp = office.signed_in(newcomer.token), set(map(office.signed_in, site.sharing[1::2]))
    with office.using(id_, "test") as (_, member):
        assert set(member.record.neighbours) == camp
    others, own = offer(site, site.sharing[0]).ticket, offer(site, newcomer.token).ticket
    for choice in Choice(others, [0]), Choice(own, [400]):
        with pytest.raises(InputError, match="not from an offer to you"):
            introducing.note(office, id_, choice)
    newcomer.consent(neighbours=False)
    with office.using(id_, "test") as (_, member):
        assert member.record.neighbours == []


def test_an_offer_leads_with_the_neighbours_and_theirs(site, monkeypatch):
    office = site.back.office
    asker, *marked = map(office.signed_in, [site.sharing[2], *site.marked])
    for id_, neighbours in (asker, marked[:1]), (marked[0], marked[1:]):
        with office.using(id_, "test") as (tx, member):
            member.record.neighbours = neighbours
            members.write(tx, member)
    monkeypatch.setattr(
        members, "some_pooled", lambda *_: list(map(office.signed_in, site.sharing))
    )
    monkeypatch.setattr(introducing.hyrec, "OFFERED", 3)
    assert offer(site, site.sharing[2]).items == ["acme/p0", "acme/p13"]


def test_new_events_wait_for_twenty_and_a_withdrawal_holds_at_once(site):
    leaving = site.visitor(site.marked[0])
    for token in site.marked:
        site.visitor(token).add("acme/p14")
    shown = offer(site, site.sharing[2])
    assert ("acme/p13" in shown.items, "acme/p14" in shown.items) == (True, False)
    leaving.consent(neighbours=False)
    after = offer(site, site.sharing[2])
    assert (len(after.histories), "acme/p13" in after.items) == (len(shown.histories) - 1, False)


def test_rounds_are_limited_and_need_twenty_others(site, monkeypatch):
    monkeypatch.setattr(introducing, "ROUNDS_A_DAY", 1)
    offer(site, site.sharing[9])
    with pytest.raises(RefusedError, match="rounds a day"):
        offer(site, site.sharing[9])
    monkeypatch.setattr(introducing, "CONTRIBUTORS", 33)
    with pytest.raises(RefusedError, match="other members"):
        offer(site, site.sharing[8])


def test_the_projection_predicts_and_is_forgotten(site, monkeypatch):
    office, token = site.back.office, site.back.join(rated(1)[:-1], pool=False)
    with device(site, token) as own:
        liked, unknown = own.ratings(["acme/p10", "nothing"])
    assert (liked > 3.5, unknown) == (True, None)
    unwilling = site.back.join(["p0"], personal=False)
    with device(site, unwilling) as own, pytest.raises(DeniedError, match="personal"):
        own.ratings(["acme/p10"])

    predictor, now = predicting.Predictor(office), time.monotonic()

    def accesses_after_asking():
        predictor.ratings(office.signed_in(token), ["acme/p10"])
        return sum(e.get("who") == "the projection" for e in site.back.entries())

    first = accesses_after_asking()
    assert accesses_after_asking() == first
    forgetting.request(office, "erase", office.signed_in(site.private[-1]))
    assert accesses_after_asking() > first
    monkeypatch.setattr(predicting.time, "monotonic", lambda: now + 1000)
    predictor.forget()
    assert predictor._held is None
