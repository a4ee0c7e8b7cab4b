"""Which item each entry of a profile stands for, as the catalog changes.

An item keeps its column, even out of the catalog, until all are taken and a newcomer needs it. From
then on that column counts as zero in any older profile or answer. So nobody has to upload again.
"""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from hushrec.data.catalog import Catalog


class Columns(msgspec.Struct, frozen=True, tag_field="file", tag="columns 1"):
    edition: int = 0
    items: list[str] = []  # "" where an item has been merged into another
    since: list[int] = []  # the edition in which each column got its item

    def following(self, catalog: Catalog, most: int) -> "Columns":
        """Where items outnumber columns, the publicly popular ones get them, then the newest."""
        items, since = list(map(catalog.fold, self.items[:most])), self.since[:most]
        places = {id_: place for place, id_ in reversed(list(enumerate(items)))}
        ranked = sorted(
            catalog,
            key=lambda item: (-(item.popularity or 0), item.id not in places, -(item.added or 0)),
        )
        wanted = [item.id for item in ranked[:most]]
        items = [id_ if places[id_] == place else "" for place, id_ in enumerate(items)]  # merged
        spare = set(range(len(items))) - {places.get(id_) for id_ in wanted}
        free = [*range(len(items), most), *sorted(spare, key=lambda k: (items[k] in catalog, k))]
        for id_, place in zip((id_ for id_ in wanted if id_ not in places), free, strict=False):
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
