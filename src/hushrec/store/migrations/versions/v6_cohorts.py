"""The cohorts mode's tables."""

from hushrec.store.migrations.columns import BYTES, INTEGER, create

revision = "6"
down_revision = "5"


def upgrade() -> None:
    create("cohorts", number=INTEGER, cohort=BYTES)
    create("cohort_places", tag=BYTES, number=INTEGER)
    create("cohort_departures", tag=BYTES, position=INTEGER)
