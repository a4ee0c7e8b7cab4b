"""The console of a consent site."""

import httpx
import pytest
from consoles import HTML, Console, new_key, post_from_elsewhere
from platforms import Platform
from playwright.sync_api import expect

from hushrec.errors import RefusedError

PRODUCTS = [
    {"id": "green", "title": "Green tea", "categories": ["tea"]},
    {"id": "black", "title": "Black tea", "categories": ["tea"]},
    {"id": "pot", "title": "Iron pot", "categories": ["kitchen"], "pinned": True, "boost": 50},
    {"id": HTML, "title": HTML, "categories": [HTML]},
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Platform(tmp_path_factory.mktemp("consent"), str) as site:
        site.start()
        site.key = new_key(site, "desk")
        site.register("acme", PRODUCTS, points_a_list=6, daily_cap=100)
        bought = [["green", "black"], ["green", "black", HTML], ["pot"]]
        site.crowd("acme", {f"customer-{k}": bought[k % 3] for k in range(20)})
        site.refitted("acme", "green", "black")
        yield site


@pytest.fixture
def console(site, page, axe):
    return Console(page, site.url(), axe).sign_in(site.key)


def listed(site):
    return site.visitor().recommend("acme").receipt.items


def claim(site, reason):
    wish = {"company": "acme", "basket": ["green", "a-private-choice"]}
    receipt = site.call("POST", "/v1/lists", wish)["receipt"]
    return site.call("POST", "/v1/claims", {"receipt": receipt, "reason": reason})["position"]


def test_a_companys_key_and_another_origin_do_nothing(site, page, axe):
    console = Console(page, site.url(), axe)
    console.offer(site.keys["acme"])
    console.shows("refused this key")
    console.sign_in(site.key)
    company = {"name": "intruder", "site": "https://intruder.example"}
    assert post_from_elsewhere(console, "/v1/operator/companies", company) == 403
    assert len(site.call("GET", "/v1/operator/companies")) == 1


def test_nobody_pins_or_boosts(site):
    (pot,) = site.call("GET", "/v1/operator/catalog?words=iron")["items"]
    assert (pot.get("pinned", False), pot.get("boost", 1)) == (False, 1)
    assert not [
        p for p in httpx.get(site.url() + "/openapi.json").json()["paths"] if "promote" in p
    ]


def test_a_company_is_registered_and_its_terms_changed(site, console):
    page = console.page
    console.go("Companies")
    console.press("Register a company")
    page.get_by_label("Name").fill("birch")
    page.get_by_label("Site").fill("https://birch.example")
    console.inspect()
    console.agree("Register")
    site.keys["birch"] = console.main.locator("code").inner_text()
    site.company("birch", "PATCH", "/products", {"items": [{"id": "log"}]})
    console.press("Edit birch")
    page.get_by_label("Most points a day").fill("250")
    console.agree("Save")
    console.shows("0 of 250")
    console.inspect()
    console.press("Refresh")
    assert site.keys["birch"] not in page.content()


def test_what_the_operator_hides_its_company_cannot_show(site, console):
    console.go("Catalog")
    console.shows(HTML)
    assert not console.page.get_by_role("button", name="Pin").count()
    console.press("Hide Black tea")
    console.page.get_by_role("button", name="Show Black tea").wait_for()
    console.inspect()
    site.company("acme", "POST", "/products/hide", {"items": ["black"]})
    with pytest.raises(RefusedError, match="operator hid"):
        site.company("acme", "POST", "/products/hide", {"items": ["black"], "hidden": False})
    assert "black" not in listed(site)
    console.press("Show Black tea")
    console.page.get_by_role("button", name="Hide Black tea").wait_for()
    assert "black" in listed(site)


def test_a_guests_list_is_previewed_only_when_asked_for(console):
    console.go("Preview")
    console.page.get_by_label("Find an item").fill("green")
    console.press("Find")
    console.press("Add Green tea")
    assert not console.posts()
    console.press("Get a list")
    expect(console.page.get_by_role("row", name="Black tea")).to_contain_text("Green tea")
    console.inspect()


def test_claims_are_ruled_on_and_the_books_balance(site, console):
    first, second = claim(site, HTML), claim(site, "These have nothing to do with tea.")
    console.go("Claims")
    expect(console.page.locator("blockquote").first).to_have_text(HTML)
    assert "a-private-choice" not in console.page.content()
    console.inspect()
    console.press(f"Uphold the claim about list {first}")
    console.press("Cancel")
    assert not console.posts()
    console.press(f"Uphold the claim about list {first}")
    console.page.get_by_label("Points to deduct").fill("3")
    console.agree("Uphold")
    console.tab_to(f"Dismiss the claim about list {second}")
    console.page.keyboard.press("Enter")
    console.agree("Dismiss")
    console.shows("No claim is waiting", "Upheld", "Dismissed")
    rulings = [site.call("GET", f"/v1/claims/{position}")["ruling"] for position in (first, second)]
    assert rulings == ["upheld", "dismissed"]

    console.go("Books")
    console.press("Check the books")
    console.shows("Balanced")
    expect(console.page.get_by_role("listitem").filter(has_text="Deducted")).to_contain_text("3")
    console.inspect()


def test_looking_around_reads_no_member(site, console):
    def uses():
        entries = site.call("GET", "/v1/ledger/entries")
        return [entry for entry in entries if '"what":"use"' in entry or "the operator" in entry]

    before = uses()
    for view, texts in {
        "Models": ["ease", "kitchen"],
        "Ledger": ["Page 1 of"],
        "Overview": ["Working", "acme"],
    }.items():
        console.go(view)
        console.shows(*texts)
        console.inspect()
    for view in "Companies", "Claims", "Books", "Catalog", "Preview", "Ledger":
        console.go(view)
        assert "customer-" not in console.page.content()
    console.press("Next")
    console.shows("Page 2 of")
    assert uses() == before
