"""From the sum of some vendors' editions to what each token says about each item.

An edition says which token stands for which id. So vendors add up their counts without sharing a
key, and none has to mint its tokens again when it joins or leaves.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, vstack

from hushrec.data.catalog import Catalog
from hushrec.models.scoring import Floats
from hushrec.models.sparse import compact, strongest_of_product, without_diagonal
from hushrec.protocols.tokens.edition import Edition
from hushrec.protocols.tokens.tokens import KEPT, SHOWN, Lookup, Rows, Tokens

# Chosen on validation splits of the three benchmark sets. docs/tokens.md gives the formula.
_CHANCE, _PRIOR, _TOKEN_POWER, _ITEM_POWER, _SHARPNESS = 0.5, 20, 0.8, 0.5, 1.75


class Index(NamedTuple):
    """`weights` has a row for each item of a catalog, then rows for tokens that are no item's."""

    weights: csr_array
    lookup: Lookup
    popularity: Floats


def weigh(editions: Sequence[Edition], catalog: Catalog) -> Index:
    """Where two editions give one token to different items, a device's is read as the first's."""
    size, find = len(catalog), catalog.positions.get
    places = [np.array([find(id_, -1) for id_ in each.ids], np.int32) for each in editions]
    lookup = _lookup(editions, places, size)
    height = max(size, lookup.rows.max(initial=0) + 1)
    counts, totals = compact((height, size)), np.zeros(height, np.float32)
    for edition, place in zip(editions, places, strict=True):
        counts = _plus(counts, _counts(edition, place, lookup, counts.shape))
        np.add.at(totals, place[place >= 0], edition.totals[place >= 0])
    # Nobody publishes how often a stranger's token was handed out, so its counts must tell.
    totals[size:] = counts[size:].sum(axis=1) / SHOWN
    index = Index(_weights(counts, totals), lookup, totals[:size].copy())
    return index if all(edition.keyed for edition in editions) else _unnamed(index)


def _weights(counts: csr_array, totals: Floats) -> csr_array:
    """In place, since the counts may fill much of the memory."""
    values, sizes = counts.data, np.diff(counts.indptr)
    by_token, by_item = counts.sum(axis=1), counts.sum(axis=0)
    values -= (
        np.repeat(_CHANCE * by_token / max(by_token.sum(), 1), sizes) * by_item[counts.indices]
    )
    values.clip(min=0, out=values)
    values *= np.repeat((totals + _PRIOR) ** -_TOKEN_POWER, sizes)
    values *= ((totals + _PRIOR) ** -_ITEM_POWER)[counts.indices]
    values **= _SHARPNESS
    # Halfway to giving every token an equal say.
    values *= np.repeat(np.maximum(counts.power(2).sum(axis=1), 1e-30) ** -0.25, sizes)
    return compact(counts)


def _lookup(editions: Sequence[Edition], places: list[Rows], size: int) -> Lookup:
    own = _joined([each.own[place >= 0] for each, place in zip(editions, places, strict=True)])
    rows = _joined([place[place >= 0] for place in places])
    counted = _joined([np.unique(each.tokens) for each in editions])
    strangers = np.setdiff1d(counted, own)
    return Lookup.of(_joined([own, strangers]), _joined([rows, size + np.arange(len(strangers))]))


def _counts(edition: Edition, place: Rows, lookup: Lookup, shape: tuple[int, int]) -> csr_array:
    """By token and item, with each pair of items counted both ways."""
    items = np.repeat(place, edition.sizes)
    sources = Lookup.of(edition.own[place >= 0], place[place >= 0]).find(edition.tokens)
    own = sources >= 0
    sources[~own] = lookup.find(edition.tokens[~own])

    def both_ways(chosen: NDArray[np.bool_]) -> tuple[csr_array, csr_array]:
        chosen = chosen & (items >= 0) & (sources != items)
        where = sources[chosen], items[chosen]
        there = csr_array((edition.counts[chosen].astype(np.float32), where), shape)
        back = there[: shape[1]].T.tocsr() if edition.keyed else compact(shape)
        back.resize(shape)
        return there, back

    # Its own items have both counted a pair, though either may since have lost the slot.
    return _plus(csr_array.maximum(*both_ways(own)), _plus(*both_ways(~own)))


def _unnamed(index: Index) -> Index:
    """A random token stands for no item. An item stands for the tokens that it hands out."""
    weights, (tokens, rows), popularity = index
    size = len(popularity)
    handed = weights.T.sign().tocsr() / KEPT
    own = diags_array(np.maximum(1 - handed.sum(axis=1), 0), shape=handed.shape)
    items = without_diagonal(strongest_of_product(compact(handed + own), weights, KEPT))
    return Index(compact(vstack([items, weights])), Lookup(tokens, rows + size), popularity)


def _plus(first: csr_array, second: csr_array) -> csr_array:
    """Without a copy, where one is empty."""
    return first + second if first.nnz and second.nnz else first if first.nnz else second


def _joined(arrays: list[NDArray[np.integer]]) -> Tokens:
    return np.concatenate([np.empty(0, np.uint32), *arrays]).astype(np.uint32)
