"""Co-clustering by Gibbs sampling: members and items fall into classes, with a rate for each pair.

The sampler's classes are hard. To rank, a history belongs in part to the classes of several chains,
and each class has its own rate for every item.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from hushrec.models import file
from hushrec.models.floor import common_counts
from hushrec.models.scoring import Positions
from hushrec.models.sparse import compact, largest_in_rows, scaled
from hushrec.models.voters import VOTERS, VotingModel
from hushrec.progress import track

_CHAINS, _SWEEPS = 8, 20
_FEW_CLASSES, _MOST_CLASSES = 16, 64  # between these, the root of the number of members or items
_SMALLEST_CLASS = 10  # on average: in a smaller one, hardly an item would reach the floor
_ITEMS_PER_CLASS = 500  # a list takes time in proportion
_PRIOR = 0.5  # Jeffreys'


class ClusterModel(VotingModel):
    quorum, sharpness = 1, 8  # each of a class's rates has passed the floor already


def fit_clusters(interest: csr_array, seed: int = 0) -> file.Arrays:
    """The evidence: for each class of each chain, the share of its members that have each item."""
    has = interest[np.flatnonzero(np.diff(interest.indptr))].sign()
    if not has.nnz:
        return file.matrix_arrays(VOTERS, compact(has))
    known, rng = has[:, np.unique(has.indices)], np.random.default_rng(seed)
    chains = [_rates(has, _sample(known, rng)) for _ in track(range(_CHAINS), "Finding classes")]
    return file.matrix_arrays(VOTERS, compact(vstack(chains)))


def _sample(has: csr_array, rng: np.random.Generator) -> csr_array:
    """One chain's last draw of the members' classes, as members × classes."""
    members = _at_random(has.shape[0], has.shape[0] // _SMALLEST_CLASS, rng)
    items = _at_random(has.shape[1], has.shape[1], rng)
    by_item = has.T.tocsr()
    for _ in range(_SWEEPS):
        chosen = (has @ items).toarray()
        links, pairs = members.T @ chosen, np.outer(members.sum(axis=0), items.sum(axis=0))
        rates = rng.beta(links + _PRIOR, np.maximum(pairs - links, 0) + _PRIOR).clip(1e-9, 1 - 1e-9)
        members = _redrawn(members, chosen, items, rates.T, rng)
        items = _redrawn(items, (by_item @ members).toarray(), members, rates, rng)
    return members


def _redrawn(
    classes: csr_array,
    links: NDArray[np.float32],
    others: csr_array,
    rates: NDArray[np.float64],
    rng: np.random.Generator,
) -> csr_array:
    """New classes for one side, from each row's links to each class of the other side."""
    log_prior = np.log(rng.gamma(classes.sum(axis=0) + _PRIOR))
    log_unlinked = others.sum(axis=0) @ np.log1p(-rates)
    log_chances = links @ np.log(rates / (1 - rates)) + (log_unlinked + log_prior)
    chances = np.exp(log_chances - log_chances.max(axis=1, keepdims=True)).cumsum(axis=1)
    drawn = (chances < chances[:, -1:] * rng.random((len(chances), 1))).sum(axis=1)
    return _one_hot(drawn, classes.shape[1])


def _at_random(count: int, most: int, rng: np.random.Generator) -> csr_array:
    classes = max(min(max(math.isqrt(count), _FEW_CLASSES), most, _MOST_CLASSES), 1)
    return _one_hot(rng.integers(classes, size=count), classes)


def _one_hot(labels: Positions, classes: int) -> csr_array:
    ones, starts = np.ones(len(labels), np.float32), np.arange(len(labels) + 1)
    return csr_array((ones, labels, starts), shape=(len(labels), classes))


def _rates(has: csr_array, members: csr_array) -> csr_array:
    counts = largest_in_rows(common_counts(members.T @ has), _ITEMS_PER_CLASS)
    return scaled(counts, rows=1 / np.maximum(members.sum(axis=0), 1)).minimum(1)
