"""RP3beta (Paudel et al. 2016): a walk from an item to a person to an item. For big catalogs."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from hushrec.models.popular import fit_popular
from hushrec.models.sparse import (
    compact,
    largest_in_rows,
    scaled,
    strongest_of_product,
    without_diagonal,
)
from hushrec.models.weights import Weights
from hushrec.progress import track

Product = Callable[[csr_array, csr_array, int], csr_array]  # as `strongest_of_product`

NEIGHBOURS = 200
# α flattens each step of the walk, and β holds popular items back.
_SETTINGS = [(1.0, 0.0), (1.0, 0.3), (1.0, 0.6), (0.5, 0.0), (0.5, 0.3), (0.5, 0.6)]
_JUDGES = 1_000  # people on whom the settings are tried
_LIST = 20


def fit_neighbours(interest: csr_array, product: Product = strongest_of_product) -> Weights:
    """Fit with the setting that best finds choices hidden from it."""
    if not interest.nnz:
        return fit_popular(interest)
    parts = _split(compact(interest))
    found = [_hits(product, *parts, *s) for s in track(_SETTINGS, "Choosing settings")]
    people = _walk(product, interest, np.ones(interest.shape[1]), *_SETTINGS[int(np.argmax(found))])
    return replace(fit_popular(interest), people=people)


def _walk(
    product: Product, interest: csr_array, starts: np.ndarray, alpha: float, beta: float
) -> csr_array:
    """The weights from each item where `starts` is 1."""
    counts = np.maximum(interest.sum(axis=0), 1)
    lengths = np.maximum(interest.sum(axis=1), 1)
    to_people = compact(scaled(interest.T.tocsr(), rows=starts * counts**-alpha))
    to_items = scaled(interest, rows=lengths**-alpha, columns=counts**-beta)
    return without_diagonal(product(to_people, to_items, NEIGHBOURS + 1))


def _split(interest: csr_array) -> tuple[csr_array, np.ndarray, csr_array]:
    """What is kept, some people, and the fifth of their choices that is hidden."""
    rng = np.random.default_rng(0)  # the same data always gives the same model
    is_judge = rng.permutation(interest.shape[0]) < _JUDGES
    hidden = scaled(interest, rows=is_judge.astype(np.float32))
    hidden.data *= rng.random(hidden.nnz) < 0.2
    judges = np.flatnonzero(is_judge)
    return compact(interest - hidden), judges, compact(hidden[judges])


def _hits(
    product: Product,
    kept: csr_array,
    judges: np.ndarray,
    hidden: csr_array,
    alpha: float,
    beta: float,
) -> float:
    """The share of each judge's hidden choices that makes their list, summed."""
    histories = kept[judges]
    weights = _walk(product, kept, np.sign(histories.sum(axis=0)), alpha, beta)
    scores = histories @ weights
    lists = largest_in_rows(compact(scores - scores.multiply(histories.sign())), _LIST)
    possible = np.clip(np.diff(hidden.indptr), 1, _LIST)
    return float((lists.sign().multiply(hidden.sign()).sum(axis=1) / possible).sum())
