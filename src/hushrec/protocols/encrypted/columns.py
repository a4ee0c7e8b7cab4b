"""Which item each entry of a profile stands for, as the catalog changes.

An item keeps its column. One that leaves frees its column for a newcomer, and from then on that
column counts as zero in any older profile or answer. So nobody has to upload again.
"""

from collections.abc import Mapping, Sequence
from itertools import count

import msgspec
import numpy as np
from numpy.typing import NDArray

from hushrec.data.catalog import Catalog


class Columns(msgspec.Struct, frozen=True, tag_field="file", tag="columns 1"):
    edition: int = 0
    items: list[str] = []  # "" in a free column
    since: list[int] = []  # the edition in which each column got its item

    def following(self, catalog: Catalog, most: int) -> "Columns":
        """Where items outnumber columns, the publicly popular ones get them, then the newest."""
        held = {catalog.fold(id_) for id_ in self.items}
        ranked = sorted(
            catalog,
            key=lambda item: (-(item.popularity or 0), item.id not in held, -(item.added or 0)),
        )
        wanted = dict.fromkeys(item.id for item in ranked[:most])
        items, since = [], list(self.since)
        for id_ in map(catalog.fold, self.items):
            items.append(id_ if wanted.pop(id_, "") is None else "")
        free = (place for place in count() if place >= len(items) or not items[place])
        for id_, place in zip(wanted, free, strict=False):
            items[place : place + 1], since[place : place + 1] = [id_], [self.edition + 1]
        return self if items == self.items else Columns(self.edition + 1, items, since)

    def row(self, values: Mapping[str, float], catalog: Catalog) -> NDArray[np.float64]:
        """Where aliases meet in one item, the largest value stands."""
        places = {id_: place for place, id_ in enumerate(self.items) if id_}
        row = np.zeros(len(self.items))
        for id_, value in values.items():
            if (place := places.get(catalog.fold(id_))) is not None:
                row[place] = max(value, row[place])
        return row


def still_meant(since: Sequence[int] | NDArray[np.int64], edition: int) -> NDArray[np.bool_]:
    """The columns that stand for what they did in `edition`."""
    return np.asarray(since) <= edition
