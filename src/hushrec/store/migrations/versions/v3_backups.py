"""People's encrypted backups."""

from hushrec.store.migrations.columns import BYTES, INTEGER, create

revision = "3"
down_revision = "2"


def upgrade() -> None:
    create("backups", name=BYTES, day=INTEGER, box=BYTES)
