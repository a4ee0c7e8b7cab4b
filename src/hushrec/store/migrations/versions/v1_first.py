"""The first schema. Once released, a migration never changes: add another."""

import sqlalchemy as sql

from hushrec.store.migrations.columns import BYTES, INTEGER, TEXT, create

revision = "1"
down_revision = None


def upgrade() -> None:
    create("facts", name=TEXT, value=BYTES)
    create("ledger_entries", position=INTEGER, entry=TEXT)
    create("ledger_hashes", 2, start=INTEGER, stop=INTEGER, hash=BYTES)
    create("api_keys", hash=BYTES, name=TEXT, scopes=TEXT)
    create("items", id=BYTES, details=BYTES, hidden=sql.Boolean, imported=sql.Boolean)
    create("hidden_items", id=BYTES, by_site=sql.Boolean)
    create("promoted_items", id=BYTES, pinned=sql.Boolean, boost=sql.Double)
    create("spends", id=TEXT, time=INTEGER, sigma=sql.Double, delta=sql.Double)
    create("site_rounds", number=INTEGER, summary=BYTES, notice=BYTES)
    create("releases", number=INTEGER, time=INTEGER, body=BYTES)
    create("node_rounds", number=INTEGER, line=BYTES)
    create("live_entries", ticket=BYTES, upload=BYTES, content=BYTES)
    create("live_parts", ticket=BYTES, upload=BYTES, first=BYTES, second=BYTES)
    create("live_answers", number=INTEGER, answer=BYTES)
