"""How alike items read: the cosine between TF-IDF vectors of their words and categories."""

import re
import unicodedata

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.data.catalog import Catalog, Item
from hushrec.models.sparse import (
    compact,
    largest_in_rows,
    scaled,
    strongest_of_product,
    without_diagonal,
)

NEIGHBOURS = 50
_TERMS_PER_ITEM = 32
_ITEMS_PER_TERM = 500  # with the line above, this makes the work linear in the catalog
# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words.
_UNSPACED = re.compile("([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]+)")


class _Separators(dict[int, int]):
    """Maps all but letters, marks and digits to a space. `\\w` would split words at their marks."""

    def __missing__(self, code: int) -> int:
        self[code] = code if unicodedata.category(chr(code))[0] in "LMN" else ord(" ")
        return self[code]


_SEPARATORS = _Separators()


def similarity(catalog: Catalog, popularity: NDArray[np.float32]) -> csr_array:
    """Each item's nearest neighbours. A term shared by very many items finds the popular ones."""
    if not any(item.title or item.text or item.categories for item in catalog):
        return compact((len(catalog), len(catalog)))
    vectors = _vectors(catalog)
    postings = vectors.T.tocsr()
    postings = largest_in_rows(postings, _ITEMS_PER_TERM, by=popularity[postings.indices])
    found = without_diagonal(strongest_of_product(vectors, postings, NEIGHBOURS + 1))
    # An item that no posting list kept has found its neighbours, and they now find it.
    return largest_in_rows(found.maximum(found.T).tocsr(), NEIGHBOURS)


def common_terms(items: Catalog, most: int = 64) -> NDArray[np.float32]:
    """Which of the commonest words and categories each item has, in rows of length 1 or 0."""
    held = (_vectors(items) > 0).astype(np.float32)
    holders = held.sum(axis=0)
    chosen = np.argsort(-holders, kind="stable")[: min(most, (holders > 2).sum())]
    rows = held[:, chosen].toarray()
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1))


def _terms(item: Item) -> set[str]:
    text = unicodedata.normalize("NFKC", f"{item.title} {item.text}").casefold()
    terms = {f"category {name.casefold()}" for name in item.categories}
    for place, run in enumerate(_UNSPACED.split(text.translate(_SEPARATORS))):
        if place % 2:  # pairs of characters stand in for words
            terms.update(run[start : start + 2] for start in range(max(len(run) - 1, 1)))
        else:
            terms.update(run.split())
    return terms


def _vectors(catalog: Catalog) -> csr_array:
    numbers: dict[str, int] = {}
    rows = [[numbers.setdefault(t, len(numbers)) for t in sorted(_terms(item))] for item in catalog]
    terms = np.array([term for row in rows for term in row], np.int32)
    starts = np.cumsum([0, *map(len, rows)])
    holders = np.bincount(terms)[terms]
    rarity = np.log((1 + len(rows)) / holders)
    vectors = csr_array((rarity, terms, starts), shape=(len(rows), len(numbers)))
    vectors = largest_in_rows(vectors, _TERMS_PER_ITEM, by=rarity * (holders > 1))
    return scaled(vectors, rows=np.maximum(vectors.power(2).sum(axis=1), 1e-9) ** -0.5)
