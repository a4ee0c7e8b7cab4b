"""A site's place in a network: its book of rounds, its tickets and its road to the nodes."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

from hushrec.client.transport import Transport
from hushrec.errors import HushrecError
from hushrec.modes.shares.forms import NodeHealth, RoundSummary, SealedUpload
from hushrec.modes.shares.site.book import Book
from hushrec.modes.shares.site.following import Follower
from hushrec.modes.shares.site.leading import Leader
from hushrec.modes.shares.site.nodes import remote_driver
from hushrec.modes.shares.site.relay import Relay
from hushrec.protocols.network import Network, Party
from hushrec.protocols.shares.notice import Notice
from hushrec.site.site import Site
from hushrec.site.tickets import Tickets

_HEALTH_PATIENCE = 5  # seconds


class Rounds:
    def __init__(self, site: Site, network: Network) -> None:
        home = self._home = site.home
        self.network = network
        self.book = Book(site.database, network.budget)
        self.runner = (
            Leader(site, network, self.book, remote_driver(home, network, patient=True))
            if home.party.name == network.sites[0].name
            else Follower(network, self.book, site.database.locks)
        )
        self._driver = remote_driver(home, network)
        self._relay = Relay(self._driver, site.database.locks)

    def health(self) -> list[NodeHealth]:
        with ThreadPoolExecutor(len(self.network.nodes)) as pool:
            return list(pool.map(_health, self.network.nodes))

    def issue(self, users: list[str]) -> list[str]:
        return list(map(self._current()[1].issue, users))

    def submit(self, uploads: list[SealedUpload]) -> Future[list[str]]:
        return self._relay.submit(*self._current(), uploads)

    def used(self, tickets: list[str]) -> list[bool]:
        notice, issuer = self._current()
        return self._driver.ask(notice.number, list(map(issuer.verify, tickets)))[0]

    def withdraw(self, tickets: list[str]) -> None:
        notice, issuer = self._current()
        self._driver.withdraw(notice.number, list(map(issuer.verify, tickets)))

    def with_turnout(self) -> tuple[list[RoundSummary], str]:
        """Every round, with the open one's people so far, or else why the nodes cannot say."""
        summaries = self.book.summaries()
        try:
            if summaries and summaries[-1].state == "open":
                summaries[-1].people = self._driver.ask(summaries[-1].number, [])[1]
        except HushrecError as error:
            return summaries, str(error)
        return summaries, ""

    def _current(self) -> tuple[Notice, Tickets]:
        notice = self.book.current().notice
        return notice, Tickets(self._home.keys.lasting, notice.number, notice.digest)


def _health(node: Party) -> NodeHealth:
    with closing(Transport(node.url, node.certificate, timeout=_HEALTH_PATIENCE)) as transport:
        started = time.monotonic()
        try:
            transport.send("GET", "/health")
        except HushrecError as error:
            return NodeHealth(node.name, node.url, None, str(error))
        return NodeHealth(node.name, node.url, round(1000 * (time.monotonic() - started)))
