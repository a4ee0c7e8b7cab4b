"""Where a node's part lies in its share file. Parts that are stored already stay in their rows."""

import sqlalchemy as sql
from alembic import op

from hushrec.store.migrations.columns import INTEGER

revision = "7"
down_revision = "6"


def upgrade() -> None:
    op.add_column("live_parts", sql.Column("place", INTEGER))
