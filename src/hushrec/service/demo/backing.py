"""What the shop needs from the servers behind it, in any mode."""

from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple, Protocol

import msgspec

from hushrec.client.transport import Transport
from hushrec.data.catalog import Catalog
from hushrec.data.histories import Histories
from hushrec.site import api_keys
from hushrec.site.forms import TicketList, Users
from hushrec.store import ledger
from hushrec.store.database import Database, Transaction
from hushrec.store.home import Home

SHOP = "bookshop"
_SHOWN_BYTES, _SHOWN_ENTRIES = 11, 3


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


def newest_entries(tx: Transaction) -> Fact:
    entries = ledger.read(tx, max(ledger.size(tx) - _SHOWN_ENTRIES, 0), _SHOWN_ENTRIES)
    return Fact("The newest entries in its ledger", "\n".join(entries), raw=True)
