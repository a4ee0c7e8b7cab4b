"""The privacy budget for a year, and the rule by which rounds spend it.

Gaussian releases compose exactly: their 1/σ² add up. So a round that takes a fraction f of the
budget carries noise σ/√f, and rounds whose fractions add up to 1 give the budget's (ε, δ).
"""

import math
from collections.abc import Iterable, Sequence
from typing import Annotated

import msgspec

from hushrec.errors import InputError, RefusedError
from hushrec.privacy.calibration import epsilon_for, sigma_for

YEAR = 365 * 24 * 3600
DEFAULT_EPSILON = 8.0
EPSILON_RANGE = (0.05, 50.0)  # beyond it there is no signal left, or no noise
SMALLEST_FRACTION = 0.001


class Spend(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What one release cost."""

    id: str  # the same release costs nothing a second time
    time: int
    sigma: Annotated[float, msgspec.Meta(gt=1e-3)]  # its noise, at sensitivity 1
    delta: Annotated[float, msgspec.Meta(ge=0)] = 0.0  # what naming private items cost besides


class Budget(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """(ε, δ) for each account in any 365 days."""

    epsilon: float
    delta: float

    def __post_init__(self) -> None:
        low, high = EPSILON_RANGE
        if not low <= self.epsilon <= high:
            raise InputError(
                f"epsilon is {self.epsilon:g}: choose one from {low:g} to {high:g}"
                " (smaller is more private)"
            )
        if not 1e-12 <= self.delta <= 1e-6:
            raise InputError(f"delta is {self.delta:g}: choose one from 1e-12 to 1e-6")

    @classmethod
    def for_people(cls, epsilon: float, people: int) -> "Budget":
        """δ is one in a million, or a tenth of 1/people where that is smaller."""
        return cls(float(epsilon), min(1e-6, 0.1 / max(people, 1)))

    def sigma(self, fraction: float = 1.0) -> float:
        """The noise, at sensitivity 1, for a round on this fraction of the budget."""
        return sigma_for(self.epsilon, self.delta) / math.sqrt(fraction)

    def used(self, spends: Iterable[Spend], now: float) -> float:
        """The fraction that the last 365 days have taken. Times ahead of the clock count too."""
        precision, delta = _composed([spend for spend in spends if spend.time > now - YEAR])
        if delta >= self.delta:
            return math.inf
        return precision * sigma_for(self.epsilon, self.delta - delta) ** 2

    def check(self, new: Sequence[Spend], spent: Sequence[Spend], now: float) -> None:
        if self.used([*spent, *new], now) > 1 + 1e-9:
            needed, left = self.used(new, now), max(0, 1 - self.used(spent, now))
            raise RefusedError(
                f"over budget: this needs {needed:.1%} of the year's ε={self.epsilon:g},"
                f" δ={self.delta:.2g} and {left:.1%} is left; spend a smaller --fraction, or wait"
                " until earlier releases are 365 days old"
            )

    def lifetime(self, spends: Sequence[Spend]) -> tuple[float, float]:
        """The (ε, δ) of all these releases together, however old."""
        precision, delta = _composed(spends)
        if not precision:
            return 0.0, 0.0
        total = max(self.delta, delta + self.delta / 2)
        return round(epsilon_for(precision**-0.5, total - delta), 6), total


def _composed(spends: Sequence[Spend]) -> tuple[float, float]:
    return math.fsum(spend.sigma**-2 for spend in spends), math.fsum(s.delta for s in spends)
