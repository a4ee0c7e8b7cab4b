"""`hushrec demo --serve`: a made-up bookshop on real local servers."""

import signal
import sys
import tempfile
import time
from pathlib import Path

from hushrec.cli.terminal import say
from hushrec.errors import UnavailableError
from hushrec.service.demo.running import Demo, open_demo
from hushrec.service.demo.shop import PATH


def run_trial(mode: str, port: int) -> None:
    for ending in "SIGTERM", "SIGHUP":  # so that the servers are stopped too
        if hasattr(signal, ending):
            signal.signal(getattr(signal, ending), lambda *_: sys.exit(0))
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    with (
        tempfile.TemporaryDirectory(prefix="hushrec-") as folder,
        open_demo(mode, port, Path(folder), say) as demo,
    ):
        _invite(demo)
        while demo.running():
            time.sleep(0.5)
        raise UnavailableError("one of the trial's servers stopped; run the demo again")


def _invite(demo: Demo) -> None:
    url = demo.site.party.url
    say(f"Ready at {url}. Ctrl-C stops it and removes its files.")
    say(f"  The shop:    {url}{PATH}")
    say(f"  The console: {url}/web/console/")
    say(f"  Sign in to the console with this key: {demo.console_key}")
    say("Or try:")
    for command in demo.commands:
        say(f"  {command}")
    say(f"  hushrec ledger verify {url} --pins {demo.pins}")
