"""Recommending from the catalog's text, which is public and so costs no privacy."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hushrec.data.catalog import Catalog
from hushrec.models.popular import from_popularity
from hushrec.models.sparse import compact, scaled
from hushrec.models.text import similarity
from hushrec.models.weights import Weights


def fit_content(catalog: Catalog, popularity: NDArray[np.float32]) -> Weights:
    """Weights from text alone."""
    return blend(from_popularity(popularity), catalog, 1.0)


def blend(weights: Weights, catalog: Catalog, strength: float = 0.02) -> Weights:
    """Add text to a fitted model."""
    appeal = weights.popularity + weights.popularity.mean() + 1e-9
    alike = similarity(catalog, weights.popularity).power(3)
    return replace(weights, text=compact(scaled(alike, columns=strength * appeal / appeal.mean())))
