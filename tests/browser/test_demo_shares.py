"""The demo shop and the member's page, in the shares mode."""

import json
import re

import pytest
from browser.shops import HTML, PHONE, Customer, running
from playwright.sync_api import expect

from hushrec.service.trial import NODE_NAMES

BOOK, OTHER = "Signal from Titan", "The Amber Crown"


@pytest.fixture(scope="module")
def demo():
    with running("shares") as demo:
        yield demo


def first_pick(customer, answer="Yes"):
    customer.page.locator("#shelf").get_by_role("button", name=BOOK).click()
    customer.press(answer, customer.page.get_by_role("dialog"))
    return customer


def test_picks_change_the_list_and_send_nothing(page, demo, axe):
    guest = Customer(page, demo)
    before, asked = guest.listed(), len(guest.requests)
    assert first_pick(guest, "No").listed() == before
    first_pick(guest).like(OTHER)
    assert {f"because you liked {title}" for title in (BOOK, OTHER)} & set(guest.reasons())
    assert guest.listed() != before
    assert len(guest.requests) == asked
    guest.press("What was sent?")
    expect(guest.server("node-a")).to_contain_text("nothing")
    guest.check_page(axe)
    assert "protects nothing" in demo.said


def test_a_contribution_shows_at_each_node_until_it_is_withdrawn(page, demo):
    customer = first_pick(Customer(page, demo))
    customer.sign_in("first")
    customer.go("Your page")
    expect(customer.card("Your history")).to_contain_text(BOOK)
    expect(customer.member.get_by_label("Contribute to")).to_be_disabled()
    customer.tick("This device is mine", "Contribute to")
    customer.told("all three nodes accepted")
    assert demo.call("GET", "/v1/status")["rounds"][-1]["people"] == 1
    customer.press("What was sent?")
    (upload,) = (r.post_data for r in customer.requests if r.url.endswith("/v1/uploads"))
    assert page.locator("#wire pre").first.text_content().endswith(upload)
    expect(customer.server("The site")).to_contain_text(f"/v1/uploads, {len(upload):,} bytes")
    for node in NODE_NAMES:
        expect(customer.server(node)).to_contain_text(re.compile("Your share.*[0-9a-f]{22}"))
    customer.press("Withdraw")
    customer.told("taken out")
    for node in NODE_NAMES:
        expect(customer.server(node)).to_contain_text("nothing")
    customer.press("Sign out")
    expect(customer.card("Your history")).to_contain_text("Nothing yet")


def test_a_history_is_steered_moved_restored_and_erased(new_page, demo):
    customer = first_pick(Customer(new_page(), demo))
    unwanted = customer.listed()[0]
    customer.go("Your page")
    customer.press(f"Not interested: {unwanted}")
    customer.tick("Pause my history", "the same for everyone")
    expect(customer.card("Your list")).not_to_contain_text("because")
    customer.go("Books")
    customer.like(OTHER)
    assert unwanted not in customer.listed()
    customer.go("Your page")
    exported = customer.saved("Export my history")
    assert [entry["title"] for entry in json.loads(exported.read_text())["history"]] == [BOOK]
    customer.press("Back up now")
    key = customer.card("Backup").locator("code").text_content()

    other = Customer(new_page(), demo)
    other.go("Your page")
    other.member.get_by_label("Import a file").set_input_files(exported)
    expect(other.card("Your history")).to_contain_text(BOOK)
    other.press(f"Remove: {BOOK}")
    other.member.get_by_label("A backup's key").fill(key)
    other.press("Restore")
    expect(other.card("Your history")).to_contain_text(BOOK)
    other.press("Erase everything")
    other.press("Yes, erase everything")
    other.member.get_by_label("A backup's key").fill(key)
    other.press("Restore")
    other.told("backup", "alert")
    expect(other.card("Your history")).to_contain_text("Nothing yet")
    expect(other.member.get_by_label("Keep my history")).not_to_be_checked()


def test_html_stays_text_and_all_works_by_keyboard_on_a_phone(new_page, demo, axe):
    customer = Customer(page := new_page(viewport=PHONE), demo)
    customer.tab_to(customer.listed()[0])
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_visible()
    customer.check_page(axe)
    customer.key("Yes, for this visit")
    assert customer.reasons()
    customer.key("Your page", back=True)
    expect(customer.member.get_by_role("region").first).to_be_visible()
    history = {"file": "history 1", "history": [HTML], "dismissed": [{"item": "x", "title": HTML}]}
    file = {"name": "h.json", "mimeType": "text/plain", "buffer": json.dumps(history).encode()}
    customer.member.get_by_label("Import a file").set_input_files(file)
    for title in "Your history", "Your list":
        expect(customer.card(title)).to_contain_text(HTML)
    customer.key("Pause my history", "Space")
    expect(customer.member.get_by_label("Pause my history")).to_be_focused()
    expect(customer.member.get_by_label("Pause my history")).to_be_checked()
    customer.check_page(axe)
    assert page.locator("img, b").count() == 0
