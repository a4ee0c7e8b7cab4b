"""The demo shop and the member's page, in the consent mode."""

import json

import httpx
import pytest
from browser.shops import HTML, PHONE, Customer, rewrite, running
from playwright.sync_api import expect

BOOK, OTHER = "Signal from Titan", "The Amber Crown"


@pytest.fixture(scope="module")
def demo():
    with running("consent") as demo:
        yield demo


def joined(page, demo, name):
    customer = Customer(page, demo)
    customer.like(BOOK)
    customer.sign_in(name)
    customer.go("Your page")
    customer.tick("my own lists", "earns points", "my picks so far")
    customer.press("Join")
    customer.told("You are a member")
    return customer


def test_a_guests_list_follows_their_picks_and_the_panel_shows_the_requests(page, demo, axe):
    guest = Customer(page, demo)
    before = guest.listed()
    guest.like(BOOK)
    assert guest.listed() != before
    assert f"because you liked {BOOK}" in guest.reasons()
    guest.press("What was sent?")
    expect(guest.server("The site")).to_contain_text("nothing: you are a guest")
    calls = [r for r in guest.requests if r.resource_type == "fetch" and "servers" not in r.url]
    shown = page.locator("#wire pre").all_text_contents()[::-1]
    for call, text in zip(calls, shown, strict=True):
        assert text.startswith(f"{call.method} {call.url.removeprefix(demo.url)}")
        assert text.endswith(call.post_data or "")
    expect(guest.server("The site")).to_contain_text(f"/v1/lists, {len(calls[-1].post_data)} bytes")
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0
    guest.check_page(axe)


def test_a_member_earns_verifies_claims_moves_and_is_erased(new_page, demo, axe):
    member = joined(new_page(), demo, "first")
    member.go("Books")
    for title in OTHER, "A Summer in Lisbon", "Bread for Beginners":
        member.like(title)
    member.go("Your page")
    member.press("Redeem: A free bookmark")
    expect(member.card("Points and coupons")).to_contain_text("signature verified")
    member.press("Verify the log")
    member.told("Verified")
    expect(member.card("Who used your data")).to_contain_text("by bookshop")
    member.press("Check")
    member.told("is in the ledger")
    member.press("Dispute")
    member.member.get_by_label("What was wrong").fill("Not for me")
    member.press("Send the claim")
    member.told("pending")
    (case,) = demo.call("GET", "/v1/operator/claims")
    demo.call("POST", f"/v1/operator/claims/{case['receipt']['position']}", {"upheld": True})
    member.press("Ruling")
    member.told("upheld")
    member.press("What was sent?")
    expect(member.server("The site")).to_contain_text("personal, pool")
    member.check_page(axe)
    assert len(json.loads(member.saved("Export everything").read_text())["events"]) == 4
    assert len(member.saved("as CSV").read_text().splitlines()) == 5
    key = member.saved("Save my key")
    assert key.read_text().strip() not in member.page.locator("#panel").text_content()

    elsewhere = Customer(new_page(), demo)
    elsewhere.go("Your page")
    elsewhere.member.get_by_label("Or choose its file").set_input_files(key)
    expect(elsewhere.card("Your history")).to_contain_text(OTHER)
    elsewhere.press("Erase everything")
    elsewhere.press("Yes, erase everything")
    elsewhere.told("erased")
    member.go("Books")
    expect(member.page.locator("#invitation")).to_contain_text("You are a guest")
    expect(member.server("The site")).to_contain_text("nothing: you are a guest")


def test_a_member_steers_their_lists(page, demo):
    member = joined(page, demo, "second")
    member.tick("Pause my history")
    member.go("Books")
    member.like(OTHER)
    assert member.reasons()
    member.go("Your page")
    expect(member.card("Your history")).not_to_contain_text(OTHER)
    member.tick("do not use my history")
    member.go("Books")
    assert not member.reasons()
    member.go("Your page")
    member.press(f"Not interested: {BOOK}")
    expect(member.card("Your history").get_by_role("listitem")).to_contain_text(["not interested"])
    member.tick("earns points")
    member.press("What was sent?")
    expect(member.server("The site").get_by_text("personal", exact=True)).to_be_visible()
    member.press("Sign out")
    expect(member.card("Become a member")).to_be_visible()
    assert page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_the_pages_refuse_a_changed_receipt_and_a_changed_proof(page, demo):
    member = joined(page, demo, "third")
    rewrite(page, "**/me/uses*", lambda body: body["uses"][0]["proof"].reverse())
    member.press("Verify the log")
    member.told("not in the log", "alert")
    expect(member.card("Who used your data").get_by_role("listitem")).to_have_count(0)
    rewrite(page, "**/lists", lambda b: b["receipt"].update(body=b["receipt"]["body"] + " "))
    member.go("Books")
    expect(page.locator("#problem")).to_contain_text("not signed by the pinned key")
    assert not member.listed()


def test_html_stays_text_and_all_works_by_keyboard_on_a_phone(new_page, demo, axe):
    page = new_page(viewport=PHONE)
    rewrite(page, "**/api/start", lambda start: start["books"][0].update(title=HTML))
    rewrite(page, "**/lists", lambda served: served.update(titles=[HTML] * 6, because=[[HTML]] * 6))
    customer = Customer(page, demo)
    assert customer.listed() == [HTML] * 6
    page.locator("#shelves button").first.focus()
    customer.key(HTML)
    expect(page.locator("#shelf button:focus")).to_have_attribute("aria-pressed", "true")
    customer.key("Sign in", back=True)
    customer.check_page(axe)
    page.keyboard.type(HTML + "\n")
    expect(page.locator("#account")).to_contain_text(HTML)
    customer.key("Your page", back=True)
    expect(customer.member.get_by_role("region").first).to_be_visible()
    customer.key("my own lists", "Space")
    customer.key("my picks so far", "Space")
    customer.check_page(axe)
    customer.key("Join")
    expect(customer.card("Your history")).to_contain_text(HTML)
    customer.key("Erase everything")
    expect(customer.member.get_by_role("button", name="Cancel")).to_be_focused()
    customer.key("What was sent?", back=True)
    expect(customer.server("The shop")).to_contain_text(HTML)
    customer.check_page(axe)
    page.keyboard.press("Escape")
    expect(page.locator("#show-panel")).to_be_focused()
    assert page.locator("img, b").count() == 0


def test_only_the_shops_own_signed_in_page_gets_a_ticket(demo):
    with httpx.Client(base_url=demo.url, headers={"Origin": demo.url}, trust_env=False) as shop:
        assert shop.post("/shop/api/ticket").status_code == 403
        assert shop.post("/shop/api/sign-in", json={"name": " "}).status_code == 400
        shop.post("/shop/api/sign-in", json={"name": "fourth"})
        assert shop.post("/shop/api/ticket").json()["ticket"]
        for header in {"Origin": "https://other.example"}, {"Host": "other.example"}:
            assert shop.post("/shop/api/ticket", headers=header).status_code == 403
        for path in "/shop/", "/shop/api/start", "/shop/api/servers":
            assert "hush_" not in shop.get(path).raise_for_status().text
        for path in "/health", "/metrics", "/openapi.json", "/v1/ledger/checkpoint":
            shop.get(path).raise_for_status()
