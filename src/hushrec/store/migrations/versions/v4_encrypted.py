"""The encrypted mode's tables."""

from alembic import op
from sqlalchemy import Boolean

from hushrec.store.migrations.columns import BYTES, INTEGER, create

revision = "4"
down_revision = "3"


def upgrade() -> None:
    create("live_arrivals", account=BYTES, label=BYTES, own=BYTES, sealed=BYTES)
    create("live_profiles", id=BYTES, account=BYTES, label=BYTES, serial=INTEGER, half=BYTES)
    op.create_index("profiles_by_account", "live_profiles", ["account"])
    create(
        "live_sealed_answers",
        account=BYTES,
        round=INTEGER,
        serial=INTEGER,
        released=Boolean,
        answer=BYTES,
    )
    create("withdrawn_accounts", account=BYTES)
