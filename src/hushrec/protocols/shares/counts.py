"""Popularity under noise."""

import numpy as np
from numpy.typing import NDArray

_TAIL = 2.0  # the prior is a power law (Lomax) of this shape, as popularity nearly always is


def likely_counts(
    values: NDArray[np.float64], precision: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The posterior mean of each noisy value: above 0, and shrunk as far as it is uncertain.

    Among a great many rare items some always look popular by luck. Shrinking keeps those behind
    the items that were measured well.
    """
    seen = precision > 0
    if not seen.any():
        return np.ones(len(values))
    value, noise = values[seen, None], precision[seen, None] ** -0.5
    mean = max(value.mean(), float(np.linalg.norm(noise)) / len(value))
    edges = np.maximum(value - 4 * noise, 0) + noise * np.linspace(0, 8, 17)
    mass, centre = _prior(edges, mean * (_TAIL - 1))
    misfit = ((centre - value) / noise) ** 2 / 2
    odds = mass * np.exp(misfit.min(axis=1, keepdims=True) - misfit)
    counts = np.full(len(values), mean / 2)
    counts[seen] = (odds * centre).sum(axis=1) / odds.sum(axis=1)
    return counts


def _prior(
    edges: NDArray[np.float64], scale: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The prior's mass between each two edges, and the centre of that mass."""
    above = (1 + edges / scale) ** -_TAIL
    mass = np.maximum(-np.diff(above), 1e-200)
    moment = -np.diff(above * (edges + (edges + scale) / (_TAIL - 1)))
    return mass, np.clip(moment / mass, edges[:, :-1], edges[:, 1:])
