"""The privacy budget for a year, and the rule by which rounds spend it.

Gaussian releases compose exactly: their 1/σ² add up. So a round that takes a fraction f of the
budget carries noise σ/√f, and rounds whose fractions add up to 1 give the budget's (ε, δ).
"""

import math
from collections.abc import Iterable

import msgspec

from hushrec.errors import InputError, RefusedError
from hushrec.privacy.calibration import sigma_for

YEAR = 365 * 24 * 3600
DEFAULT_EPSILON = 8.0
EPSILON_RANGE = (0.05, 50.0)  # beyond it there is no signal left, or no noise
SMALLEST_FRACTION = 0.001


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


def fraction_left(spent: Iterable[tuple[int, float]], now: int) -> float:
    """What remains after these (time, fraction) pairs. Times ahead of the clock count too."""
    return max(0.0, 1 - math.fsum(fraction for time, fraction in spent if time > now - YEAR))


def check_affordable(fraction: float, spent: Iterable[tuple[int, float]], now: int) -> None:
    left = fraction_left(spent, now)
    if fraction > left + 1e-9:
        raise RefusedError(
            f"over budget: this needs {fraction:.1%} of the year's privacy budget and {left:.1%}"
            " is left; spend less, or wait until earlier rounds are 365 days old"
        )
