"""The client on a page of another origin, against a real site and three real nodes."""

import json
import os
import subprocess
import sys
import threading
from base64 import b64decode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from networks import ITEMS, Net, eventually, everything_kept
from playwright.sync_api import Error, expect

from hushrec.protocols.shares.sealing import sealed_sizes
from hushrec.site.bundle import USUAL_ITEMS

EXAMPLE = Path(__file__).parents[2] / "examples/shop"
HOSTILE = '<img src="/stolen" onerror="alert(1)">'
MINE = {"keep": True, "mine": True, "contribute": True}
STORED = "async () => [await indexedDB.databases(), {...sessionStorage}, {...localStorage}]"


def catalog(host):
    """Two families of titles, each with members beyond the bundle, and much else."""
    items = [{"id": f"other-{k}", "popularity": 2} for k in range(USUAL_ITEMS)]
    for family in "owls", "ships":
        for k, popularity in enumerate([50, 40, 1, 1]):
            id_ = f"{family}-{k}"
            details = {"link": f"{host}/{id_}", "picture": f"{host}/{id_}.png"}
            details |= {"title": f"{family} {family[0]}{k}", "aliases": [f"copy of {id_}"]}
            items.append({"id": id_, "popularity": popularity, **details})
    hostile = {"title": HOSTILE, "link": "javascript:alert(1)", "popularity": 99}
    return [*items, {"id": HOSTILE, **hostile}]


class Host(BaseHTTPRequestHandler):
    """Its one page loads the client, under a strict policy."""

    def do_GET(self):
        site = self.server.net.url()
        tag = 'data-pins="/pins" data-item="owls-0"' if self.path == "/tag" else ""
        page = f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>Shop</title>
            <meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
            <script type="module" src="{site}/web/hushrec.js" {tag}></script>
            <main><h1>Shop</h1><hushrec-consent></hushrec-consent>
            <hushrec-list heading="For you" n="8"></hushrec-list></main>"""
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header(
            "Content-Security-Policy",
            f"default-src 'none'; script-src {site}; connect-src 'self' {site}; img-src * data:;"
            " require-trusted-types-for 'script'",
        )
        self.end_headers()
        self.wfile.write(
            self.server.net.pins.read_bytes() if "pins" in self.path else page.encode()
        )

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    with (
        Net(tmp_path_factory.mktemp("client"), str).faulty() as net,
        ThreadingHTTPServer(("127.0.0.1", 0), Host) as host,
    ):
        host.net, net.host = net, f"http://127.0.0.1:{host.server_port}"
        threading.Thread(target=host.serve_forever, daemon=True).start()
        net.start()
        net.import_items()
        net.open(fraction=0.1)
        net.call("PATCH", "/v1/catalog", {"items": catalog(net.host)})
        eventually(lambda: net.call("GET", "/v1/similar?item=owls-3"))
        yield net
        host.shutdown()


class Person:
    """Calling one awaits an expression, in which `c` is their client."""

    def __init__(self, net, page, account="ann", answers=None):
        self.net, self.page, self.account = net, page, account
        self.arrive()
        if answers:
            self("c.answer(v)", answers)

    def arrive(self):
        self.page.goto(self.net.host)
        self.page.evaluate(
            """async ([site, account, ticket]) => {
              const { connect } = await import(`${site}/web/hushrec.js`);
              window.c = await connect({ pins: "/pins", account, ticket: () => ticket });
              document.querySelector("hushrec-list").client = c;
            }""",
            [self.net.url(), self.account, self.net.tickets(self.account)[0]],
        )
        return self

    def __call__(self, expression, value=None):
        return self.page.evaluate(f"async v => {expression}", value)

    def ids(self, expression="c.forYou()"):
        return [entry["item"] for entry in self(expression)]

    def add(self, *items):
        self("{ for (const item of v) await c.add(item) }", list(items))


def tamper(page, path, change):
    def changed(route):
        reply = route.fetch()
        route.fulfill(response=reply, body=change(reply.body()))

    page.route(f"**{path}", changed)


def test_uploads_count_once_each_and_a_withdrawn_or_erased_one_not_at_all(net, new_page):
    people = {name: Person(net, new_page(), name, MINE) for name in ("kept", "left", "erased")}
    for k, person in enumerate(people.values()):
        person.add(ITEMS[k])
        assert person("c.contribute()") == "counted"
    kept, notice = people["kept"], net.round().notice
    (sent,) = kept("c.requests.filter(request => request.purpose == 'upload')")
    assert [part["size"] for part in sent["parts"]] == sealed_sizes(notice)
    assert kept.arrive()("c.contribute()") == "already"
    assert kept("c.requests.map(request => request.purpose)") == ["pins", "bundle", "rounds"]
    assert Person(net, new_page(), "kept", MINE)("c.contribute()") == "already"
    assert people["left"]("c.withdraw()") is True
    assert people["left"]("c.contribute()") == "not allowed"
    people["erased"]("c.erase()")
    assert people["erased"].page.evaluate(STORED) == [[], {}, {}]
    net.call("PUT", "/v1/catalog", {"items": [{"id": i, "popularity": 1} for i in ITEMS]})
    assert net.close().people == 1
    assert net.counts(notice.number) == {0: 1}
    assert kept("c.contribute()") == "no round"
    net.open(fraction=0.1)
    assert kept.arrive()("c.contribute()") == "counted"
    net.call("PATCH", "/v1/catalog", {"items": catalog(net.host)})
    eventually(lambda: net.call("GET", "/v1/similar?item=owls-3"))


def test_the_same_clicks_make_the_same_requests_whatever_is_stored(net, new_page):
    traces, lists = [], []
    for name, history in ("one", ["owls-0", "owls-2", ITEMS[0], ITEMS[1]]), ("two", ["ships-3"]):
        person, seen = Person(net, new_page(), name, MINE), []
        person.add(*history)
        person.page.on("request", lambda request, seen=seen: seen.append(request))
        person.arrive().add("owls-2", ITEMS[0])
        lists.append(person.ids())
        person("Promise.all([c.similar('owls-0'), c.popular(), c.nonProfiled()])")
        person("c.notInterested(v).then(() => c.remove('owls-0'))", lists[-1][-1])
        assert person("c.contribute()") == "counted"
        person("c.backUp()")
        expect(person.page.get_by_role("listitem")).to_have_count(8)
        trace = [
            (r.url, r.sizes()["requestBodySize"], r.sizes()["requestHeadersSize"]) for r in seen
        ]
        traces.append([step for step in trace if "/web/" not in step[0]])  # those load in parallel
        reported = person("c.requests.map(request => [request.url, request.size])")
        assert reported == [[url, size] for url, size, _ in traces[-1][1:]]
    assert lists[0] != lists[1]
    assert traces[0] == traces[1]


def test_lists_reach_beyond_the_bundle_until_an_item_is_hidden_or_removed(net, page):
    person = Person(net, page, answers=MINE)
    person.add("copy of owls-2")
    assert person.ids("c.history") == ["owls-2"]
    assert set(person.ids()[:3]) == {"owls-0", "owls-1", "owls-3"}
    assert person("c.forYou()")[0]["because"] == [{"item": "owls-2", "title": "owls o2"}]
    everything = "c.sync().then(() => c.forYou({n: 9999}))"
    for hidden in True, False:
        net.call("POST", "/v1/catalog/hide", {"items": ["owls-0", "owls-3"], "hidden": hidden})
        assert len({"owls-0", "owls-3"} & set(person.ids(everything))) == (0 if hidden else 2)
    rest = [item for item in catalog(net.host) if item["id"] != "owls-3"]
    net.call("PUT", "/v1/catalog", {"items": rest})
    eventually(lambda: httpx.get(net.url() + "/v1/similar?item=owls-3").status_code == 404)
    assert "owls-3" not in person.ids(everything)
    entries = map(json.loads, net.call("GET", "/v1/ledger/entries"))
    assert person("c.model.serial") in [e["serial"] for e in entries if e["what"] == "bundle"]


def test_pausing_dismissing_and_setting_a_history(net, page):
    person = Person(net, page, answers=MINE)
    common, before = person.ids("c.nonProfiled()"), person("c.requests.length")
    person("c.setHistory(['ships-0', {item: 'owls-0', weight: 0.1}])")
    assert person.ids()[0] == "ships-1"
    person("c.notInterested('copy of ships-1').then(() => c.pause())")
    person.add("owls-1")
    assert person("c.contribute()") == "not allowed"
    assert person("c.requests.length") == before
    assert person.ids("c.history") == ["ships-0", "owls-0"]
    assert not {"ships-0", "ships-1"} & {*person.ids(), *person.ids("c.popular()")}
    assert person.ids("c.nonProfiled()") == common
    for bad in "c.add('')", "c.add('a', {weight: 2})", "c.forYou({n: 0})", "c.import('[]')":
        with pytest.raises(Error):
            person(bad)


def test_nothing_is_kept_unasked_and_patrons_see_nothing_of_each_other(net, page):
    ann = Person(net, page)
    ann.add("owls-0")
    assert (ann("c.history"), page.evaluate(STORED)) == ([], [[], {}, {}])
    ann("c.answer({keep: true, contribute: true})")
    ann.add("owls-0")
    assert (ann.arrive().ids("c.history"), page.evaluate(STORED)[0]) == (["owls-0"], [])
    assert ann("c.contribute()") == "not allowed"
    assert Person(net, page.context.new_page())("c.history") == []
    bob = Person(net, page, "bob")
    assert (bob("c.history"), page.evaluate(STORED)) == ([], [[], {}, {}])
    bob("c.answer(v)", MINE)
    bob.add("ships-0")
    bob("c.signOut()")
    assert bob("c.history") == ann.arrive()("c.history") == []
    assert bob.arrive().ids("c.history") == ["ships-0"]
    bob("c.answer({mine: false}).then(() => c.signOut())")
    assert page.evaluate(STORED) == [[], {}, {}]


def test_tabs_lose_nothing_of_each_other_and_an_erasure_reaches_them_all(net, page):
    first = Person(net, page, answers={"keep": True})
    first.add("owls-0")
    second = Person(net, page.context.new_page(), answers=MINE)
    second.add("ships-0")
    first.add("owls-1")
    assert first.ids("c.history") == ["owls-1", "ships-0", "owls-0"]
    eventually(lambda: second("c.history") == first("c.history"))
    second("c.erase()")
    eventually(lambda: first("c.history") == [])
    assert page.evaluate(STORED) == [[], {}, {}]


def test_a_mistyped_key_in_an_older_tab_deletes_nothing(net, page):
    page.add_init_script("BroadcastChannel = undefined")  # as in a tab that slept
    older = Person(net, page)
    Person(net, page.context.new_page(), answers=MINE).add("owls-0")
    older(
        """{ await import(`${v}/web/member/page.js`);
          await document.body.appendChild(document.createElement("hushrec-member"))
            .show({ client: c }) }""",
        net.url(),
    )
    page.get_by_label("A backup's key").fill("mistyped")
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_role("alert")).to_contain_text("32 letters")
    assert older.arrive().ids("c.history") == ["owls-0"]


def test_storage_that_fails_to_read_once_is_not_taken_for_empty(net, page):
    person = Person(net, page, answers=MINE)
    person.add("owls-0")
    person("{ indexedDB.open = () => { delete indexedDB.open; throw new Error('lost') } }")
    assert person("c.pause(false).catch(error => error.message)") == "lost"
    assert person.arrive().ids("c.history") == ["owls-0"]


def test_global_privacy_control_overrides_an_earlier_yes(net, page):
    person = Person(net, page, answers=MINE)
    page.add_init_script("navigator.globalPrivacyControl = true")
    assert person.arrive()("c.contribute()") == "not allowed"
    assert person("c.answer(v).then(() => c.consent.contribute)", MINE) is False


def test_a_backup_survives_wiped_storage_and_the_site_cannot_read_it(net, new_page):
    person = Person(net, new_page(), answers=MINE)
    person("c.setHistory(['a-rare-taste', 'owls-0']).then(() => c.notInterested('ships-0'))")
    with person.page.expect_request("**/backups/save") as saving:
        key = person("c.backUp()")
    sent = {name: b64decode(text) for name, text in json.loads(saving.value.post_data).items()}
    assert sent["box"].count(0) < 512  # the padding too is encrypted
    kept = everything_kept(net)
    assert sent["box"] in kept
    for secret in b"a-rare-taste", key.encode(), bytes.fromhex(key.replace("-", "")), sent["token"]:
        assert secret not in kept
    exported = person("c.export()")
    wiping = {"origin": net.host, "storageTypes": "all"}
    person.page.context.new_cdp_session(person.page).send("Storage.clearDataForOrigin", wiping)
    person.add("owls-1")
    assert (person("c.history"), person("c.consent.asked"), len(person.ids())) == ([], False, 10)
    person("c.answer({keep: true}).then(() => c.restore(v))", key.upper())
    other = Person(net, new_page(), answers=MINE)
    other("c.import(v)", exported)
    assert person("c.export()") == other("c.export()") == exported
    tamper(other.page, "/backups/load", lambda body: body[:200] + body[200:300][::-1] + body[300:])
    with pytest.raises(Error, match="changed at the site"):
        other("c.restore(v)", key)
    person("c.erase()")
    with pytest.raises(Error, match="no backup under this key"):
        person("c.answer({keep: true}).then(() => c.restore(v))", key)


def test_erasing_deletes_a_backup_whose_key_a_restore_replaced(net, new_page):
    person, other = (Person(net, new_page(), answers=MINE) for _ in range(2))
    keys = [device("c.backUp()") for device in (person, other)]
    person("c.restore(v)", keys[1])
    other("c.restore(v)", keys[0])  # it is still there
    person("c.erase()")
    for key in keys:
        with pytest.raises(Error, match="no backup under this key"):
            other("c.restore(v)", key)


def test_a_browser_without_ed25519_gets_the_popular_list_and_keeps_nothing(net, page):
    page.add_init_script(
        """const real = crypto.subtle.importKey.bind(crypto.subtle);
        crypto.subtle.importKey = (...given) => given[2] === "Ed25519"
          ? Promise.reject(new DOMException("", "NotSupportedError")) : real(...given)"""
    )
    person = Person(net, page, answers=MINE)
    person.add("owls-0")
    assert person.ids() == [entry["item"] for entry in net.call("GET", "/v1/popular")["items"]]
    assert (person("c.supported"), person("c.contribute()")) == (False, "not allowed")
    assert page.evaluate(STORED) == [[], {}, {}]


def test_a_browser_that_blocks_storage_keeps_a_history_for_the_page(net, page):
    page.add_init_script(
        """for (const name of ["indexedDB", "sessionStorage"])
          Object.defineProperty(window, name, { get() { throw new DOMException("blocked") } })"""
    )
    person = Person(net, page, answers=MINE)
    person.add("ships-0")
    assert person.ids()[0] == "ships-1"


def test_what_was_changed_swapped_or_is_older_is_refused(net, page):
    person = Person(net, page, "wary", MINE)
    for path, call in [
        ("/v1/bundle", "c.sync()"),
        ("/v1/neighbours?*", "c.add('owls-0')"),
        ("/v1/notice", "c.contribute()"),
    ]:
        tamper(page, path, lambda body: body + b" ")
        with pytest.raises(Error, match=r"VerificationError.*pinned key"):
            person(call)
        page.unroute_all()

    def replay(path, reply, **changed):
        headers = {k: v for k, v in reply.headers.items() if not k.startswith("content")} | changed
        page.route(f"**{path}", lambda route: route.fulfill(headers=headers, body=reply.content))

    notice = httpx.get(net.url() + "/v1/notice")
    first, second, _ = notice.headers["hushrec-stamp"].split()
    replay("/v1/notice", notice, **{"hushrec-stamp": f"{first} {second} {second}"})
    with pytest.raises(Error, match="pinned key"):
        person("c.contribute()")
    replay("/v1/neighbours?*", httpx.get(net.url() + "/v1/neighbours?item=ships-0"))
    with pytest.raises(Error, match="another item"):
        person.add("owls-0")
    assert person("[c.history, c.requests.filter(r => r.purpose == 'upload')]") == [[], []]
    old = httpx.get(net.url() + "/v1/bundle")
    net.call("POST", "/v1/catalog/hide", {"items": ["other-7"]})
    person("c.sync()")
    replay("/v1/bundle", old)
    with pytest.raises(Error, match="older bundle"):
        person.arrive()


def test_one_tag_works_by_keyboard_on_a_phone_and_markup_stays_text(net, new_page, axe):
    page, problems, urls = new_page(viewport={"width": 320, "height": 640}), [], []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: urls.append(request.url))
    page.goto(net.host + "/tag")
    expect(page.get_by_role("listitem").first).to_have_text(HOSTILE)
    assert not problems
    axe(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    for key in "Tab", "Space", "Tab", "Tab", "Enter":  # keep, past "mine", and save
        page.keyboard.press(key)
    expect(page.get_by_role("listitem").first).to_contain_text("Because you liked owls o0")
    assert page.locator("img, [href]:not(link)").count() == 0
    assert page.get_by_role("link", name=HOSTILE).count() == 0
    assert {url for url in urls if not url.startswith(net.url())} == {page.url, net.host + "/pins"}
    page.get_by_role("link").first.press("Enter")
    page.wait_for_url(net.host + "/owls-1")


def test_the_example_shop_contributes_for_whoever_signs_in(net, page, run):
    added = (EXAMPLE / "recommendations.py").read_text().splitlines()
    added += [line for line in (EXAMPLE / "shop.py").read_text().splitlines() if "# hush" in line]
    assert len([line for line in added if line]) < 30
    site = net.homes["shop"].folder
    run("catalog", "import", EXAMPLE / "products.csv", "--site", site)
    eventually(lambda: net.call("GET", "/v1/similar?item=sencha"))
    key = run("keys", "add", site, "sign-in", "--scope", "tickets").stdout.strip()
    settings = {"HUSHREC_SITE": net.url(), "HUSHREC_PINS": str(net.pins), "HUSHREC_API_KEY": key}
    command = [sys.executable, EXAMPLE / "shop.py", "0"]
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.PIPE) as shop:
        try:
            url = shop.stdout.readline().split()[-1].decode()
            assert httpx.post(url + "/ticket").status_code == 403
            page.goto(url)
            page.get_by_label("Name").fill("customer")
            page.get_by_role("button", name="Sign in").click()
            expect(page.get_by_role("button", name="Sign out")).to_be_visible()
            for question in "Keep what", "This device is mine", "Help others":
                page.get_by_label(question).check()
            page.get_by_role("button", name="Save").click()
            eventually(lambda: page.evaluate(STORED)[0])
            with page.expect_response("**/v1/uploads") as uploading:
                page.goto(url + "/tea/sencha")
            assert uploading.value.json() == {"refusals": [""]}
            first = page.locator("[kind=for-you] li").first
            expect(first).to_have_text("GyokuroBecause you liked Sencha")
        finally:
            shop.terminate()
