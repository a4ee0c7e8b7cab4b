"""The cohorts mode's tables."""

revision = "6"
down_revision = "5"


def upgrade() -> None:
    pass
