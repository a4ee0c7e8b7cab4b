"""The console of a shares site: one that leads a network, and one by itself."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from consoles import HTML, Console, new_key, other_origin, post_from_elsewhere, revoke_key
from networks import ITEMS, Net, eventually
from playwright.sync_api import expect

import hushrec
from hushrec.errors import InputError, NotFoundError, RefusedError
from hushrec.models import file

TITLES = ["Winter Tides", "Winter Gardens", "A Map of Salt", "The Long Field", "Night Trains", HTML]
IDS = [*ITEMS[:5], f"item-5{HTML}"]
BOOKS = [
    {"id": id_, "title": title, "categories": ["fiction"], "popularity": 60 - 10 * k, "added": k}
    for k, (id_, title) in enumerate(zip(IDS, TITLES, strict=True))
]


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    with (
        Net(tmp_path_factory.mktemp("network"), str) as net,
        Net(tmp_path_factory.mktemp("lone"), str, nodes=()) as lone,
    ):
        with ThreadPoolExecutor() as pool:
            list(pool.map(Net.start, (net, lone)))
        net.key, lone.key = new_key(net, "desk"), new_key(lone, "desk")
        net.call("PUT", "/v1/catalog", {"items": BOOKS})
        eventually(lambda: net.call("GET", "/v1/popular"))
        yield net, lone


@pytest.fixture
def net(sites):
    return sites[0]


@pytest.fixture
def console(net, page, axe):
    return Console(page, net.url(), axe).sign_in(net.key)


def served(net):
    return file.decode(net.owner()[0].send("GET", "/v1/model").content, "the model").catalog


def test_nothing_is_shown_without_a_console_key(net, page, axe):
    console = Console(page, net.url(), axe)
    page.get_by_label("API key").wait_for()
    assert all("/web/" in request.url for request in console.requests)
    for wrong in "hush_wrong", new_key(net, "narrow", "catalog"):
        with page.expect_response("**/v1/operator/site"):
            console.offer(wrong)
        expect(page.get_by_label("API key")).to_be_empty()
        console.shows("refused this key")
    console.inspect()

    console.sign_in(new_key(net, "brief"))
    page.reload()
    console.shows("node-a")
    console.press("Sign out")
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0
    assert "node-a" not in page.content()

    console.sign_in(new_key(net, "anew"))
    console.settle()
    revoke_key(net, "anew")
    console.press("Refresh")
    console.shows("refused this key")
    assert page.evaluate("sessionStorage.length") == 0


def test_a_console_key_neither_publishes_nor_issues_tickets(net):
    key = {"Authorization": f"Bearer {net.key}"}
    for path in "/v1/publish", "/v1/tickets":
        assert httpx.post(net.url() + path, headers=key, json={}).status_code == 403


def test_another_origin_can_neither_act_nor_frame(net, console):
    assert post_from_elsewhere(console, "/v1/catalog/hide", {"items": IDS[:1]}) == 403
    assert not served(net)[IDS[0]].hidden
    with other_origin() as elsewhere:
        console.page.goto(elsewhere)
        with console.page.expect_console_message(lambda said: "frame-ancestors" in said.text):
            console.page.set_content(f'<iframe src="{net.url()}/web/console/"></iframe>')
        assert not console.page.frame_locator("iframe").get_by_text("hushrec console").count()


def test_the_catalog_is_searched_hidden_pinned_and_boosted(net, console):
    page = console.page
    console.go("Catalog")
    console.shows("6 items", HTML)
    console.press(f"Pin {HTML}")
    console.shows("Unpin")
    console.press("Hide Winter Tides")
    page.get_by_role("button", name="Show Winter Tides").wait_for()
    console.press(f"Boost {HTML}")
    page.get_by_label("Factor").fill("0")
    console.press("Save")
    expect(console.dialog.get_by_role("alert")).to_contain_text("choose from")
    console.inspect()
    page.get_by_label("Factor").fill("2.5")
    console.agree("Save")
    console.shows("Boost ×2.5")
    console.inspect()

    net.call("PUT", "/v1/catalog", {"items": BOOKS})
    now = served(net)
    assert (now[IDS[5]].pinned, now[IDS[5]].boost, now[IDS[0]].hidden) == (True, 2.5, True)

    page.get_by_label("Words").fill("WINTER fiction")
    console.press("Search")
    console.shows("2 items")
    page.get_by_label("Words").fill("")
    for among, title in ("Pinned or boosted", HTML), ("Hidden", "Winter Tides"):
        page.get_by_label("Among").select_option(label=among)
        console.press("Search")
        expect(page.locator("tbody bdi")).to_have_text([title])
    console.press("Show Winter Tides")
    console.shows("No item matches")
    console.go("Preview")
    expect(page.locator("tbody tr").first).to_contain_text(f"{IDS[5]}Pinned")
    net.call("POST", "/v1/catalog/promote", {"items": IDS, "pinned": False, "boost": 1})
    assert not any(item.hidden or item.pinned or item.boost != 1 for item in served(net))


def test_a_bad_boost_or_id_changes_nothing(net):
    for boost in 0, -1, 1e-300, 1e300, "NaN":
        with pytest.raises(InputError):
            net.call("POST", "/v1/catalog/promote", {"items": IDS, "boost": boost})
        with pytest.raises(InputError):
            net.call("PATCH", "/v1/catalog", {"items": [{"id": "new", "boost": boost}]})
    with pytest.raises(NotFoundError):
        net.call("POST", "/v1/catalog/promote", {"items": [IDS[0], "none"], "pinned": True})
    assert net.call("GET", "/v1/catalog?among=promoted")["total"] == 0


def test_lists_are_previewed(console):
    page, titles = console.page, console.page.locator("tbody bdi")
    console.go("Preview")
    expect(titles).to_have_text(TITLES)
    page.get_by_label("Find an item").fill("tides")
    console.press("Find")
    console.press("Add Winter Tides")
    expect(titles).to_have_count(5)
    console.inspect()
    for kind, first in ("latest", HTML), ("similar", "Winter Gardens"), ("popular", TITLES[0]):
        page.get_by_label("Kind of list").select_option(kind)
        expect(titles.first).to_have_text(first)


def test_rounds_are_run_by_keyboard_and_ask_first(net, console):
    keys = console.page.keyboard

    def activate(name):
        console.settle()
        console.tab_to(name)
        keys.press("Enter")

    activate("Rounds")
    console.shows("No round is open")
    activate("Open a round")
    keys.type("40")
    keys.press("Enter")
    console.shows("Round 1", "40%")
    assert net.send(net.sealed({"ann": 0, "bo": 1, "cy": 1})) == [""] * 3
    with pytest.raises(RefusedError, match="latest round is 1"):
        net.close(round=2)

    before = console.posts()
    for way_out in "Escape", "Enter":
        activate("Close the round")
        expect(console.dialog).to_contain_text("cannot be undone")
        keys.press(way_out)
        console.dialog.wait_for(state="detached")
    assert console.posts() == before
    activate("Close the round")
    activate("Close")
    console.dialog.wait_for(state="detached", timeout=60_000)
    console.shows("Released")
    assert (net.rounds()[0].state, net.rounds()[0].people) == ("released", 3)

    console.press("Open a round")
    console.agree("Open")
    console.shows("Round 2")
    console.inspect()
    console.press("Abandon the round")
    console.agree("Abandon")
    console.shows("Abandoned", "35% of the year's budget is left")
    assert net.rounds()[1].state == "abandoned"

    lifetime = net.call("GET", "/v1/status")["lifetime_epsilon"]
    days = {round_.opened // 86_400 for round_ in net.rounds()}  # two, if midnight fell between
    returning = "65% returns on" if len(days) == 1 else "40% returns on"
    for view, texts in {
        "Budget": ["65%", returning, f"ε = {round(lifetime, 2):g}"],
        "Models": ["ease", "Differentially private", "SHA-256"],
        "Ledger": ["abandoned", "Not anchored", net.homes["shop"].party.origin],
    }.items():
        console.go(view)
        console.shows(*texts)
        console.inspect()


def test_all_that_returns_to_the_budget_on_one_day_is_added_up(console):
    day, new_year = 86_400, 4_102_444_800  # 2100
    untils = {0: 0.5, new_year: 0.4, new_year + day - 1: 0.25, new_year + day: 0.1}
    charges = [
        {"time": until - 365 * day, "until": until, "fraction": fraction, "lifetime_epsilon": 1}
        for until, fraction in untils.items()
    ]
    spent = {"epsilon": 8, "delta": 1e-6, "used": 0.75, "lifetime_epsilon": 9, "charges": charges}
    console.page.route("**/v1/operator/budget", lambda route: route.fulfill(json=spent))
    console.go("Budget")
    console.shows("65% returns on 1 Jan 2100")


def test_a_following_site_and_a_chain_as_their_replies_describe_them(console):
    page, follower = console.page, {"mode": "shares", "leader": "city", "problem": HTML}
    page.route("**/v1/operator/site", lambda route: route.fulfill(json=follower))
    page.route("**/metrics", lambda route: route.fulfill(body="hushrec_unanchored_entries 4.0\n"))
    page.reload()
    console.shows("Held up", HTML)
    console.go("Rounds")
    console.shows("The site city opens and closes")
    expect(console.main.get_by_role("button")).to_have_text(["Refresh"])
    console.go("Ledger")
    console.shows("4 not anchored yet")


def test_a_node_that_is_down_is_named(net, console):
    expect(console.main.get_by_text("Up", exact=True)).to_have_count(3)
    net.kill("node-b")
    console.press("Refresh")
    expect(console.page.get_by_role("row", name="node-b")).to_contain_text("Down")
    expect(console.main.get_by_text("Up", exact=True)).to_have_count(2)
    console.page.emulate_media(color_scheme="dark")
    console.inspect()


def test_a_site_without_a_network(sites, page, axe, loans, books):
    lone = sites[1]
    console = Console(page, lone.url(), axe).sign_in(lone.key)
    for view, text in {
        "Rounds": "runs no rounds",
        "Budget": "Nothing has been spent",
        "Models": "no model yet",
        "Preview": "no model yet",
        "Overview": "has no network",
    }.items():
        console.go(view)
        console.shows(text)

    model = file.encode(hushrec.train(loans, catalog=books, fraction=0.25).contents)
    lone.owner()[0].send("POST", "/v1/publish", content=model)
    console.press("Refresh")
    console.shows("25%")
    console.go("Catalog")
    console.press("Next")
    console.shows("Page 2 of")
    expect(page.get_by_role("button", name="Next")).to_be_focused()
    item = books.items[15]
    console.press(f"Pin {item.title}")
    console.shows("Unpin")
    console.inspect()
    lone.owner()[0].send("POST", "/v1/publish", content=model)
    assert served(lone)[item.id].pinned

    lone.kill("shop")
    console.press(f"Unpin {item.title}")
    expect(page.get_by_role("status")).to_contain_text("cannot be reached")
