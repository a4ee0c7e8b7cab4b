"""The consent mode's tables."""

from alembic import op
from sqlalchemy import Boolean

from hushrec.store.migrations.columns import BYTES, INTEGER, TEXT, create

revision = "2"
down_revision = "1"


def upgrade() -> None:
    create(
        "members",
        id=BYTES,
        token=BYTES,
        consents=TEXT,
        joined=INTEGER,
        pooled=INTEGER,
        changed=INTEGER,
        record=BYTES,
    )
    op.create_index("members_by_token", "members", ["token"])
    create("member_keys", id=BYTES, wrapped=BYTES)
    create("uses", 2, subject=BYTES, position=INTEGER, who=BYTES)
    create("customers", pseudonym=BYTES, member=BYTES)
    op.create_index("customers_by_member", "customers", ["member"])
    create("companies", name=TEXT, terms=BYTES, day=INTEGER, paid_today=INTEGER, paid=INTEGER)
    create("clusters", name=BYTES, members=INTEGER, earned=INTEGER, left_over=INTEGER)
    create("deductions", 2, cluster=BYTES, position=INTEGER, each=INTEGER)
    create("used_tickets", id=BYTES, expires=INTEGER)
    create("coupons", hash=TEXT, spent=Boolean)
    create("claims", position=INTEGER, claim=BYTES, ruling=TEXT)
