"""What a comparison finds. It names no user and no item."""

from typing import Literal

import msgspec

from hushrec.evaluation.intervals import Estimate

Timing = Literal["measured", "scaled up", "an answer", "an answer among fewer"]


class Traffic(msgspec.Struct, frozen=True):
    """Bytes in the bodies of one person's messages, to contribute once and get a first list."""

    sent: int
    received: int


class Row(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    mode: str
    model: str
    epsilon: float | None  # None without differential privacy
    delta: float | None
    epsilon_for: Literal["a year", "each answer"] | None
    ndcg: Estimate
    recall: Estimate
    short_ndcg: Estimate  # among the askers with short histories
    over_popular: Estimate  # the difference in nDCG, asker by asker
    over_exact: Estimate
    coverage: float  # the share of the catalog that the askers' lists hold between them
    seconds: float
    timing: Timing
    bytes: Traffic | None  # None for a baseline, which has no devices
    people: int  # whose histories it was fitted to
    draws: int  # of the noise
    who_sees: str


class Skipped(msgspec.Struct, frozen=True):
    mode: str
    reason: str


class Comparison(msgspec.Struct, frozen=True, kw_only=True, tag_field="file", tag="comparison 1"):
    split: str
    seed: int
    n: int
    people: int
    items: int
    scorable: int  # people who have held-out items
    askers: int  # of those, the same people in every row
    short_history: int  # the most items in one
    short_askers: int
    usual_history: int  # the length that bytes are counted for
    rows: list[Row]
    skipped: list[Skipped]
    notes: list[str]
    advice: list[str]

    def __getitem__(self, name: str) -> Row:
        return {row.name: row for row in self.rows}[name]

    def html(self) -> str:
        """One page that needs no other file."""
        from hushrec.comparing.page import as_html

        return as_html(self)
