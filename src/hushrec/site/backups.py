"""People's encrypted histories. All have one size, and none is tied to an account."""

import hashlib

import sqlalchemy as sql

from hushrec.errors import NotFoundError, RefusedError
from hushrec.store.database import Transaction, delete_rows, put_rows, rows_by_key, table_of

BOX_BYTES = 1 << 16
MOST_BACKUPS = 10_000
KEPT_FOR_DAYS = 400

backups = table_of(
    "backups",
    name=sql.LargeBinary,  # a hash of the token, so that the database cannot be used to change one
    day=sql.BigInteger,
    box=sql.LargeBinary,
)


def save(tx: Transaction, token: bytes, box: bytes, today: int) -> None:
    """A full site refuses new backups, so that no stranger can push out someone else's."""
    delete(tx, token)
    if (tx.scalar(sql.select(sql.func.count()).select_from(backups)) or 0) >= MOST_BACKUPS:
        raise RefusedError("this site has no room for another backup; export to a file instead")
    put_rows(tx, backups, [{"name": _name(token), "day": today, "box": box}])


def load(tx: Transaction, token: bytes) -> bytes:
    for row in rows_by_key(tx, backups, [_name(token)]):
        return bytes(row.box)
    raise NotFoundError("there is no backup under this key; check the key")


def delete(tx: Transaction, token: bytes) -> None:
    delete_rows(tx, backups, [_name(token)])


def expire(tx: Transaction, today: int) -> None:
    tx.execute(backups.delete().where(backups.c.day < today - KEPT_FOR_DAYS))


def _name(token: bytes) -> bytes:
    return hashlib.sha256(token).digest()
