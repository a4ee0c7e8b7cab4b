"""What every mode that holds members works with: their records, the catalog and the clusters."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import sqlalchemy as sql

from hushrec.data.catalog import Catalog
from hushrec.errors import HushrecError
from hushrec.site import catalog, cohorts, members
from hushrec.site.member_record import Event
from hushrec.site.members import Access, Member, Members
from hushrec.store import facts
from hushrec.store.database import Database, Transaction, table_of
from hushrec.store.home import Home

CONTRIBUTORS = 20  # members who must bring something new before any of it shows
GENERATION, ADMITTED = "generation", "admitted"
THE_MEMBER, THE_OPERATOR = "the member", "the operator"  # no company's name has a space

_NUMBER = sql.BigInteger
clusters = table_of(
    "clusters", name=sql.LargeBinary, members=_NUMBER, earned=_NUMBER, left_over=_NUMBER
)


def inhabited(tx: Transaction) -> list[str]:
    names = tx.scalars(sql.select(clusters.c.name).where(clusters.c.members > 0))
    return sorted(name.decode() for name in names)


def admitted(tx: Transaction) -> int:
    """Models see the members' data as it stood when the ledger had this size."""
    return int(facts.get(tx, ADMITTED) or 0)


def take_out_of_models(tx: Transaction, member: Member, events: Sequence[Event]) -> None:
    """From this commit on, no model or cohort that may have seen these events answers."""
    seen = admitted(tx)
    if 0 < member.pooled <= seen and any(event.position <= seen for event in events):
        facts.put(tx, GENERATION, secrets.token_bytes(16))
    cohorts.take_out(tx, member, events)


class Products:
    """The catalog, read again only when it has changed."""

    def __init__(self) -> None:
        self._cached: tuple[bytes | None, Catalog] = b"not read yet", Catalog(())

    def current(self, tx: Transaction) -> Catalog:
        cached, version = self._cached, facts.get(tx, catalog.EDITION)
        if cached[0] != version:
            cached = self._cached = version, catalog.read(tx)
        return cached[1]


class Custody:
    def __init__(self, home: Home, database: Database) -> None:
        self.home, self.database = home, database
        self.members = Members(home.keys.lasting)
        self.products = Products()

    @property
    def oldest_kept(self) -> int:
        return int(time.time()) - self.home.settings.retention_days * 86_400

    def kept(self, member: Member) -> list[Event]:
        oldest = self.oldest_kept
        return [event for event in member.record.events if event.time >= oldest]

    def signed_in(self, token: str) -> bytes:
        with self.database.reading() as tx:
            return members.find(tx, token)

    def access_pool(self, tx: Transaction, who: str) -> Access | None:
        """Log a reading of every cluster, if any has members."""
        names = inhabited(tx)
        return self.members.access(tx, "pool", who, names) if names else None

    @contextmanager
    def using(
        self, id_: bytes, purpose: str, who: str = THE_MEMBER
    ) -> Iterator[tuple[Transaction, Member]]:
        """A transaction on one member's data. If the work is refused, the use is still logged."""
        refusal = None
        with self.database.writing() as tx:
            member = self.members.read(tx, purpose, who, id_)
            try:
                with tx.begin_nested():
                    yield tx, member
            except HushrecError as error:
                refusal = error
        if refusal:
            raise refusal
