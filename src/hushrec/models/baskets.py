"""Bought together: what else is in the baskets that hold an item."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.models.floor import common_items, common_product
from hushrec.models.popular import fit_popular
from hushrec.models.sparse import compact, scaled, without_diagonal
from hushrec.models.weights import Weights

COMPANIONS = 100
_ALPHA, _BETA = 0.75, 0.5  # as in `neighbours`: a large basket says less, as does a popular item


def fit_baskets(baskets: csr_array, owners: NDArray[np.integer[Any]]) -> Weights:
    """A walk from an item to a basket to an item. Popularity is an item's number of buyers."""
    order = np.argsort(owners, kind="stable")
    members = np.unique(owners[order], return_inverse=True)[1]
    baskets = compact(baskets[order]).sign()
    popular = fit_popular(common_items(_bought(baskets, members)))
    baskets = compact(scaled(baskets, columns=np.sign(popular.popularity)))
    counts, sizes = (np.maximum(baskets.sum(axis=axis), 1) for axis in (0, 1))
    to_baskets = scaled(baskets.T.tocsr(), rows=counts**-_ALPHA)
    to_items = scaled(baskets, rows=sizes**-_ALPHA, columns=counts**-_BETA)
    pairs = common_product(to_baskets, to_items, COMPANIONS + 1, members)
    return replace(popular, people=without_diagonal(pairs))


def _bought(baskets: csr_array, members: NDArray[np.intp]) -> csr_array:
    """1 where a member has had an item in any basket."""
    entries = baskets.tocoo()
    return csr_array((entries.data, (members[entries.row], entries.col)), baskets.shape).sign()
