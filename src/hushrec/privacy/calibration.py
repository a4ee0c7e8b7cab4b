"""How much Gaussian noise an (ε, δ) needs: the analytic mechanism of Balle and Wang (2018)."""

import math
from collections.abc import Callable


def _tail(deviations: float) -> float:
    """The chance that a standard normal exceeds `deviations`."""
    return math.erfc(deviations / math.sqrt(2)) / 2


def delta_for(epsilon: float, sigma: float) -> float:
    """The smallest δ that noise of SD `sigma` gives at sensitivity 1 (their theorem 8)."""
    shift, spread = 1 / (2 * sigma), epsilon * sigma
    return _tail(spread - shift) - math.exp(epsilon) * _tail(spread + shift)


def sigma_for(epsilon: float, delta: float) -> float:
    """The smallest SD that gives (ε, δ) at sensitivity 1."""
    return _smallest(lambda sigma: delta_for(epsilon, sigma) <= delta, 1e6)


def epsilon_for(sigma: float, delta: float) -> float:
    """The smallest ε that noise of this SD gives with δ, up to 700, past which e^ε overflows."""
    return _smallest(lambda epsilon: delta_for(epsilon, sigma) <= delta, 700)


def rho_for(epsilon: float, delta: float) -> float:
    """The most zero-concentrated privacy loss ρ that stays within (ε, δ).

    A discrete Gaussian of scale σ at sensitivity Δ costs exactly ρ = Δ²/2σ², and ρ adds up.
    """
    return 1 / _smallest(lambda inverse: epsilon_of_rho(1 / inverse, delta) <= epsilon, 1e9)


def epsilon_of_rho(rho: float, delta: float) -> float:
    """Canonne, Kamath and Steinke (2020), corollary 13. Every order α gives a valid bound."""

    def bound(order: float) -> float:
        cost = math.log(1 / delta) - math.log(order)
        return order * rho + cost / (order - 1) + math.log1p(-1 / order)

    def rising(excess: float) -> bool:
        return rho * excess**2 >= math.log(1 / delta) - math.log1p(excess)

    return max(0.0, bound(1 + _smallest(rising, 1e9)))


def _smallest(suffices: Callable[[float], bool], high: float) -> float:
    """Bisection, unlike a root finder, always ends on the safe side."""
    low = 0.0
    for _ in range(80):
        middle = (low + high) / 2
        low, high = (low, middle) if suffices(middle) else (middle, high)
    return high
