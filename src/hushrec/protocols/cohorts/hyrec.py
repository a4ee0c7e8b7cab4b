"""HyRec (Boutet et al. 2014): devices find their nearest neighbours, a round at a time.

1. The site takes a member's last neighbours and theirs, and fills up with strangers.
2. It offers those histories to the member's device, without the items that few of them hold.
3. The device picks its nearest, and the site notes them for everyone's next round.

client/web/cohorts/neighbours.js is the twin of the device's part.
"""

from collections.abc import Iterable
from itertools import chain, islice
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.compiled import compiled
from hushrec.models.scoring import Floats, Positions, Rows, rows_of
from hushrec.protocols.cohorts.grouping import FLOOR
from hushrec.protocols.cohorts.mix import Mix, Numbers

T = TypeVar("T")
Graph = NDArray[np.int32]  # members × NEIGHBOURS, padded with −1

NEIGHBOURS, OFFERED, ROUNDS = 20, 500, 3


def candidates(near: Iterable[T], strangers: Iterable[T], never: Iterable[T]) -> list[T]:
    """Step 1. `near` is the neighbours, and then theirs."""
    found = dict.fromkeys(chain(near, strangers))
    for member in never:
        found.pop(member, None)
    return list(islice(found, OFFERED))


def offer(histories: csr_array, members: Positions) -> csr_array:
    """Step 2: these members' rows, as 0 or 1."""
    starts, columns = _common(rows_of(histories), members, histories.shape[1], FLOOR)
    layout = np.ones(len(columns), np.float32), columns, starts
    return csr_array(layout, shape=(len(members), histories.shape[1]))


def nearest(offered: csr_array, seen: Positions, interest: Floats) -> Positions:
    """Step 3: the rows with the largest cosine, among those that share an item."""
    history = np.zeros(offered.shape[1], np.float32)
    history[seen] = interest
    likeness = offered @ history / _lengths(offered)
    chosen = np.argsort(-likeness, kind="stable")[:NEIGHBOURS]
    return np.asarray(chosen[likeness[chosen] > 0])


def mix(neighbours: csr_array, seen: Positions, interest: Floats) -> Mix:
    """Each neighbour votes for their items, with the weight of their cosine."""
    shares = neighbours[:, seen].toarray() * interest / _lengths(neighbours)[:, None]
    return Mix(neighbours, shares.sum(axis=1), lambda: shares)


class Circle:
    """The site and every member's device, in one process."""

    def __init__(self, histories: csr_array, graph: Graph | None = None) -> None:
        self.histories = histories
        nobody = np.full((histories.shape[0], NEIGHBOURS), -1, np.int32)
        self.graph = nobody if graph is None else graph

    def everyones_round(self, random: np.random.Generator) -> None:
        histories = self.histories
        for member in random.permutation(len(self.graph)).tolist():
            own = slice(*histories.indptr[member : member + 2])
            history = histories.indices[own], histories.data[own]
            found, _ = self.round(*history, self.graph[member], random, member)
            self.graph[member] = np.append(found, [-1] * (NEIGHBOURS - len(found)))

    def round(
        self,
        seen: Positions,
        interest: Floats,
        last: Positions,
        random: np.random.Generator,
        member: int = -1,
    ) -> tuple[Positions, csr_array]:
        """One device's new neighbours, and their histories as it was offered them."""
        near = np.append(last, self.graph[last[last >= 0]]).tolist()
        strangers = random.choice(len(self.graph), min(OFFERED + 1, len(self.graph)), replace=False)
        members = np.array(candidates(near, strangers.tolist(), (-1, member)), np.intp)
        offered = offer(self.histories, members)
        chosen = nearest(offered, seen, interest)
        return members[chosen], offered[chosen]


def _lengths(rows: csr_array) -> Numbers:
    return np.asarray(np.sqrt(np.maximum(np.diff(rows.indptr), 1)))


@compiled
def _common(
    histories: Rows, members: Positions, items: int, floor: int
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    starts, columns, _ = histories
    holders, room = np.zeros(items, np.int32), 0
    for member in members:
        for entry in range(starts[member], starts[member + 1]):
            holders[columns[entry]] += 1
            room += 1
    ends, kept, count = np.zeros(len(members) + 1, np.int32), np.empty(room, np.int32), 0
    for row, member in enumerate(members):
        for entry in range(starts[member], starts[member + 1]):
            kept[count] = columns[entry]
            count += holders[columns[entry]] >= floor
        ends[row + 1] = count
    return ends, kept[:count]
