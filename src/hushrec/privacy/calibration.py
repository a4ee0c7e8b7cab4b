"""How much Gaussian noise an (ε, δ) needs: the analytic mechanism of Balle and Wang (2018)."""

import math


def _tail(deviations: float) -> float:
    """The chance that a standard normal exceeds `deviations`."""
    return math.erfc(deviations / math.sqrt(2)) / 2


def delta_for(epsilon: float, sigma: float) -> float:
    """The smallest δ that noise of SD `sigma` gives at sensitivity 1 (their theorem 8)."""
    shift, spread = 1 / (2 * sigma), epsilon * sigma
    return _tail(spread - shift) - math.exp(epsilon) * _tail(spread + shift)


def sigma_for(epsilon: float, delta: float) -> float:
    """The smallest SD that gives (ε, δ) at sensitivity 1.

    Bisection, unlike a root finder, always ends on the safe side.
    """
    low, high = 0.0, 1e6
    for _ in range(80):
        middle = (low + high) / 2
        low, high = (low, middle) if delta_for(epsilon, middle) <= delta else (middle, high)
    return high
