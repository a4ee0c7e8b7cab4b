"""The tokens mode's tables."""

from alembic import op
from sqlalchemy import Boolean

from hushrec.store.migrations.columns import BYTES, INTEGER, TEXT, create

revision = "5"
down_revision = "4"


def upgrade() -> None:
    create("token_items", position=INTEGER, id=BYTES, token=INTEGER, total=INTEGER, slots=BYTES)
    create("token_copies", vendor=TEXT, serial=INTEGER, readers=BYTES, signed=BYTES)
    create("token_holders", id=BYTES, person=BYTES, listed=Boolean, collection=BYTES)
    op.create_index("token_holders_by_person", "token_holders", ["person"])
