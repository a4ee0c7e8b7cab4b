"""The statistics of an audit: shares with their intervals, and a lower bound on ε."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy import special

from hushrec.privacy.calibration import epsilon_for, sigma_for
from hushrec.tables.scores import outranks

Numbers = NDArray[np.float64]
Test = Literal[
    "difference", "took_part", "shaped_history", "extra_accounts", "server", "rare_items"
]

FALSE_ALARM = 1e-6  # how often chance alone may break a promise, or lift the bound over the true ε
_SHOWN = 0.025  # on each side of an interval
_MOSTLY = 0.75  # of the way from guessing to the whole history


class Figure(msgspec.Struct, frozen=True):
    """A share, with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.0%} ({100 * self.low:.0f}–{100 * self.high:.0f})"


class Finding(msgspec.Struct, frozen=True):
    test: Test
    how: str
    measured: Figure
    popularity: Figure  # the same measure, for a guess that goes by popularity alone
    trials: int
    limit: float | None  # the most that the mode's promise allows, if it makes one here
    within_promise: bool


class Trials(NamedTuple):
    """Each trial's share of successes, out of `each` tries that need not be independent."""

    shares: Numbers
    each: int = 1
    at_most: float = math.inf  # independent tries, where the trials depend on each other too

    def figure(self, tail: float = _SHOWN) -> Figure:
        """Wilson's interval, on as many independent tries as the trials' spread suggests."""
        count, mean = len(self.shares), float(self.shares.mean())
        spread = float(self.shares.var(ddof=1)) if count > 1 else math.inf
        worth = mean * (1 - mean) / spread if spread > 1e-12 else self.each
        pull = special.ndtri(tail) ** 2 / min(count * min(max(worth, 1), self.each), self.at_most)
        middle, reach = mean + pull / 2, math.sqrt(pull * mean * (1 - mean) + pull**2 / 4)
        ends = ((middle + sign * reach) / (1 + pull) for sign in (-1, 1))
        return Figure(*(round(float(share), 4) + 0.0 for share in (mean, *ends)))


class Outcome(NamedTuple):
    measured: Trials
    popularity: Trials

    def finding(self, test: Test, how: str, limit: float | None = None) -> Finding:
        within = limit is None or self.measured.figure(FALSE_ALARM).low <= limit
        figures = self.measured.figure(), self.popularity.figure()
        return Finding(test, how, *figures, len(self.measured.shares), limit, within)

    def like_guessing(self, test: Test, how: str) -> Finding:
        """For a promise that nothing is learnt."""
        return self.finding(test, how, self.popularity.figure().high)

    def short_of_all(self, test: Test, how: str) -> Finding:
        """For a promise only that a history is not given away whole."""
        guessed = self.popularity.figure().value
        return self.finding(test, how, round(guessed + _MOSTLY * (1 - guessed), 4))


def strongest(outcomes: Iterable[Outcome]) -> Outcome:
    """Of several parties, the one that learns the most."""
    return max(outcomes, key=lambda outcome: outcome.measured.shares.mean())


def best_auc(epsilon: float, delta: float) -> float:
    """The most that any test gets against Gaussian noise for (ε, δ)."""
    return round(float(special.ndtr(1 / (sigma_for(epsilon, delta) * math.sqrt(2)))), 4)


class Scores(NamedTuple):
    """A score for each planted person, which is higher by some gap if they took part."""

    values: Numbers
    present: NDArray[np.bool_]
    variance: float  # of one score's noise, as measured
    freedom: float  # how many independent scores that measure is worth
    gap_variance: float  # of the gap between the two groups' means, in variances of one score

    @classmethod
    def independent(cls, values: Numbers, present: NDArray[np.bool_]) -> "Scores":
        groups, freedom = (values[present], values[~present]), len(values) - 2
        variance = sum(group.var() * len(group) for group in groups) / freedom
        return cls(values, present, variance, freedom, sum(1 / len(group) for group in groups))

    def outcome(self, popularity: Numbers) -> Outcome:
        """`popularity` has the score that each person gets without a look at the mode."""
        ranks = (outranks(s[self.present], s[~self.present]) for s in (self.values, popularity))
        return Outcome(*(Trials(each, at_most=self.freedom) for each in ranks))

    def epsilon(self, delta: float, false_alarm: float = FALSE_ALARM) -> float:
        """Fit two Gaussians, and take the least gap and the most spread that they could have.

        A gap of μ SDs is what Gaussian noise of 1/μ leaves at sensitivity 1, and so gives ε.
        """
        gap = self.values[self.present].mean() - self.values[~self.present].mean()
        luckiest = special.chdtri(self.freedom, 1 - false_alarm / 2) / self.freedom
        spread = math.sqrt(self.variance / luckiest)
        doubt = -special.ndtri(false_alarm / 2) * math.sqrt(self.gap_variance)
        least = float(gap / max(spread, 1e-9) - doubt)
        return math.floor(100 * epsilon_for(1 / least, delta)) / 100 if least > 0 else 0.0


def tightest(views: Sequence[Scores], delta: float) -> tuple[float, Scores]:
    """The highest bound among several parties' views, which share the chance of a false alarm."""
    bounds = [view.epsilon(delta, FALSE_ALARM / len(views)) for view in views]
    return max(bounds), views[int(np.argmax(bounds))]
