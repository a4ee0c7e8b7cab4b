"""Lining a caller's events up with a catalog, or with a round's items."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from hushrec.data.catalog import Catalog
from hushrec.data.events import Events
from hushrec.data.histories import Histories
from hushrec.errors import InputError


def as_histories(source: object, catalog: Catalog | None) -> Histories:
    """From `Events`, or from anything that `read_events` takes, with aliases folded."""
    if not isinstance(catalog, Catalog | None):
        raise InputError("the catalog must be a Catalog: pass hushrec.read_catalog(...)")
    if isinstance(source, Events):
        return source.histories(catalog)
    from hushrec.data.read_events import read_events  # slow to import, and often not needed

    return read_events(source).histories(catalog)


def over(histories: Histories, ids: Sequence[str]) -> Histories:
    """The same users, with one column for each of `ids` in that order, and no other."""
    if ids == histories.items:
        return histories
    places = {id_: place for place, id_ in enumerate(ids)}
    targets = np.array([places.get(id_, -1) for id_ in histories.items], np.int32)

    def moved(matrix: csr_array) -> csr_array:
        columns = targets[matrix.indices]
        kept = np.flatnonzero(columns >= 0)
        starts = np.searchsorted(kept, matrix.indptr).astype(np.int32)
        return csr_array((matrix.data[kept], columns[kept], starts), (len(starts) - 1, len(ids)))

    return Histories(
        histories.users, list(ids), moved(histories.interest), moved(histories.declined)
    )
