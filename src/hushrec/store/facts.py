"""Single values that a party remembers, by name."""

import msgspec
import sqlalchemy as sql

from hushrec.store.database import Transaction, metadata, put_rows

facts = sql.Table(
    "facts",
    metadata,
    sql.Column("name", sql.Text, primary_key=True),
    sql.Column("value", sql.LargeBinary, nullable=False),
)


def get(tx: Transaction, name: str) -> bytes | None:
    value: bytes | None = tx.scalar(sql.select(facts.c.value).where(facts.c.name == name))
    return value


def put(tx: Transaction, name: str, value: bytes) -> None:
    put_rows(tx, facts, [{"name": name, "value": value}])


def put_changed(tx: Transaction, name: str, value: object) -> bool:
    """Remember a value as JSON, and say whether it differs from the last."""
    encoded = msgspec.json.encode(value)
    if changed := get(tx, name) != encoded:
        put(tx, name, encoded)
    return changed
