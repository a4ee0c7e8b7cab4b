"""The site's account of all that has been released about its people."""

from collections.abc import Sequence

import msgspec
import sqlalchemy as sql

from hushrec.privacy.budget import Budget, Spend
from hushrec.store.database import Transaction, put_rows, table_of

spends = table_of("spends", id=sql.Text, time=sql.BigInteger, sigma=sql.Double, delta=sql.Double)


def spent(tx: Transaction) -> list[Spend]:
    return [Spend(*row) for row in tx.execute(spends.select().order_by(spends.c.time, spends.c.id))]


def check(tx: Transaction, budget: Budget, wanted: Sequence[Spend], now: float) -> None:
    """What is in the account already costs nothing more."""
    if new := _unbooked(tx, wanted):
        budget.check(new, spent(tx), now)


def book(tx: Transaction, wanted: Sequence[Spend]) -> None:
    put_rows(tx, spends, [msgspec.structs.asdict(spend) for spend in _unbooked(tx, wanted)])


def _unbooked(tx: Transaction, wanted: Sequence[Spend]) -> list[Spend]:
    known = {spend.id for spend in spent(tx)}
    return list({spend.id: spend for spend in wanted if spend.id not in known}.values())
