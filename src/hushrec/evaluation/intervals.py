"""Means with 95% confidence intervals."""

import math

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit


class Estimate(msgspec.Struct, frozen=True):
    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, scores: NDArray[np.float64], *, least: float = 0) -> "Estimate":
        """From a row for each draw of the noise and a column for each person, all `least` to 1.

        People and draws are separate sources of doubt. A single draw says nothing of the second.
        """
        mean, (draws, people) = float(scores.mean()), scores.shape
        if people < 2:
            return cls(mean, least, 1)
        margin = math.hypot(
            _margin(scores.mean(axis=0)), _margin(scores.mean(axis=1)) if draws > 1 else 0
        )
        return cls(mean, max(mean - margin, least), min(mean + margin, 1))

    @property
    def margin(self) -> float:
        return max(self.high - self.mean, self.mean - self.low)


def difference(first: NDArray[np.float64], second: NDArray[np.float64]) -> Estimate:
    """Person by person, which is far surer than setting two intervals side by side."""
    return Estimate.of(first - second, least=-1)


def _margin(values: NDArray[np.float64]) -> float:
    """Student's, for their mean."""
    return float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values)))
