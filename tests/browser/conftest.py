"""One headless Chromium for all the browser tests, and axe-core to check a page with."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

AXE = Path(__file__).parents[2] / ".node/node_modules/axe-core/axe.min.js"


def missing(reason):
    (pytest.fail if os.environ.get("HUSHREC_TEST_BROWSER") else pytest.skip)(reason)


@pytest.fixture(scope="module")
def chromium():
    """For one module only: while Playwright runs, its thread can start no other event loop."""
    if not (path := shutil.which("chromium")):
        missing("install Chromium, as `chromium` on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=path, chromium_sandbox=os.geteuid() != 0
        )
        yield browser
        browser.close()


@pytest.fixture
def new_page(chromium):
    """Opens a page in a profile of its own. Options are those of `new_context`."""
    contexts = []

    def new_page(**options):
        contexts.append(chromium.new_context(**options))
        contexts[-1].set_default_timeout(15_000)
        return contexts[-1].new_page()

    yield new_page
    for context in contexts:
        context.close()


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="session")
def axe():
    """`axe(page)` fails if axe-core finds a violation on the page as it stands."""
    if not AXE.exists():
        missing("run: npm install --prefix .node axe-core")
    source = AXE.read_text()

    def axe(page):
        page.evaluate(f"() => {{ {source} }}")
        violations = page.evaluate("async () => (await axe.run({preload: false})).violations")
        found = [(v["id"], [node["html"] for node in v["nodes"]]) for v in violations]
        assert not found, found

    return axe
