"""Single values that a party remembers, by name."""

import msgspec
import sqlalchemy as sql

from hushrec.store.database import Transaction, put_rows, rows_by_key, table_of

facts = table_of("facts", name=sql.Text, value=sql.LargeBinary)


def get(tx: Transaction, name: str) -> bytes | None:
    return next((value for _, value in rows_by_key(tx, facts, [name])), None)


def put(tx: Transaction, name: str, value: bytes) -> None:
    put_rows(tx, facts, [{"name": name, "value": value}])


def put_changed(tx: Transaction, name: str, value: object) -> bool:
    """Remember a value as JSON, and say whether it differs from the last."""
    encoded = msgspec.json.encode(value)
    if changed := get(tx, name) != encoded:
        put(tx, name, encoded)
    return changed
