"""The item collections in the database. A snapshot rewrites the changed rows, in one transaction.

Neither an older version nor the order of rows may tell which items changed together.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import sqlalchemy as sql

from hushrec.errors import InputError
from hushrec.protocols.tokens.collections import Collections
from hushrec.store import facts
from hushrec.store.database import Transaction, table_of

_BYTES, _NUMBER = sql.LargeBinary, sql.BigInteger
_AT_ONCE = 2000  # rows

token_items = table_of(
    "token_items", position=_NUMBER, id=_BYTES, token=_NUMBER, total=_NUMBER, slots=_BYTES
)
_update = token_items.update().where(token_items.c.position == sql.bindparam("row"))


def load(tx: Transaction, key: bytes, minting: str) -> Collections:
    if (before := (facts.get(tx, "minting") or minting.encode()).decode()) != minting:
        raise InputError(f'the counts were made with minting = "{before}"; set it back')
    collections, column = Collections(key, keyed=minting == "keyed"), token_items.c
    ids, tokens = [], []
    for id_, token in _in_order(tx, column.id, column.token):
        ids.append(id_.decode())
        tokens.append(token)
    collections.add(ids, tokens)
    counts = collections.counts
    for row, (total, slots) in enumerate(_in_order(tx, column.total, column.slots)):
        if slots:
            counts.totals[row], counts.slots[row] = total, np.frombuffer(slots, "<u4")
    return collections


def save(tx: Transaction, collections: Collections, stored: int) -> None:
    """The first `stored` rows are kept, and updated. Clear `changed` once this is committed."""
    own, slots, totals, changed, _ = collections.counts
    facts.put(tx, "minting", b"keyed" if collections.keyed else b"random")
    tx.execute(token_items.delete().where(token_items.c.position >= stored))

    def counts(row: int) -> dict[str, object]:
        used = totals[row] or slots[row].any()
        return {"total": int(totals[row]), "slots": slots[row].astype("<u4").tobytes() * bool(used)}

    new = (
        {"position": row, "id": id_.encode(), "token": int(own[row]), **counts(row)}
        for id_, row in islice(collections.rows.items(), stored, None)
    )
    altered = ({"row": row, **counts(row)} for row in np.flatnonzero(changed[:stored]).tolist())
    for statement, rows in (token_items.insert(), new), (_update, altered):
        while some := list(islice(rows, _AT_ONCE)):
            tx.execute(statement, some)


def _in_order(tx: Transaction, *columns: sql.ColumnElement[Any]) -> Iterator[Any]:
    wanted = sql.select(*columns).order_by(token_items.c.position)
    return iter(tx.execute(wanted.execution_options(yield_per=_AT_ONCE)))
