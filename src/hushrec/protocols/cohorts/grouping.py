"""The site's side of the tree: it sorts members into cohorts, and counts their items.

Only the leaves leave the site, so each member stands behind one published count for an item.
A parent's true counts, less its children's, would be the very counts that the floor holds back.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.blas import threads_for
from hushrec.models.scoring import Floats, Positions
from hushrec.models.sparse import compact, largest_in_rows, scaled

FLOOR = 3  # members behind a count
SMALLEST = 20  # members in a cohort
MOST_COHORTS, MOST_ITEMS = 512, 1000  # they bound what a device fetches; past them, cohorts grow
_FACTORS = 32
_FEWEST_OUT, _SHARE_OUT = 5, 0.1
FEWEST_MEMBERS = SMALLEST + _FEWEST_OUT


class Cohorts(NamedTuple):
    """The leaves, from left to right. This is all that is published."""

    sizes: NDArray[np.int32]
    counts: csr_array  # cohorts × items


def group(interest: csr_array, random: np.random.Generator) -> list[Positions]:
    """The rows of each cohort. `random` must be secret, and fresh whenever the data has changed.

    Some members sit each grouping out. Otherwise the same cohorts would form again, and the
    difference between two publications would be the history of whoever had come or gone.
    """
    present = random.permutation(np.flatnonzero(np.diff(interest.indptr)))
    present = present[max(_FEWEST_OUT, int(_SHARE_OUT * len(present))) :]
    if not (count := min(len(present) // SMALLEST, MOST_COHORTS)):
        return []
    with threads_for(_FACTORS):
        tastes = _tastes(interest[present].sign(), random)
        return [present[rows] for rows in _halved(tastes, np.arange(len(present)), count)]


def counted(interest: csr_array, groups: list[Positions]) -> Cohorts:
    """Members are counted, not their weights, so nobody reaches the floor alone."""
    sizes = np.array([len(rows) for rows in groups], np.int32)
    rows = np.concatenate([np.empty(0, np.intp), *groups])
    layout = np.ones(len(rows), np.float32), rows, np.append(0, np.cumsum(sizes))
    counts = csr_array(layout, shape=(len(groups), interest.shape[0])) @ interest.sign()
    return Cohorts(sizes, largest_in_rows(compact(counts.multiply(counts >= FLOOR)), MOST_ITEMS))


def _tastes(has: csr_array, random: np.random.Generator) -> Floats:
    """A unit vector for each member, from the leading factors (Halko et al. 2011, 4.4 and 5.1)."""
    damped = scaled(has, rows=has.sum(axis=1) ** -0.5, columns=(has.sum(axis=0) + 1) ** -0.25)
    basis = random.standard_normal((has.shape[1], _FACTORS + 16), np.float32)
    for _ in range(5):
        basis = np.linalg.qr(damped.T @ (damped @ basis))[0]
    factors, strengths, _ = np.linalg.svd(damped @ basis, full_matrices=False)
    tastes = factors[:, :_FACTORS] * np.sqrt(strengths[:_FACTORS])
    return np.asarray(tastes / (np.linalg.norm(tastes, axis=1, keepdims=True) + 1e-9), np.float32)


def _halved(tastes: Floats, rows: Positions, count: int) -> list[Positions]:
    """`count` groups of equal size: two-means from the principal axis, always cut in proportion."""
    if count == 1:
        return [rows]
    centred, left = tastes[rows] - tastes[rows].mean(axis=0), count // 2
    cut, axis = len(rows) * left // count, np.linalg.eigh(centred.T @ centred)[1][:, -1]
    for _ in range(6):
        order = np.argsort(centred @ axis)
        axis = centred[order[cut:]].mean(axis=0) - centred[order[:cut]].mean(axis=0)
    first, second = np.split(rows[order], [cut])
    return _halved(tastes, first, left) + _halved(tastes, second, count - left)
