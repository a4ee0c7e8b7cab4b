"""RP3beta (Paudel et al. 2016): a walk from an item to a person to an item. For big catalogs."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from hushrec.models.popular import fit_popular
from hushrec.models.sparse import scaled, strongest_of_product, without_diagonal
from hushrec.models.weights import Weights


def fit_neighbours(interest: csr_array) -> Weights:
    popular = fit_popular(interest)
    counts = np.maximum(popular.popularity, 1)
    lengths = np.maximum(interest.sum(axis=1), 1)
    left = scaled(interest.T.tocsr(), rows=1 / counts)
    right = scaled(interest, rows=1 / lengths, columns=counts**-0.4)
    return replace(popular, people=without_diagonal(strongest_of_product(left, right, 200)))
