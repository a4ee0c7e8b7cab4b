"""Lining a caller's events up with a catalog, or with a round's items."""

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


def over(histories: Histories, ids: list[str]) -> csr_array:
    """The users' interest, with one column for each of `ids` in that order, and no other."""
    interest = histories.interest
    if ids == histories.items:
        return interest
    places = {id_: place for place, id_ in enumerate(ids)}
    columns = np.array([places.get(id_, -1) for id_ in histories.items], np.int32)[interest.indices]
    kept = np.flatnonzero(columns >= 0)
    starts = np.searchsorted(kept, interest.indptr).astype(np.int32)
    return csr_array((interest.data[kept], columns[kept], starts), (len(starts) - 1, len(ids)))
