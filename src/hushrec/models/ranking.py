"""The one ranking function, for every model and mode: it filters first and cuts last."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hushrec.data.catalog import Catalog
from hushrec.models.query import Query
from hushrec.models.scoring import Floats, Positions, best

LARGEST_FACTOR = 1e12  # a weight or boost far beyond this would overflow a score


class Shelf:
    """A catalog, indexed for filtering."""

    def __init__(self, catalog: Catalog, popularity: Floats) -> None:
        self.catalog, self.popularity = catalog, popularity
        self.visible = np.array([not item.hidden for item in catalog], bool)

    def find(self, ids: Iterable[str]) -> Positions:
        """The positions of the ids that the catalog knows, in order and once each."""
        ids, position = list(ids), self.catalog.positions.get
        if None in (found := dict.fromkeys(map(position, ids))):  # unknown, or a number for an id
            found = dict.fromkeys(map(position, map(str, ids)))
            found.pop(None, None)
        return np.fromiter(found, np.intp, len(found))

    def find_weighted(self, weights: Mapping[str, float]) -> dict[int, float]:
        """By position. Where aliases meet in one item, the largest weight stands."""
        found: dict[int, float] = {}
        for id_, weight in weights.items():
            if (position := self.catalog.positions.get(str(id_))) is not None:
                found[position] = max(weight, found.get(position, weight))
        return found

    def allowed(self, query: Query, seen: Positions) -> NDArray[np.bool_]:
        allowed = self.visible.copy()
        if not query.include_seen:
            allowed[seen] = False
        if len(query.exclude):
            allowed[self.find(query.exclude)] = False
        for field, names in ("category", query.categories), ("vendor", query.vendors):
            if len(names):
                allowed &= self._any_of(self._members.get((field, n.casefold()), []) for n in names)
        if query.candidates is not None:
            allowed &= self._any_of([self.find(query.candidates)])
        return allowed

    def _any_of(self, groups: Iterable[list[int] | Positions]) -> NDArray[np.bool_]:
        mask = np.zeros(len(self.visible), bool)
        for group in groups:
            mask[group] = True
        return mask

    @cached_property
    def _members(self) -> dict[tuple[str, str], Positions]:
        members = defaultdict(list)
        for position, item in enumerate(self.catalog):
            members["vendor", item.vendor.casefold()].append(position)
            for category in item.categories:
                members["category", category.casefold()].append(position)
        return {group: np.array(positions) for group, positions in members.items()}


def rank(
    shelf: Shelf, scores: Floats, allowed: NDArray[np.bool_], query: Query
) -> tuple[Positions, Floats]:
    """One page of allowed items, and their scores.

    Equal scores go by popularity, so popular items fill up a list that the model cannot.
    """
    ties, end = shelf.popularity, min(int(query.offset + query.n), len(scores))
    if query.boosts:
        scores, ties = scores.copy(), ties.copy()
        for position, boost in shelf.find_weighted(query.boosts).items():
            factor = min(max(boost, 1 / LARGEST_FACTOR), LARGEST_FACTOR)
            scores[position] *= factor if scores[position] > 0 else 1 / factor
            ties[position] *= factor
    chosen = best(scores, ties, allowed, end)
    if len(query.pins):
        pinned = shelf.find(query.pins)
        pinned = pinned[allowed[pinned]]
        chosen = np.concatenate([pinned, chosen[~np.isin(chosen, pinned)]])
    chosen = chosen[query.offset : end]
    return chosen, scores[chosen]
