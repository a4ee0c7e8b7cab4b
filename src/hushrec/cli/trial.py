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

_WARNINGS = {
    "shares": "This is a trial. One owner runs all three nodes here, which protects nothing.",
    "consent": "This is a trial. In the consent mode the operator can read every member's history.",
}


def run_trial(mode: str, port: int) -> None:
    for ending in "SIGTERM", "SIGHUP":  # so that the servers are stopped too
        if hasattr(signal, ending):
            signal.signal(getattr(signal, ending), lambda *_: sys.exit(0))
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    say(_WARNINGS[mode])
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
    if demo.site.network:
        say(f"  curl '{url}/v1/similar?item=b1'")
        say(f"  hushrec round status --site {demo.site.folder}")
    else:
        say(f'  curl {url}/v1/lists -d \'{{"company": "bookshop", "basket": ["b1"]}}\'')
    say(f"  hushrec ledger verify {url} --pins {demo.pins}")
