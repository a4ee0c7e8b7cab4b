"""Single values that a party remembers, by name."""

import msgspec
import sqlalchemy as sql

from hushrec.store.database import Transaction, put_rows, table_of

facts = table_of("facts", name=sql.Text, value=sql.LargeBinary)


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
