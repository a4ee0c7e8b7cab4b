"""The cohorts mode in a browser: held to the Python, and used through the demo and the console."""

import msgspec
import numpy as np
import pytest
from browser.shops import Customer, running
from consoles import Console
from playwright.sync_api import Error, expect
from scipy.sparse import vstack

from hushrec.crypto.identity import SecretKeys
from hushrec.models import file
from hushrec.modes.cohorts import client, training
from hushrec.modes.cohorts.publishing import for_devices
from hushrec.protocols.cohorts import grouping, hyrec
from hushrec.protocols.cohorts.messages import Offer
from hushrec.protocols.stamp import STAMP_HEADER, stamp
from hushrec.site.cohorts import Cohort

BOOK = "Signal from Titan"
KEYS = SecretKeys.generate()
QUERIES = [
    ([], {}),
    (["unknown"], {"n": 3}),
    (["b1"], {}),
    (["b7", "b200", "b41", "b42"], {"n": 30, "offset": 2, "exclude": ["b43"]}),
    ({"b300": 0.25, "b90": 1, "b2": 0}, {"categories": ["Fantasy"], "boosts": {"b100": 2}}),
    ([f"b{k}" for k in range(1, 300, 3)], {"pins": ["b2"]}),
]


@pytest.fixture(scope="module")
def demo():
    with running("cohorts") as demo:
        yield demo


@pytest.fixture(scope="module")
def served(loans, books):
    """More cohorts than a walk opens."""
    histories = loans.histories()
    has = vstack([histories.interest] * 2).tocsr()
    sizes, counts = grouping.counted(has, grouping.group(has, np.random.default_rng(0)))
    stored = [
        Cohort(size, {id_: count for id_, count in zip(histories.items, row, strict=True) if count})
        for size, row in zip(sizes, counts.toarray(), strict=True)
    ]
    return training.restore(for_devices(stored, books))


def open_device(page, demo, data, signed=None, serial=5):
    headers = {STAMP_HEADER: stamp(KEYS, "model", signed or data, serial)}
    page.route("**/v1/model", lambda route: route.fulfill(body=data, headers=headers))
    if page.url == "about:blank":
        page.goto(f"{demo.url}/health")
        page.evaluate(
            """async (keys) => {
                const { CohortDevice } = await import("/web/cohorts/device.js");
                const visitor = { isMember: true, ask: async (path, body) =>
                    path.endsWith("offer") ? window.offer : (window.choice = body) };
                window.device = new CohortDevice({ pins: { file: "party 1", keys }, visitor });
            }""",
            msgspec.to_builtins(KEYS.public),
        )


def assert_same(entries, results):
    assert [entry["item"] for entry in entries] == [result.item for result in results]
    assert [entry["score"] for entry in entries] == pytest.approx([r.score for r in results], 1e-4)
    reasons = [(e["source"], [cause["item"] for cause in e["because"]]) for e in entries]
    assert reasons == [(result.source, result.because) for result in results]


def test_the_browser_walks_and_picks_neighbours_as_python_does(page, demo, served, loans):
    open_device(page, demo, file.encode(served.contents))
    for history, query in QUERIES:
        entries = page.evaluate("(asked) => device.recommend(...asked)", [history, query])
        assert_same(entries, served.recommend(history, **query))
    histories = loans.histories()
    offered = hyrec.offer(histories.interest, np.arange(500))
    rows = [row.tolist() for row in np.split(offered.indices, offered.indptr[1:-1])]
    own = {"b1": 1, "b2": 0.5, "b50": 0.25, "gone": 1}
    offer = Offer(["gone", *histories.items[1:]], rows, own, ["b3"], b"ticket")
    model, nearest = client.choose(served, offer)
    entries = page.evaluate(
        "(offer) => ((window.offer = offer), device.fromNeighbours())", msgspec.to_builtins(offer)
    )
    assert page.evaluate("choice.nearest") == nearest
    assert_same(entries, model.recommend(own, exclude=["b3"]))


def test_a_changed_or_older_tree_is_refused_and_an_empty_one_lists(page, demo, served, books):
    data = file.encode(served.contents)
    open_device(page, demo, data, signed=data + b" ")
    with pytest.raises(Error, match="not signed by the pinned key"):
        page.evaluate("device.recommend()")
    empty = training.restore(for_devices([], books))
    open_device(page, demo, file.encode(empty.contents))
    assert_same(page.evaluate("device.recommend(['b1'])"), empty.recommend(["b1"]))
    open_device(page, demo, data, serial=4)
    with pytest.raises(Error, match="older"):
        page.evaluate("device.sync()")


def test_a_guests_picks_send_nothing_and_a_member_turns_to_neighbours(page, demo, axe):
    person = Customer(page, demo)
    before, requests = person.listed(), len(person.requests)
    person.like(BOOK)
    assert person.listed() != before
    assert f"because you liked {BOOK}" in person.reasons()
    assert len(person.requests) == requests
    person.sign_in("ann")
    person.go("Your page")
    person.tick("my own lists", "earns points", "my picks so far")
    person.press("Join")
    expect(person.member.get_by_label("without my name")).not_to_be_checked()
    person.go("Books")
    expect(page.locator("#list-note")).to_contain_text("groups of 20")
    person.go("Your page")
    person.tick("without my name")
    person.check_page(axe)
    person.go("Books")
    expect(page.locator("#list-note")).to_contain_text("nearest to you")
    assert f"because you liked {BOOK}" in person.reasons()
    person.press("What was sent?")
    expect(person.server("The site")).to_contain_text("27 cohorts of 540 members")
    person.check_page(axe)


def test_the_console_shows_the_cohorts_and_reports_on_loyalty(page, demo, axe):
    console = Console(page, demo.url, axe).sign_in(demo.key)
    console.shows("Points paid today")
    console.go("Cohorts")
    console.shows("of 540 members")
    console.inspect()
    console.go("Loyalty")
    assert not console.posts()
    page.get_by_label("how many days").fill("700")
    console.press("Make the report")
    console.shows("longer history or fewer days")
    page.get_by_label("how many days").fill("30")
    console.press("Make the report")
    console.shows("of 600 members", "Loyal against leaving, by purchases", "The rules")
    assert page.locator(".split li").count() > 2
    console.inspect()
