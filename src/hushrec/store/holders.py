"""The collections that a vendor in the tokens mode holds for people, and their erasure."""

from pathlib import Path

import sqlalchemy as sql

from hushrec.store import journal, scrubbing
from hushrec.store.database import Transaction, table_of

holders = table_of(
    "token_holders",
    id=sql.LargeBinary,  # random, so that the list of erasures names nobody
    person=sql.LargeBinary,  # the pseudonym in their tickets
    listed=sql.Boolean,  # whether others may find them
    collection=sql.LargeBinary,  # encrypted
)
sql.Index("token_holders_by_person", holders.c.person)


def replay(tx: Transaction, erasures: Path) -> None:
    """Act on the erasures and withdrawals that the database has not seen, after a restore too."""
    if not journal.is_behind(tx, erasures):
        return
    for action, id_, *_ in journal.take_new(tx, erasures):
        theirs = holders.c.id == bytes.fromhex(id_)
        if action == "erase":
            tx.execute(holders.delete().where(theirs))
            scrubbing.owe(tx, holders)
        else:
            tx.execute(holders.update().where(theirs).values(listed=False))
