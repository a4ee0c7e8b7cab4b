"""How alike items read: the cosine between TF-IDF vectors of their words and categories."""

import re

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.data.catalog import Catalog, Item
from hushrec.models.sparse import compact, scaled, strongest_of_product, without_diagonal

NEIGHBOURS = 50


def similarity(catalog: Catalog, popularity: NDArray[np.float32]) -> csr_array:
    vectors = _vectors(catalog)
    return without_diagonal(strongest_of_product(vectors, vectors.T.tocsr(), NEIGHBOURS + 1))


def _terms(item: Item) -> set[str]:
    return {*re.findall(r"\w+", f"{item.title} {item.text}".casefold()), *item.categories}


def _vectors(catalog: Catalog) -> csr_array:
    numbers: dict[str, int] = {}
    rows = [[numbers.setdefault(t, len(numbers)) for t in sorted(_terms(item))] for item in catalog]
    terms = np.array([t for row in rows for t in row], np.int32)
    starts = np.cumsum([0, *map(len, rows)])
    rarity = np.log((1 + len(rows)) / np.bincount(terms))
    vectors = csr_array((rarity[terms], terms, starts), shape=(len(rows), len(numbers)))
    return compact(scaled(vectors, rows=np.maximum(vectors.power(2).sum(axis=1), 1e-9) ** -0.5))
