"""The same list for everyone: the baseline, and what every other model falls back on."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.models.sparse import compact
from hushrec.models.weights import Weights


def fit_popular(interest: csr_array) -> Weights:
    """Order items by the interest that they have had."""
    return from_popularity(np.asarray(interest.sum(axis=0), np.float32))


def from_popularity(popularity: NDArray[np.float32]) -> Weights:
    """Weights that score nothing, and so leave the whole order to `popularity`."""
    size = len(popularity)
    return Weights(
        people=compact((size, size)),
        text=compact((size, size)),
        lean=np.zeros(size, np.float32),
        popularity=popularity,
    )
