"""The first schema. Once released, a migration never changes: add another."""

import sqlalchemy as sql
from alembic import op

revision = "1"
down_revision = None

_BYTES, _TEXT, _INTEGER = sql.LargeBinary, sql.Text, sql.BigInteger


def _create(table: str, keys: int = 1, /, **columns: type) -> None:
    """The first `keys` columns are the primary key."""
    op.create_table(
        table,
        *(
            sql.Column(name, kind, primary_key=place < keys, nullable=False, autoincrement=False)
            for place, (name, kind) in enumerate(columns.items())
        ),
    )


def upgrade() -> None:
    _create("facts", name=_TEXT, value=_BYTES)
    _create("ledger_entries", position=_INTEGER, entry=_TEXT)
    _create("ledger_hashes", 2, start=_INTEGER, stop=_INTEGER, hash=_BYTES)
    _create("api_keys", hash=_BYTES, name=_TEXT, scopes=_TEXT)
    _create("items", id=_BYTES, details=_BYTES, hidden=sql.Boolean, imported=sql.Boolean)
    _create("hidden_items", id=_BYTES)
    _create("spends", id=_TEXT, time=_INTEGER, sigma=sql.Double, delta=sql.Double)
    _create("site_rounds", number=_INTEGER, summary=_BYTES, notice=_BYTES)
    _create("releases", number=_INTEGER, time=_INTEGER, body=_BYTES)
    _create("node_rounds", number=_INTEGER, line=_BYTES)
    _create("live_entries", ticket=_BYTES, upload=_BYTES, content=_BYTES)
    _create("live_parts", ticket=_BYTES, upload=_BYTES, first=_BYTES, second=_BYTES)
    _create("live_answers", number=_INTEGER, answer=_BYTES)
