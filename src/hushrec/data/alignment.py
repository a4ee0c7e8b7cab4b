"""Lining a caller's events up with a catalog, or with a round's items."""

import numpy as np
from scipy.sparse import csr_array

from hushrec.data.catalog import Catalog, check_catalog
from hushrec.data.events import Events
from hushrec.data.histories import Histories


def as_histories(source: object, catalog: Catalog | None) -> Histories:
    """From a caller's events and catalog, with aliases folded."""
    if catalog is not None:
        check_catalog(catalog)
    return as_events(source).histories(catalog)


def as_events(source: object) -> Events:
    """From `Events`, or from anything that `read_events` takes."""
    if isinstance(source, Events):
        return source
    from hushrec.data.read_events import read_events  # slow to import, and often not needed

    return read_events(source)


def over(histories: Histories, ids: list[str]) -> csr_array:
    """The users' interest, with one column for each of `ids` in that order, and no other."""
    return _aligned(histories.interest, histories.items, ids)


def ratings_over(histories: Histories, ids: list[str]) -> csr_array | None:
    """Their ratings likewise, if they have any."""
    ratings = histories.ratings
    return None if ratings is None else _aligned(ratings, histories.items, ids)


def _aligned(matrix: csr_array, items: list[str], ids: list[str]) -> csr_array:
    if ids == items:
        return matrix
    places = {id_: place for place, id_ in enumerate(ids)}
    columns = np.array([places.get(id_, -1) for id_ in items], np.int32)[matrix.indices]
    kept = np.flatnonzero(columns >= 0)
    starts = np.searchsorted(kept, matrix.indptr).astype(np.int32)
    return csr_array((matrix.data[kept], columns[kept], starts), (len(starts) - 1, len(ids)))
