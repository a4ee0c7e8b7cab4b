"""The tokens mode in a browser: vectors from the Python client, each kind of vendor, the demo."""

import json
import re
from base64 import b64decode

import msgspec
import numpy as np
import pytest
from browser.shops import PHONE, Customer, running
from playwright.sync_api import expect
from tokens.vendors import Vendors

from hushrec.data.catalog import Catalog
from hushrec.models.query import Query
from hushrec.modes.tokens.model import TokenModel
from hushrec.modes.tokens.training import edition_of
from hushrec.protocols.tokens.wallet import Got, Wallet
from hushrec.protocols.tokens.weighing import weigh
from hushrec.site.promotions import Promotions

BOOK, OTHER = "Signal from Titan", "The Amber Crown"


@pytest.fixture(scope="module")
def vendors(tmp_path_factory):
    with Vendors(tmp_path_factory.mktemp("vendors")) as vendors:
        yield vendors


@pytest.fixture(scope="module")
def holder(vendors):
    return vendors.start("holder", user_collections="vendor", ranking="vendor").stock("ab")


def opened(page, vendor):
    """Runs a function's body at the vendor, with the exports in `m` and its input in `v`."""
    page.route("**/host", lambda route: route.fulfill(content_type="text/html"))
    page.goto(f"{vendor.url}/host")
    load = """const m = Object.assign({}, ...await Promise.all(
        ["wallet", "collections", "device"].map(name => import(`/web/tokens/${name}.js`))));"""
    return lambda body, v=None: page.evaluate(
        f"async text => {{ {load} const v = JSON.parse(text); {body} }}",
        msgspec.json.encode(v).decode(),
    )


def test_a_wallet_shows_keeps_and_accepts_as_in_python(page, holder):
    friend = Wallet([Got(token, "far", "x") for token in (2**24 - 1, 5, 70_000)])
    wallet, shown = Wallet(), []
    steps = [[int(token), f"é{k}"] for k, token in enumerate(np.geomspace(1, 2**24 - 2, 300))]
    for k, (token, item) in enumerate(steps):
        wallet.keep(Got(token, "shop", item))
        if k % 100 == 5:
            wallet.accept(friend.offer())
            wallet.remove("shop", steps[k - 2][1])
        shown += [wallet.show(at, "registered", friends=at == "club") for at in ("shop", "club")]
        shown.append(wallet.show("shop", "newest", friends=True))
    body = """const wallet = m.emptyWallet(), shown = [];
        v.steps.forEach(([token, item], k) => {
            m.keep(wallet, [token, "shop", item]);
            if (k % 100 === 5) m.accept(wallet, v.offer);
            if (k % 100 === 5) m.remove(wallet, "shop", v.steps[k - 2][1]);
            for (const at of ["shop", "club"])
                shown.push(m.show(wallet, at, "registered", at === "club"));
            shown.push(m.show(wallet, "shop", "newest", true));
        });
        const draws = [0, 1].map(() => m.show(wallet, "shop", "anonymous", false));
        return [wallet, shown, draws, m.offer(wallet)];"""
    theirs, their_shown, draws, offer = opened(page, holder)(
        body, {"steps": steps, "offer": friend.offer()}
    )
    assert msgspec.convert(theirs, Wallet) == wallet
    assert [*map(b64decode, their_shown)] == shown
    assert draws[0] != draws[1]
    (taker := Wallet()).accept(offer)
    assert len(set(taker.tokens(friends=True)) & set(wallet.tokens(friends=False))) == 16


def test_a_browser_ranks_as_python_does(page, holder, loans, books):
    changes = {"b9": {"pinned": True}, "b4": {"hidden": True}, "b7": {"boost": 3.0}}
    catalog = Catalog(msgspec.structs.replace(i, **changes.get(i.id, {})) for i in books)
    edition = edition_of(loans.histories(), catalog, b"key", keyed=True)
    parcel = TokenModel(catalog, weigh([edition], catalog)).parcel()
    model, token = (
        TokenModel.from_parcel(parcel),
        dict(zip(edition.ids, edition.own.tolist(), strict=True)),
    )
    met = [(token[item], item) for item in ("b1", "b2", "b206", "b4")]
    tokens = [*(t for t, _ in met), token["b100"], 12345]  # a friend's, and a stranger's
    cases = [
        (tokens, met, {"n": 30}),
        (tokens, met, {"offset": 3, "categories": ["Nature"], "exclude": ["b3"], "pins": ["b50"]}),
        ([], [], {"n": 5}),
    ]
    body = "const c = new m.Collections(v[0]); return v[1].map(each => c.recommend(...each));"
    found = opened(page, holder)(body, [json.loads(parcel), cases])
    for (tokens, met, filters), theirs in zip(cases, found, strict=True):
        query = Query(**Promotions.of(model.catalog).added_to(filters))
        ours = model.recommend_for(np.array(tokens, np.uint32), query, met)
        assert [(e["item"], e["source"]) for e in theirs] == [(r.item, r.source) for r in ours]
        assert [e["score"] for e in theirs] == pytest.approx([r.score for r in ours], rel=1e-5)
        assert [[c["item"] for c in e["because"]] for e in theirs] == [r.because for r in ours]


def test_a_vendor_ranks_for_a_browser_and_holds_its_collection_by_consent(page, holder):
    body = """const device = await m.TokenDevice.open(), tickets = ["old", v];
        const shop = await device.at(location.origin, {ticket: async () => tickets.shift()});
        const listed = async () => (await shop.recommend({n: 4})).map(e => e.item[0]).join("");
        const refused = await shop.exchange("a0").catch(error => error.message);
        const outcomes = await Promise.all(["a0", "a1", "a0"].map(id => shop.exchange(id)));
        const own = await listed();
        await shop.consent({items: ["b0"]});
        await shop.exchange("b1");
        const held = [await listed(), (await shop.held()).items, shop.items];
        await shop.erase();
        return [refused, outcomes, own, held, await listed(),
            await device.endVisit().then(() => shop.items),
            sessionStorage.length + (await indexedDB.databases()).length];"""
    assert opened(page, holder)(body, holder.ticket("ann")) == [
        "forged: this vendor did not issue this ticket",
        ["counted", "counted", "repeat"],
        "aaaa",
        ["bbbb", ["b0", "b1"], ["a0", "a1"]],
        "aaaa",
        [],
        0,
    ]


def test_a_tabs_tokens_join_those_that_another_tab_keeps_on_the_device(page, holder):
    body = """const open = async id => {
            const device = await m.TokenDevice.open();
            await (await device.at(location.origin)).exchange(id);
            return device;
        };
        const [first, second, third] = [await open("a0"), await open("a1"), await open("b0")];
        await first.keep("visit");
        const visit = {...sessionStorage};
        sessionStorage.clear();  // as the other tabs see it
        await second.keep("device");
        await third.keep("device");
        Object.assign(sessionStorage, visit);
        return (await m.TokenDevice.open()).wallet.got.map(([, , item]) => item);"""
    assert opened(page, holder)(body) == ["a1", "b0", "a0"]


def test_the_demo_shop_learns_from_picks_and_swaps_with_a_friend(new_page, axe):
    with running("tokens") as demo:
        ann = Customer(page := new_page(), demo)
        before = ann.listed()
        ann.like(BOOK)
        assert ann.listed() != before
        assert f"because you liked {BOOK}" in ann.reasons()
        ann.sign_in("ann")
        ann.like(OTHER)
        posts = [r for r in ann.requests if r.method == "POST" and "/v1/" in r.url]
        assert {r.url for r in posts} == {f"{demo.url}/v1/tokens/exchange"}
        shown = [b64decode(json.loads(r.post_data)["tokens"]) for r in posts]
        assert [(len(s), any(s)) for s in shown] == [(48, False), (48, False), (48, True)]
        ann.press("What was sent?")
        expect(ann.server("The site")).to_contain_text("needs 19 more of 20")
        ann.check_page(axe)

        ann.go("Your page")
        ann.tick("Keep them on this device")
        page.reload()
        expect(ann.card("Your tokens")).to_contain_text(BOOK)
        ann.press("Make an offer")
        offer = re.search(r"hushrec-tokens-1:.{64}", ann.card("Swap").text_content())[0]
        ann.check_page(axe)
        ann.press("Forget my tokens")
        ann.press("Yes, forget")
        assert page.evaluate("indexedDB.databases()") == []

        bo = Customer(new_page(viewport=PHONE), demo)
        bo.go("Your page")
        bo.member.get_by_label("A friend's offer").fill(offer)
        bo.press("Accept")
        bo.told("leans towards")
        bo.check_page(axe)
        demo.check_console(new_page(), axe, "This vendor learns alone")
        bo.go("Books")
        assert bo.listed() != before
