"""What the shop needs from the servers behind it, in any mode."""

import time
from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple, Protocol

import msgspec

from hushrec.client.transport import Transport
from hushrec.data.catalog import Catalog
from hushrec.data.histories import Histories
from hushrec.errors import UnavailableError
from hushrec.site import api_keys
from hushrec.site.forms import TicketList, Users
from hushrec.store.database import Database
from hushrec.store.home import Home

SHOP = "bookshop"
_SHOWN_BYTES = 11
_PATIENCE = 120  # seconds


class Sample(NamedTuple):
    catalog: Catalog
    histories: Histories  # of the simulated earlier customers


class Fact(msgspec.Struct):
    label: str
    value: str
    raw: bool = False  # shown as it is stored


class Holding(msgspec.Struct):
    """What one server has, read from that server's own state."""

    server: str
    role: str
    facts: list[Fact]


class Backing(Protocol):
    pins: object  # the document that the shop's page pins
    commands: list[str]  # for the visitor to try in a terminal

    def ticket(self, customer: str, /) -> str:
        """Ask the site, with the shop's API key."""

    def holdings(self, customer: str, ticket: str) -> list[Holding]:
        """The site first. Only a demo can look into every server, since it owns them all."""


def as_owner(home: Home) -> closing[Transport]:
    return closing(Transport(home.party.url, key=home.owner_key))


def wait_until(ready: Callable[[], object], otherwise: str) -> None:
    deadline = time.monotonic() + _PATIENCE
    while not ready():
        if time.monotonic() > deadline:
            raise UnavailableError(f"{otherwise}; run the demo again")
        time.sleep(0.2)


def ticket_for(home: Home, database: Database) -> Callable[[str], str]:
    """What asks the site for a customer's ticket, with an API key that is made here."""
    with database.writing() as tx:
        key = api_keys.add(tx, SHOP, ["tickets"])

    def ticket(customer: str) -> str:
        with closing(Transport(home.party.url, key=key)) as site:
            issued: TicketList = site.call(
                "POST", "/v1/tickets", Users([customer]), reply=TicketList
            )
        return issued.tickets[0]

    return ticket


def stored(label: str, content: bytes) -> Fact:
    """Its size, and its two ends."""
    ends = f"{content[:_SHOWN_BYTES].hex()}…{content[-_SHOWN_BYTES:].hex()}"
    return Fact(f"{label}, {len(content):,} bytes", ends, raw=True)
