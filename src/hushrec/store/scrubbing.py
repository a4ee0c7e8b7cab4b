"""Taking deleted secrets out of a database's files. The debt is stored, so no crash forgives it."""

import time

import sqlalchemy as sql

from hushrec.store import facts
from hushrec.store.database import Database, Transaction

_SETTLED = 5  # seconds: PostgreSQL keeps a deleted row for as long as an older query may see it


def owe(tx: Transaction, table: sql.Table) -> None:
    """The debt holds the times of its first and last deletion, so later ones cannot put it off."""
    name, now = f"scrub {table.name}", b"%f" % time.time()
    facts.put(tx, name, (facts.get(tx, name) or now).split()[0] + b" " + now)


def scrub(database: Database, table: sql.Table, *, at_once: bool = False) -> None:
    """Call it `at_once` after the deletion, and then regularly: a long reader can defeat a try."""
    name, now = f"scrub {table.name}", time.time()
    with database.reading() as tx:
        owed = facts.get(tx, name)
    if not owed:
        return
    ages = [abs(now - float(moment)) for moment in owed.split()]
    due = ages[0] > _SETTLED
    if (at_once or due) and database.scrub(table, ages[-1]) and due:
        with database.writing() as tx:
            settled = ages[-1] > _SETTLED and facts.get(tx, name) == owed
            facts.put(tx, name, b"" if settled else b"%f" % time.time())
