"""What an audit returns."""

from typing import NamedTuple

import msgspec

from hushrec.evaluation.audit_figures import Finding


class Bound(NamedTuple):
    """A lower bound on ε, beside the (ε, δ) that the mode states."""

    lowest: float
    epsilon: float
    delta: float
    observations: int


class Results(NamedTuple):
    findings: list[Finding]
    bound: Bound | None = None


class Sample(msgspec.Struct, frozen=True):
    people: int
    of_people: int
    items: int  # the most popular
    of_items: int
    planted_length: int  # how many items of a planted history there are to recover


class Audit(msgspec.Struct, frozen=True, tag_field="report", tag="audit 1"):
    """It holds no id of a user or an item. A mode without noise has no ε, and no bound on it."""

    mode: str
    promise: str
    within_promise: bool
    sample: Sample
    findings: list[Finding]
    epsilon_lower_bound: float | None = None
    epsilon: float | None = None
    delta: float | None = None
    observations: int | None = None
    confidence: float | None = None  # of the bound
