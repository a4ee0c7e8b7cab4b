"""The demo from an empty folder to an open shop. Leaving stops all that it started."""

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from hushrec.data.read_catalog import read_catalog
from hushrec.data.read_events import read_events
from hushrec.data.sample import write_sample
from hushrec.errors import InputError
from hushrec.service.app import application
from hushrec.service.demo.backing import SHOP, Backing, Sample
from hushrec.service.demo.consent import ConsentBacking
from hushrec.service.demo.front import Front, serving
from hushrec.service.demo.shares import SharesBacking
from hushrec.service.demo.shop import shop
from hushrec.service.trial import NODE_NAMES, Trial, free_ports
from hushrec.site import api_keys
from hushrec.store.home import CARD, Home

READERS = {"shares": 2000, "consent": 600}  # noise needs more people than a floor of five does


class Demo(NamedTuple):
    site: Home
    pins: Path
    console_key: str
    running: Callable[[], bool]


@contextmanager
def open_demo(mode: str, port: int, folder: Path, say: Callable[[str], None]) -> Iterator[Demo]:
    with ExitStack() as stack:
        listener, trial = stack.enter_context(_listen(port)), stack.enter_context(Trial(folder))
        trial.add(SHOP, "site", port, mode=mode)
        if mode == "shares":
            say("Starting three nodes and a site.")
            _launch_nodes(trial)
            for node in trial.processes.values():
                stack.callback(node.kill)  # asked to stop, it would wait for the site's connections
        home, sample = trial.homes[SHOP], _sample(folder, READERS[mode])
        database = stack.enter_context(closing(home.open_database()))
        front = Front(application(home, database))
        backing: Backing
        if mode == "shares":
            trial.wait(*NODE_NAMES)
            nodes = {
                name: stack.enter_context(closing(trial.homes[name].open_database()))
                for name in NODE_NAMES
            }
            server = stack.enter_context(serving(front, listener))
            backing = SharesBacking(home, database, nodes)
            backing.run_first_cycle(sample, say)
        else:
            say(f"Starting a site, which {READERS[mode]:,} made-up customers join.")
            backing = ConsentBacking(home, database, sample)
            server = stack.enter_context(serving(front, listener))
            backing.await_model(sample.catalog.ids[:20])
        with database.writing() as tx:
            console_key = api_keys.add(tx, "console", ["console"])
        front.shop = shop(mode, backing, sample.catalog, front.arrivals)
        yield Demo(
            home,
            trial.pins if home.network else home.folder / CARD,
            console_key,
            lambda: server.is_alive() and all(p.poll() is None for p in trial.processes.values()),
        )


def _launch_nodes(trial: Trial) -> None:
    for name, port in zip(NODE_NAMES, free_ports(len(NODE_NAMES)), strict=True):
        trial.add(name, "node", port)
    trial.join(READERS["shares"])
    trial.launch(*NODE_NAMES)


def _sample(folder: Path, readers: int) -> Sample:
    loans, books = folder / "loans.csv", folder / "books.csv"
    write_sample(loans, books, readers)
    return Sample(read_catalog(books), read_events(loans).histories())


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"cannot listen on port {port} ({os.strerror(error.errno or 0)}); give another --port"
        ) from None
