"""What the migrations are written with."""

import sqlalchemy as sql
from alembic import op

from hushrec.store.database import columns_of

BYTES, TEXT, INTEGER = sql.LargeBinary, sql.Text, sql.BigInteger


def create(table: str, keys: int = 1, /, **columns: type) -> None:
    op.create_table(table, *columns_of(keys, columns))
