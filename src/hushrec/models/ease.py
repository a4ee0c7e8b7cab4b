"""EASE (Steck 2019): each item is regressed on all the others, in closed form."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.models.floor import common_pairs
from hushrec.models.popular import fit_popular
from hushrec.models.sparse import spread, strongest
from hushrec.models.weights import Weights

LARGEST_CATALOG = 8_000  # items with events: the fit takes their square in memory, cube in time
_BAND = 64  # rows that are mirrored at a time, to stay in the processor's cache
_FLOORED_RIDGE = 2  # times the usual: weights then lean less on those that the floor removes


def fit_ease(interest: csr_array) -> Weights:
    """Fit to histories in the clear, with a ridge that follows from the data's shape."""
    return _fit(interest, lambda chosen: regress(_gram(chosen)))


def fit_common_ease(interest: csr_array) -> Weights:
    """The same under the floor: a pair that too few members have gets no weight.

    Rare pairs stay in the Gram matrix, which without them is indefinite and ranks far worse.
    """
    return _fit(interest, _regress_common)


def _fit(interest: csr_array, solve: Callable[[csr_array], NDArray[np.float32]]) -> Weights:
    popular = fit_popular(interest)
    known = np.flatnonzero(popular.popularity)
    if len(known) < 2:
        return popular
    weights = solve(interest[:, known].astype(np.float32))
    return replace(popular, people=spread(strongest(weights), known, interest.shape[1]))


def _gram(chosen: csr_array, ridge: float = 1) -> NDArray[np.float32]:
    gram: NDArray[np.float32] = (chosen.T @ chosen).toarray()
    counts = gram.diagonal().copy()
    people = np.count_nonzero(np.diff(chosen.indptr))
    np.fill_diagonal(gram, counts + ridge * 2 * counts.sum() / people + ridge * 0.75 * counts)
    return gram


def _regress_common(chosen: csr_array) -> NDArray[np.float32]:
    common = common_pairs(chosen)
    weights = regress(_gram(chosen, _FLOORED_RIDGE))
    weights *= common
    return weights


def regress(gram: NDArray[np.float32]) -> NDArray[np.float32]:
    """B[i, j], the weight of i in predicting j. `gram` includes its ridge, and is overwritten."""
    weights = _inverse(gram)
    weights /= -weights.diagonal()
    np.fill_diagonal(weights, 0)
    return weights


def _inverse(gram: NDArray[np.float32]) -> NDArray[np.float32]:
    """LAPACK's own routines work in place, and take two thirds of the time of scipy's `inv`."""
    from scipy.linalg.lapack import spotrf, spotri  # slow to import, and not every fit needs it

    columns = gram if gram.flags.f_contiguous else gram.T
    factor, failed = spotrf(columns, overwrite_a=True)  # with zeros below the diagonal
    if failed:
        raise np.linalg.LinAlgError("the Gram matrix is not positive definite")
    inverse: NDArray[np.float32] = spotri(factor, overwrite_c=True)[0].T
    for start in range(0, len(inverse), _BAND):  # it has filled only the lower triangle
        band = slice(start, start + _BAND)
        inverse[band, start:] += np.tril(inverse[start:, band], -1).T
    return inverse
