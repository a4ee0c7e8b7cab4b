"""Install a built wheel, and a git URL, outside the checkout; then run the demo and its pages.

HUSHREC_PYTHONS names the interpreters, as PATH names folders. By default it is this one.
"""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from measuring import chromium
from playwright.sync_api import Browser, sync_playwright

from hushrec.registry import SERVED_MODES
from hushrec.service.trial import free_ports

CHECKOUT = Path(__file__).resolve().parents[1]


def measure(_data: Path | None, scratch: Path) -> Iterator[tuple[str, str]]:
    pythons = os.environ.get("HUSHREC_PYTHONS", sys.executable).split(os.pathsep)
    with sync_playwright() as playwright:
        browser = chromium(playwright)
        for number, python in enumerate(pythons):
            yield from _install(browser, python, scratch / str(number))


def _install(browser: Browser, python: str, folder: Path) -> Iterator[tuple[str, str]]:
    version, programs = _run(folder.parent, python, "-V").strip(), folder / "bin"
    _run(folder.parent, python, "-m", "venv", folder)
    pip, hushrec = (programs / "pip", "--quiet"), programs / "hushrec"
    _run(folder, *pip, "wheel", "--no-deps", CHECKOUT)
    (wheel,) = folder.glob("*.whl")
    _run(folder, *pip, "install", wheel)
    refusal = _run(folder, hushrec, "demo", "--mode", "encrypted", code=1).splitlines()[-1]
    yield f"{version}, without an extra", refusal
    sources = (
        ("a wheel", f"{wheel}[encrypted]", SERVED_MODES),
        ("a git URL", f"git+{CHECKOUT.as_uri()}", SERVED_MODES[:1]),
    )
    for name, source, modes in sources:
        _run(folder, *pip, "uninstall", "--yes", "hushrec")
        _run(folder, *pip, "install", source)
        start = time.perf_counter()
        _run(folder, hushrec, "demo")
        yield f"{version}, from {name}: the first `demo`", f"{time.perf_counter() - start:.0f} s"
        for mode in modes:
            yield f"{version}, from {name}: the {mode} shop", _visit(browser, hushrec, mode)


def _visit(browser: Browser, hushrec: Path, mode: str) -> str:
    (port,), said, faults = free_ports(1), "", []
    command = [hushrec, "demo", "--serve", "--mode", mode, "--port", str(port)]
    with (
        subprocess.Popen(command, cwd=hushrec.parent, stdout=subprocess.PIPE, text=True) as demo,
        browser.new_page() as page,
    ):
        try:
            while "ledger verify" not in said and (line := demo.stdout.readline()):
                said += line
            page.on("pageerror", lambda error: faults.append(error))
            page.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
            page.goto(f"http://127.0.0.1:{port}/")
            page.locator("#list .title").first.wait_for()
            page.get_by_role("link", name="Your page").first.click()
            page.locator("hushrec-member section").first.wait_for()
            page.goto(f"http://127.0.0.1:{port}/web/console/")
            page.get_by_label("API key").fill(re.search(r"with this key: (\S+)", said)[1])
            page.keyboard.press("Enter")
            page.get_by_text("Ledger entries").wait_for()
        finally:
            demo.terminate()
    if faults:
        raise RuntimeError(faults)
    return "its list, the member's page and the console open"


def _run(folder: Path, *command: object, code: int = 0) -> str:
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    if done.returncode != code:
        raise RuntimeError(done.stderr)
    return done.stdout + done.stderr
