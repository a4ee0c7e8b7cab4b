"""The encrypted mode in the browser: its bytes against Python's, and the demo shop."""

from base64 import b64decode

import msgspec
import numpy as np
import pytest
from browser.shops import Customer, running
from networks import eventually
from playwright.sync_api import expect

from hushrec.protocols.encrypted import profile
from hushrec.protocols.pair import Pair

BOOKS = "Signal from Titan", "The Amber Crown"


@pytest.fixture(scope="module")
def demo():
    with running("encrypted") as demo:
        yield demo


def test_the_browser_splits_a_profile_into_the_same_bytes(page, demo):
    page.goto(demo.url)
    pins = demo.call("GET", "/shop/api/start")["pins"]
    pins["terms"] |= {"similarity": 0.25, "ratings": True}
    interest, seeds = np.random.default_rng(0).random(300).round(1), (bytes(range(16)), b"s" * 16)
    half, pair = page.evaluate(
        """async ([interest, seeds, pins]) => {
          const m = await import("/web/encrypted/halves.js"), c = await import("/web/crypto.js");
          const half = await m.masked(m.profileOf(interest), ...seeds.map(c.fromBase64));
          return [half, await m.pairId(pins)].map(c.toBase64);
        }""",
        [interest.tolist(), msgspec.to_builtins(seeds), pins],
    )
    assert b64decode(half) == profile.split(profile.profile_of(interest), seeds)[0]
    assert b64decode(pair) == msgspec.convert(pins, Pair).id


def test_a_member_gets_an_answer_and_leaves_nothing_behind(page, demo, axe):
    customer = Customer(page, demo)
    page.locator("#shelf").get_by_role("button", name=BOOKS[0]).click()
    customer.press("Yes", page.get_by_role("dialog"))
    customer.like(BOOKS[1])
    from_titles = customer.listed()
    customer.sign_in("first")
    customer.go("Your page")
    customer.tick("This device is mine", "Match me")
    customer.told("two sealed halves")

    def answered():
        page.goto(demo.url)
        customer.settle()
        return "readers like you, whom" in page.locator("#list-note").text_content()

    eventually(answered)
    assert customer.listed() != from_titles
    uploads = [r.post_data for r in customer.requests if r.url.endswith("/v1/profiles")]
    assert len({len(upload) for upload in uploads}) == 1
    customer.press("What was sent?")
    expect(customer.server("privacy-provider")).to_contain_text("Your mask's seed, 16 bytes")
    expect(customer.server("The site")).to_contain_text("Your answer, sealed to your key")
    customer.check_page(axe)
    members = demo.call("GET", "/v1/operator/site")["members"]
    customer.go("Your page")
    customer.tick("This device is mine")  # which also ends the consent that needs it
    assert demo.call("GET", "/v1/operator/site")["members"] == members - 1


def test_the_console_shows_the_members(page, demo, axe):
    demo.check_console(page, axe, "uploads await their check")
