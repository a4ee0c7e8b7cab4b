"""Predicting a rating: one's own mean, plus how far like-minded members rate it above theirs."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.compiled import compiled
from hushrec.models.floor import FLOOR
from hushrec.models.scoring import Positions, Rows, rows_of
from hushrec.models.sparse import compact

Doubles = NDArray[np.float64]

NEIGHBOURS = 30
_SHRINKAGE = 100  # a correlation over n items in common counts n / (n + this)
_DAMPING = 0.1  # the weight of "no different from their mean", for when all neighbours are weak


def deviations_of(ratings: csr_array) -> csr_array:
    """Each rating, less its member's mean."""
    counts, deviations = np.diff(ratings.indptr), ratings.copy()
    deviations.data -= np.repeat(ratings.sum(axis=1) / np.maximum(counts, 1), counts)
    return deviations


class Raters:
    """A members × items matrix of ratings, indexed by item.

    With `onto`, a 0/1 matrix of items × anchors, members are compared on their mean by anchor.
    """

    def __init__(self, ratings: csr_array, onto: csr_array | None = None) -> None:
        deviations, self._onto = deviations_of(ratings), onto
        self._by_item, self._members = rows_of(deviations.T.tocsr()), ratings.shape[0]
        self._compared = self._by_item
        if onto is not None:
            means = (deviations @ onto).multiply((ratings.sign() @ onto).power(-1))
            self._compared = rows_of(compact(means.T))
        self._scale = -_highest(-ratings), _highest(ratings)

    def predict(self, rated: Positions, values: Doubles, wanted: Positions) -> Doubles:
        """NaN for a position of −1, and where too few like-minded members rated the item."""
        mean = values.sum() / max(len(values), 1)
        likeness = _correlations(
            self._compared, self._members, *self._profile(rated, values - mean)
        )
        offsets = _offsets(self._by_item, likeness, wanted, FLOOR)
        return np.asarray(np.clip(mean + offsets, *self._scale))

    def _profile(self, rated: Positions, deviations: Doubles) -> tuple[Positions, Doubles]:
        if self._onto is None:
            return rated, deviations
        onto = self._onto[rated]
        anchors = np.flatnonzero(counts := onto.sum(axis=0))
        return anchors, (deviations @ onto)[anchors] / counts[anchors]


def _highest(ratings: csr_array) -> float:
    """The top of the scale, as far as enough members use it: an outlier would give one away."""
    starts = ratings.indptr[:-1][np.diff(ratings.indptr) > 0]
    tops = np.sort(np.maximum.reduceat(ratings.data, starts))
    return float(tops[-FLOOR]) if len(tops) >= FLOOR else np.inf


@compiled
def _correlations(by_item: Rows, members: int, rated: Positions, deviations: Doubles) -> Doubles:
    """With each member, over the items that both have rated."""
    starts, raters, values = by_item
    products, own, theirs, shared = np.zeros((4, members))
    for k, item in enumerate(rated):
        for entry in range(starts[item], starts[item + 1]):
            member = raters[entry]
            products[member] += deviations[k] * values[entry]
            own[member] += deviations[k] ** 2
            theirs[member] += values[entry] ** 2
            shared[member] += 1
    return np.asarray(products / np.sqrt(own * theirs + 1e-12) * shared / (shared + _SHRINKAGE))


@compiled
def _offsets(by_item: Rows, likeness: Doubles, wanted: Positions, floor: int) -> Doubles:
    """Each item's mean deviation among its nearest raters, of whom the first `floor` are equal."""
    starts, raters, values = by_item
    offsets = np.full(len(wanted), np.nan)
    for k in np.flatnonzero(wanted >= 0):
        start, end = starts[wanted[k]], starts[wanted[k] + 1]
        alike = likeness[raters[start:end]]
        near = np.flatnonzero(alike > 0)
        near = near[np.argsort(-alike[near])[:NEIGHBOURS]]
        if len(near) >= floor:
            weights = np.minimum(alike[near], alike[near[floor - 1]])
            offsets[k] = (weights * values[start:end][near]).sum() / (weights.sum() + _DAMPING)
    return offsets
