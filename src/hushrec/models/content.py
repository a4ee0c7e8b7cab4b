"""Recommending from the catalog's text, which is public and so costs no privacy."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.data.catalog import Catalog
from hushrec.models.popular import from_popularity
from hushrec.models.sparse import compact, scaled
from hushrec.models.text import similarity
from hushrec.models.weights import Weights

_PLACE = 10  # an unknown item with very similar text competes with this place in a list
_VERY_ALIKE = 0.6**3  # two books of one series, whose titles share two words of five
_CHANCES = 2  # how many such places one history item gives away in all


def alike(catalog: Catalog, popularity: NDArray[np.float32]) -> csr_array:
    """Cosines cubed: one shared word says little, and nearly the same title says much."""
    return similarity(catalog, popularity).power(3)


def fit_content(catalog: Catalog, popularity: NDArray[np.float32]) -> Weights:
    """Weights from text alone."""
    everything = np.arange(len(catalog))
    text = _affinity(alike(catalog, popularity), popularity, everything)
    return replace(from_popularity(popularity), text=compact(text))


def blend(weights: Weights, catalog: Catalog, *, untested: float = 0.02) -> Weights:
    """Add text to a model, as far as it agrees with what the model learnt from people.

    `untested` is the strength of text in a model that learnt only popularity.
    """
    likeness = alike(catalog, weights.popularity)
    if not likeness.nnz:
        return weights
    popularity = weights.popularity
    if not weights.people.nnz:  # nothing to test the text against, so popularity keeps a say
        lean = np.full_like(weights.lean, 1 / max(float(popularity.sum()), 1e-9))
        common = np.flatnonzero(popularity > popularity.mean() / 4)  # no noisy count is ever 0
        return add_text(replace(weights, lean=lean), likeness, untested, common)
    known = np.flatnonzero(popularity)
    affinity = _affinity(likeness, popularity, known)
    slope = affinity.multiply(weights.people).sum() / affinity.power(2).sum()
    return add_text(weights, likeness, float(slope), known)


def add_text(
    weights: Weights, likeness: csr_array, strength: float, known: NDArray[np.intp]
) -> Weights:
    """Give `weights` its text, mostly for pairs that reach beyond the `known` items."""
    if not likeness.nnz:
        return weights
    is_known = np.zeros(len(weights.popularity), np.float32)
    is_known[known] = 1
    bar = _bar(weights)
    # However poor the text, it is all that an unknown item has to go by.
    least = 0.02 * float(np.median(bar[known])) if len(known) else 0.0
    text = _affinity(likeness, weights.popularity, known) * max(strength, least, 1e-6)
    text = text - 0.8 * scaled(text, is_known, is_known)
    chances = scaled((likeness.minimum(_VERY_ALIKE) / _VERY_ALIKE).power(2), is_known, 1 - is_known)
    chances = scaled(chances, rows=1.5 * bar / np.maximum(chances.sum(axis=1) / _CHANCES, 1))
    return replace(weights, text=compact(text.maximum(chances)))


def _affinity(
    likeness: csr_array, popularity: NDArray[np.float32], known: NDArray[np.intp]
) -> csr_array:
    """Among items that read alike, people move from the rarer to the more popular."""
    typical = float(popularity[known].mean()) if len(known) else 0.0
    appeal = popularity / max(typical, 1e-30) + 0.15
    return scaled(likeness, rows=appeal**-0.35, columns=appeal**0.5)


def _bar(weights: Weights) -> NDArray[np.float32]:
    """For each history item, about the score that it takes to be among its first few results."""
    people = weights.people
    bar = weights.lean * np.sort(weights.popularity)[-_PLACE:][0]
    for row in np.flatnonzero(np.diff(people.indptr)):
        strongest = np.sort(people.data[people.indptr[row] : people.indptr[row + 1]])[-_PLACE:]
        bar[row] += max(strongest[0], strongest[-1] / _PLACE, 0)
    return np.asarray(bar, np.float32)
