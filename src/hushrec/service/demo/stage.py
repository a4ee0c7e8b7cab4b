"""The parts from which each mode sets up its demo. All are stopped when the stack closes."""

import os
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path

from hushrec.data.catalog import Catalog
from hushrec.data.read_catalog import read_catalog
from hushrec.data.read_events import read_events
from hushrec.data.sample import write_sample
from hushrec.errors import InputError
from hushrec.service.app import application
from hushrec.service.demo.backing import SHOP, Sample
from hushrec.service.demo.front import Front, serving
from hushrec.service.trial import Trial
from hushrec.store.database import Database
from hushrec.store.home import Home


class Stage:
    """The shop's site runs in this process, and every other party in its own."""

    catalog: Catalog  # once there is a sample

    def __init__(
        self, stack: ExitStack, folder: Path, port: int, say: Callable[[str], None]
    ) -> None:
        self.say, self._stack, self._folder, self._port = say, stack, folder, port
        self._listener = stack.enter_context(_listen(port))
        self.trial = stack.enter_context(Trial(folder))
        self._server: threading.Thread | None = None

    def add_site(self, mode: str, **settings: object) -> None:
        self.trial.add(SHOP, "site", self._port, mode=mode, **settings)

    def launch(self, *names: str) -> None:
        self.trial.launch(*names)
        for name in names:  # asked to stop, each would wait for the site's connections
            self._stack.callback(self.trial.processes[name].kill)

    def sample(self, readers: int) -> Sample:
        loans, books = self._folder / "loans.csv", self._folder / "books.csv"
        write_sample(loans, books, readers)
        self.catalog = read_catalog(books)
        return Sample(self.catalog, read_events(loans).histories())

    @property
    def home(self) -> Home:
        return self.trial.homes[SHOP]

    @cached_property
    def database(self) -> Database:
        return self.database_of(SHOP)

    def database_of(self, name: str) -> Database:
        return self._stack.enter_context(closing(self.trial.homes[name].open_database()))

    @cached_property
    def front(self) -> Front:
        return Front(application(self.home, self.database))

    def serve(self) -> None:
        self._server = self._stack.enter_context(serving(self.front, self._listener))

    def running(self) -> bool:
        others = self.trial.processes.values()
        return bool(self._server and self._server.is_alive()) and all(
            process.poll() is None for process in others
        )


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(
            f"cannot listen on port {port} ({os.strerror(error.errno or 0)}); give another --port"
        ) from None
