"""Tastes that multiply the odds of a pair: G[i, j] ≈ chance[i, j]·exp(u[i]·u[j] + a[i] + a[j]).

Eigenvectors treat every item alike. This fit lets a pair count by how much it can show, so it
holds back on rare items, and it needs no extra directions for tastes that compound.
"""

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
_STEPS, _STRIDE, _MOMENTUM, _LONGEST_STEP = 20, 0.4, 0.7, 0.2
_LARGEST_LOG_ODDS = 4


def multiplied(
    gram: Matrix, chance: Matrix, precision: Matrix, start: Matrix, ridge: float
) -> Matrix:
    """The least-squares fit to `gram`, by gradient steps that are scaled to the curvature.

    `precision` is each entry's, and 0 on the diagonal. `start` has a column for each taste: an
    eigenvector of the surprise, times the root of its value.
    """
    evidence = (chance**2 * precision).sum(axis=1, keepdims=True) + np.float32(1e-9)
    reach = np.sqrt(evidence / np.sqrt(evidence.sum()))  # how far an item's odds move its pairs
    ridges = np.float32(ridge) * reach * reach.mean()
    tastes = start / (2 * np.sqrt(reach + 0.3 * reach.mean()))  # u
    levels, velocity = np.zeros_like(reach), np.zeros_like(tastes)  # a, and the last step in u
    for _ in range(_STEPS):
        fitted = _fitted(chance, tastes, levels)
        curvature = fitted * precision
        pull = (gram - fitted) * curvature
        curvature *= fitted
        stiffness = curvature.sum(axis=1, keepdims=True)
        levels += _STRIDE * pull.sum(axis=1, keepdims=True) / (stiffness + 5)
        step = pull @ tastes - ridges * tastes
        step /= curvature @ tastes**2 + ridges + 2 * np.sqrt(stiffness)
        velocity = _MOMENTUM * velocity + _STRIDE * step.clip(-_LONGEST_STEP, _LONGEST_STEP)
        tastes += velocity
    return _fitted(chance, tastes, levels)


def _fitted(chance: Matrix, tastes: Matrix, levels: Matrix) -> Matrix:
    ones = np.ones_like(levels)
    odds: Matrix = np.hstack([tastes, levels, ones]) @ np.hstack([tastes, ones, levels]).T
    np.exp(odds.clip(-8 * _LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS, out=odds), out=odds)
    odds *= chance
    return odds
