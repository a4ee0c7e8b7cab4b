"""Members' events, in the forms that the models are fitted to. They carry no member's id."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.data.catalog import Catalog
from hushrec.data.events import Events
from hushrec.data.histories import Histories
from hushrec.data.labels import Labels
from hushrec.site.custody import Custody
from hushrec.site.member_record import Event, weight_of
from hushrec.site.members import Access, Member


def admitted_events(member: Member, admitted: int, oldest: int, catalog: Catalog) -> list[Event]:
    """The events that show interest, as they stood in the pool when the ledger had this size."""
    if not 0 < member.pooled <= admitted:
        return []
    kept = (e for e in member.record.events if e.position <= admitted and e.time >= oldest)
    return [event for event in kept if event.item in catalog and weight_of(event) > 0]


def as_rows(histories: Iterable[Iterable[int]], items: int) -> csr_array:
    """A 0/1 row for each history of positions, in order of position and not of time."""
    rows = [np.array(sorted(set(history)), np.int32) for history in histories]
    columns = np.concatenate([np.empty(0, np.int32), *rows])
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return csr_array((np.ones(len(columns), np.float32), columns, starts), (len(rows), items))


@dataclass(frozen=True)
class Pool:
    events: Events
    histories: Histories

    @classmethod
    def read(cls, custody: Custody, access: Access, admitted: int, catalog: Catalog) -> "Pool":
        with custody.database.reading() as tx:
            oldest, members = custody.oldest_kept, custody.members.read_many(tx, access)
            return cls.of(admitted_events(each, admitted, oldest, catalog) for each in members)

    @classmethod
    def of(cls, members: Iterable[list[Event]]) -> "Pool":
        items: dict[str, int] = {}
        rows, baskets = [np.empty((0, 5))], 0
        for user, events in enumerate(filter(None, members)):
            own = {(e.source, e.basket): None for e in events if e.basket}
            numbers = {basket: number for number, basket in enumerate(own, baskets)}
            baskets += len(numbers)
            fields = [
                (
                    user,
                    items.setdefault(e.item, len(items)),
                    weight_of(e),
                    e.value,
                    numbers.get((e.source, e.basket), -1),
                )
                for e in events
            ]
            rows.append(np.array(fields, float))
        user_of, item_of, weight, value, basket = np.concatenate(rows).T
        item = Labels.of(list(items), item_of.astype(np.int32))
        users = [f"{number:09}" for number in range(len(rows) - 1)]
        codes = user_of.astype(np.int32), item.codes, weight.astype(np.float32)
        pooled = Events(users, item.values, *codes, value=value, basket=basket.astype(np.int32))
        return cls(pooled, pooled.histories())

    def baskets(self, catalog: Catalog) -> tuple[csr_array, NDArray[np.int32]]:
        """Baskets × catalog, and whose each basket is."""
        events = self.events
        basket = np.asarray(events.basket)
        inside, count = basket >= 0, basket.max(initial=-1) + 1
        columns = np.array([catalog.positions[id_] for id_ in events.items], np.int32)
        where = basket[inside], columns[events.item[inside]]
        matrix = csr_array((np.ones(inside.sum(), np.float32), where), (count, len(catalog)))
        matrix.data[:] = 1
        owners = np.zeros(count, np.int32)
        owners[basket[inside]] = events.user[inside]
        return matrix, owners
