"""The operator's console in a browser, watched for anything that it must never do."""

import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import expect

from hushrec.site import api_keys

HTML = "<img src=x onerror=alert(1)><b id=injected>bold</b>"
DESK, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}


def new_key(net, name, scope="console"):
    with closing(net.homes["shop"].open_database()) as database, database.writing() as tx:
        return api_keys.add(tx, name, [scope])


def revoke_key(net, name):
    with closing(net.homes["shop"].open_database()) as database, database.writing() as tx:
        api_keys.revoke(tx, name)


class Console:
    def __init__(self, page, url, axe):
        self.page, self.url, self._axe = page, url, axe
        self.main, self.dialog = page.locator("main"), page.get_by_role("dialog")
        self.requests, self.faults = [], []
        page.on("request", lambda request: self.requests.append(request))
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("console", self._heard)
        page.set_viewport_size(DESK)
        page.goto(f"{url}/web/console/")

    def _heard(self, message):
        """Chromium reports each breach of the Content-Security-Policy as an error."""
        if message.type == "error" and "Failed to load resource" not in message.text:
            self.faults.append(message.text)

    def offer(self, key):
        self.page.get_by_label("API key").fill(key)
        self.page.keyboard.press("Enter")

    def sign_in(self, key):
        self.offer(key)
        self.page.get_by_role("navigation").wait_for()
        return self

    def go(self, view):
        self.page.get_by_role("navigation").get_by_role("link", name=view).click()
        expect(self.page.locator("h1")).to_have_text(view)
        self.settle()

    def settle(self):
        self.page.locator("[aria-busy]").first.wait_for(state="detached")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def agree(self, verb):
        self.dialog.get_by_role("button", name=verb, exact=True).click()
        self.dialog.wait_for(state="detached", timeout=60_000)
        self.settle()

    def shows(self, *texts):
        for text in texts:
            expect(self.main).to_contain_text(text, timeout=15_000)

    def tab_to(self, name):
        said = "() => document.activeElement.ariaLabel ?? document.activeElement.textContent"
        for _ in range(60):
            self.page.keyboard.press("Tab")
            if self.page.evaluate(said) == name:
                return
        raise AssertionError(f"the keyboard does not reach {name!r}")

    def posts(self):
        return [request.url for request in self.requests if request.method == "POST"]

    def inspect(self):
        """The page as it stands fits a phone and a desk, passes axe, and has made no markup."""
        self.settle()
        for size in PHONE, DESK:
            self.page.set_viewport_size(size)
            assert self.page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        self._axe(self.page)
        assert not self.page.locator("#injected, [onerror]").count()
        assert not self.faults
        assert not self.page.context.cookies()
        for request in self.requests:
            assert request.url.startswith(f"{self.url}/")
            assert "hush_" not in request.url + (request.post_data or "")


@contextmanager
def other_origin():
    """An empty page on another port of this machine."""

    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<!doctype html><title>Elsewhere</title><body>")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def post_from_elsewhere(console, path, body):
    """In the signed-in tab itself, by script and by form. Return the form's status."""
    page, url = console.page, console.url + path
    with other_origin() as elsewhere:
        page.goto(elsewhere)
        assert page.evaluate("sessionStorage.length") == 0
        for send in _BY_SCRIPT, _BY_FORM:
            with page.expect_request(url) as sent:
                page.evaluate(send, [url, body])
            assert "authorization" not in sent.value.headers
        page.wait_for_url(url)
        return sent.value.response().status


_BY_SCRIPT = """([url, body]) => fetch(url, {
    method: "POST", mode: "no-cors", credentials: "include", body: JSON.stringify(body),
}).then(() => {}, () => {})"""
_BY_FORM = """([url, body]) => {
    const form = document.body.appendChild(document.createElement("form"));
    Object.assign(form, {action: url, method: "post", enctype: "text/plain"});
    form.appendChild(document.createElement("input")).name = JSON.stringify(body);
    form.submit();
}"""
