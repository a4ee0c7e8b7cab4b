"""`hushrec demo --serve`: the made-up library on real local servers."""

import signal
import sys
import tempfile
import time
from pathlib import Path

import hushrec
from hushrec.cli.terminal import say
from hushrec.client.pins import Pins, connect
from hushrec.data.sample import write_sample
from hushrec.errors import UnavailableError
from hushrec.modes.shares import forms
from hushrec.modes.shares.contributing import OpenRound, contribute
from hushrec.service.trial import NODE_NAMES, Trial, free_ports

_READERS = 4000


def run_trial(port: int) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # so that the servers are stopped too
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    say("This is a trial. One owner runs all three nodes here, which protects nothing.")
    with tempfile.TemporaryDirectory(prefix="hushrec-") as folder, Trial(Path(folder)) as trial:
        for name, node_port in zip(NODE_NAMES, free_ports(3), strict=True):
            trial.add(name, "node", node_port)
        trial.add("library", "site", port)
        trial.join(_READERS)
        say("Starting three nodes and a site.")
        trial.start()
        _first_cycle(trial)
        site = trial.homes["library"]
        say(f"Ready at {site.party.url}. Ctrl-C stops it and removes its files. Try:")
        say(f"  curl '{site.party.url}/v1/similar?item=b1'")
        say(f'  curl {site.party.url}/v1/recommend -d \'{{"history": ["b1", "b206"]}}\'')
        say(f"  hushrec round status --site {site.folder}")
        say(f"  hushrec ledger verify {site.party.url} --pins {trial.pins}")
        while all(process.poll() is None for process in trial.processes.values()):
            time.sleep(0.5)
        raise UnavailableError("one of the trial's servers stopped; run the demo again")


def _first_cycle(trial: Trial) -> None:
    loans, books = trial.folder / "loans.csv", trial.folder / "books.csv"
    write_sample(loans, books, _READERS)
    home, histories = trial.homes["library"], hushrec.read_events(loans).histories()
    transport, _ = connect(str(home.folder), None, "")
    transport.call("PUT", "/v1/catalog", {"items": hushrec.read_catalog(books).items})
    status = transport.call("POST", "/v1/round/open", forms.Opening(0.75), reply=forms.Status)
    while (last := status.rounds[-1]).state == "open":
        say(f"Round {last.number}, {last.kind}: {_READERS:,} made-up readers contribute.")
        contribute(OpenRound.fetch(transport, Pins(home.party, home.network)), histories)
        status = transport.call("POST", "/v1/round/close", forms.Closing(), reply=forms.Status)
    transport.call("POST", "/v1/round/open", forms.Opening())
    say("The model is released, and a new round is open for you to contribute to.")
