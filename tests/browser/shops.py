"""The demo in its own process, and a customer who uses it through the page."""

import re
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from consoles import Console
from playwright.sync_api import expect

from hushrec.client.transport import Transport
from hushrec.service.trial import free_ports

HTML = "<img src=x onerror=alert(1)><b>bold</b>"
PHONE = {"width": 320, "height": 640}
expect.set_options(timeout=15_000)


class Demo(NamedTuple):
    url: str
    said: str

    @property
    def key(self):
        return re.search(r"with this key: (\S+)", self.said)[1]

    def call(self, method, path, body=None):
        """As the operator, with the key that the demo printed."""
        with closing(Transport(self.url, key=self.key)) as site:
            return site.call(method, path, body)

    def check_console(self, page, axe, shown):
        """Its overview shows this text, and every view opens without a fault."""
        console = Console(page, self.url, axe).sign_in(self.key)
        console.shows(shown)
        console.inspect()
        for view in page.get_by_role("navigation").get_by_role("link").all_text_contents():
            console.go(view)
            expect(console.main.get_by_role("alert")).to_have_count(0)


@contextmanager
def running(mode):
    (port,) = free_ports(1)
    command = [sys.executable, "-m", "hushrec", "demo", "--serve", "--mode", mode]
    with subprocess.Popen(
        [*command, "--port", str(port)], stdout=subprocess.PIPE, encoding="utf-8"
    ) as demo:
        try:
            said = ""
            while "ledger verify" not in said and (line := demo.stdout.readline()):
                said += line
            assert "Ready" in said
            yield Demo(f"http://127.0.0.1:{port}", said)
        finally:
            demo.send_signal(signal.SIGTERM)
    assert not Path(re.search(r"--pins (.*)", said)[1]).parent.exists()


def rewrite(page, pattern, change):
    """Change the JSON that the page gets, in place."""

    def handle(route):
        reply = route.fetch()
        change(body := reply.json())
        route.fulfill(response=reply, json=body)

    page.route(pattern, handle)


class Customer:
    def __init__(self, page, demo):
        self.page, self.url, self.requests, self.faults = page, demo.url, [], []
        self.member = page.locator("hushrec-member")
        page.on("request", lambda request: self.requests.append(request))
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("console", lambda said: self.faults.extend(re.findall(".*Policy.*", said.text)))
        page.emulate_media(reduced_motion="reduce")  # a click waits for what moves
        reply = page.goto(demo.url)
        assert "default-src 'none'" in reply.headers["content-security-policy"]
        self.settle()

    def settle(self):
        expect(self.page.locator("[aria-busy]")).to_have_count(0)

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name).first.click()
        self.settle()

    def tick(self, *labels):
        for label in labels:
            self.member.get_by_label(label).click()
            self.settle()

    def like(self, title):
        self.press(title, self.page.locator("#shelf"))

    def go(self, name):
        link = self.page.get_by_role("navigation").get_by_role("link", name=name)
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        self.settle()

    def sign_in(self, name):
        self.press("Sign in", self.page.locator("#account"))
        self.page.get_by_label("Name").fill(name)
        self.page.keyboard.press("Enter")
        expect(self.page.locator("#account")).to_contain_text(name)
        self.settle()

    def card(self, title):
        return self.member.get_by_role("region", name=title)

    def told(self, text, role="status"):
        expect(self.member.locator(f".messages [role={role}]")).to_contain_text(text)

    def listed(self):
        return self.page.locator("#list .title").all_text_contents()

    def reasons(self):
        return self.page.locator("#list .because").all_text_contents()

    def server(self, name):
        return self.page.locator(".server", has=self.page.get_by_role("heading", name=name))

    def saved(self, button):
        with self.page.expect_download() as download:
            self.press(button)
        return download.value.path()

    def tab_to(self, name, back=False):
        """By the keyboard alone."""
        focused = """() => {
            const at = document.activeElement.shadowRoot?.activeElement ?? document.activeElement;
            return at === document.body ? "" : at.ariaLabel ?? (at.labels?.[0] ?? at).textContent;
        }"""
        for _ in range(120):
            if name in self.page.evaluate(focused):
                return
            self.page.keyboard.press("Shift+Tab" if back else "Tab")
        raise AssertionError(f"Tab never reaches {name}")

    def key(self, name, key="Enter", back=False):
        self.tab_to(name, back)
        self.page.keyboard.press(key)
        self.settle()

    def check_page(self, axe):
        """Accessible, within its policy, no wider than the screen, and with no third party."""
        axe(self.page)
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert all(request.url.startswith(self.url) for request in self.requests)
        assert not self.faults
