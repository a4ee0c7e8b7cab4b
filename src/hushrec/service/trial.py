"""A whole network on this machine, each party in its own process. One owner protects nothing."""

import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

from hushrec.client.transport import Transport
from hushrec.errors import UnavailableError
from hushrec.privacy.budget import DEFAULT_EPSILON, Budget
from hushrec.protocols.network import Network
from hushrec.protocols.pair import Pair, Terms
from hushrec.store.documents import write_document
from hushrec.store.home import NETWORK, Home, create_home

NODE_NAMES = ("node-a", "node-b", "node-c")
_STARTUP_SECONDS = 120


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        bound = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in bound]


class Trial:
    """Each party has a folder of its name, with a log beside it. Leaving stops the processes."""

    command: Sequence[str] = (sys.executable, "-m", "hushrec", "serve")

    def __init__(self, folder: Path) -> None:
        self.folder, self.pins = folder, folder / NETWORK
        self.homes: dict[str, Home] = {}
        self.options: dict[str, Sequence[str]] = {}  # for `serve`
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes.values():
            process.terminate()
        for process in self.processes.values():
            process.wait()

    def add(self, name: str, role: str, port: int, **settings: object) -> None:
        """Nodes speak TLS. A site does not, so that it can be tried without trusting its key."""
        url = f"{'https' if role == 'node' else 'http'}://127.0.0.1:{port}"
        self.homes[name] = create_home(self.folder / name, name, role, url, **settings)

    def join(self, people: int, epsilon: float = DEFAULT_EPSILON) -> None:
        parties = [home.party for home in self.homes.values()]
        self._pin(Network.of(parties, Budget.for_people(epsilon, people), people))

    def pair(self, **terms: object) -> None:
        """For a site and then a node, both in the encrypted mode."""
        site, node = (home.party for home in self.homes.values())
        self._pin(Pair(site, node, Terms.checked(Budget.for_people(DEFAULT_EPSILON, 1), **terms)))

    def _pin(self, network: Network | Pair) -> None:
        for folder in self.folder, *(home.folder for home in self.homes.values()):
            write_document(folder / NETWORK, network, public=True)

    def start(self, *names: str) -> None:
        """Start these parties, or all, and wait until they answer."""
        self.launch(*names or self.homes)
        self.wait(*names or self.homes)

    def launch(self, *names: str) -> None:
        for name in names:
            with (self.folder / f"{name}.log").open("ab") as log:
                command = [*self.command, str(self.homes[name].folder), *self.options.get(name, ())]
                self.processes[name] = subprocess.Popen(command, stdout=log, stderr=log)

    def wait(self, *names: str) -> None:
        for name in names:
            self._await(name)

    def _await(self, name: str) -> None:
        party, deadline = self.homes[name].party, time.monotonic() + _STARTUP_SECONDS
        with closing(
            Transport(party.url, party.certificate, timeout=_STARTUP_SECONDS)
        ) as transport:
            while self.processes[name].poll() is None and time.monotonic() < deadline:
                try:
                    if transport.call("GET", "/health")["name"] == party.name:
                        return
                except UnavailableError:
                    pass
                time.sleep(0.05)
        said = (self.folder / f"{name}.log").read_text(errors="replace").strip()
        last_line = said.rpartition("\n")[2]
        raise UnavailableError(f"{name} did not start: {last_line}")
