"""Taking deleted secrets out of a database's files. The debt is stored, so no crash forgives it."""

import time

import sqlalchemy as sql

from hushrec.store import facts
from hushrec.store.database import Database, Transaction

_SETTLED = 5  # seconds: PostgreSQL keeps a deleted row for as long as an older query may see it


def owe(tx: Transaction, table: sql.Table) -> None:
    facts.put(tx, f"scrub {table.name}", b"%f" % time.time())


def scrub(database: Database, table: sql.Table, *, at_once: bool = False) -> None:
    """Call it `at_once` after the deletion, and then regularly: a long reader can defeat a try."""
    name = f"scrub {table.name}"
    with database.reading() as tx:
        owed = facts.get(tx, name)
    if not owed:
        return
    age = abs(time.time() - float(owed))
    if (at_once or age > _SETTLED) and database.scrub(table, age) and age > _SETTLED:
        with database.writing() as tx:
            if facts.get(tx, name) == owed:
                facts.put(tx, name, b"")
