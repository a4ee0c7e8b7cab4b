"""The tokens mode's tables."""

revision = "5"
down_revision = "4"


def upgrade() -> None:
    pass
