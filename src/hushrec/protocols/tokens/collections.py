"""A vendor's item collections. They hold counts under the floor, so only an edition leaves them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hushrec.errors import InputError
from hushrec.protocols.tokens import counting
from hushrec.protocols.tokens.edition import Edition
from hushrec.protocols.tokens.tokens import CONTRIBUTORS, FLOOR, KEPT, Lookup, Rows, Tokens, mint

MOST_ITEMS = 2**22  # a quarter of all tokens


class Visits(NamedTuple):
    """Many people's items, each person's in the order in which they met them. Nobody is named."""

    lengths: Rows  # for each person
    items: Rows  # places in some list of ids

    @classmethod
    def of(cls, people: Rows, items: Rows, times: np.ndarray | None = None) -> "Visits":
        """Chance orders equal or missing times: a file sorted by id would pair neighbouring ids."""
        order = np.random.default_rng(0).permutation(len(people))
        keys = (people[order],) if times is None else (times[order], people[order])
        lengths = np.bincount(people).astype(np.int32)
        return cls(lengths, items[order[np.lexsort(keys)]].astype(np.int32))

    def check(self, known: NDArray[np.bool_]) -> None:
        """`known` says which of the numbered items the catalog has."""
        lengths, items = self
        if lengths.sum() != len(items) or lengths.min(initial=0) < 0:
            raise InputError("the people's lengths do not add up to the items; send them again")
        if len(items) and not 0 <= items.min() <= items.max() < len(known):
            raise InputError("an item's number is not in the list of ids; send them again")
        starts = (np.cumsum(lengths) - lengths)[lengths > 0]
        people = int(np.logical_or.reduceat(known[items], starts).sum())
        if people < CONTRIBUTORS:
            raise InputError(
                f"only {people} people have an item of the catalog, and tokens publish nothing"
                f" before {CONTRIBUTORS} have contributed; give more events, or check the ids"
            )


class Collections:
    def __init__(self, key: bytes, *, keyed: bool) -> None:
        self.keyed, self._key = keyed, key
        self.rows: dict[str, int] = {}
        self.counts = _empty(0)
        self._lookup = Lookup.of(self.counts.own, self.counts.own)
        self._contributors: set[bytes] = set()
        self._replayed = False  # since the last edition. A replay has enough people by itself

    def add(self, items: Iterable[str], tokens: Sequence[int] = ()) -> None:
        """Give each new item a row, with the token that it had before or a newly minted one."""
        new, size = [item for item in items if item not in self.rows], len(self.rows)
        if size + len(new) > MOST_ITEMS:
            raise InputError(f"tokens can tell {MOST_ITEMS:,} items apart; split the catalog")
        if not new:
            return
        tokens = tokens or self._minted(new)
        if size:
            for array in self.counts[:4]:  # in place, since a copy would double the memory
                array.resize((size + len(new), *array.shape[1:]), refcheck=False)
        else:
            self.counts = _empty(len(new))
        self.counts.own[size:] = tokens
        self.rows.update(zip(new, range(size, size + len(new)), strict=True))
        self._lookup = Lookup.of(self.counts.own, np.arange(len(self.rows)))

    def exchange(self, item: str, shown: Tokens, contributor: bytes) -> None:
        """`shown` has no token twice. `contributor` is the same for all of a person's exchanges."""
        origins = self._lookup.find(shown) if self.keyed else np.full(len(shown), -1, np.int32)
        counting.exchange(self.counts, self.rows[item], shown, origins)
        if len(self._contributors) < CONTRIBUTORS:
            self._contributors.add(contributor)

    def replay(self, ids: Sequence[str], visits: Visits) -> int:
        """Return the number of exchanges. Items without a row are passed over."""
        rows = np.array([self.rows.get(id_, -1) for id_ in ids], np.int32)
        visits.check(rows >= 0)
        self._replayed = True
        return counting.replay(self.counts, visits.lengths, visits.items, rows, self.keyed)

    @property
    def waiting(self) -> int:
        """How many more people must contribute before the next edition."""
        return 0 if self._replayed else CONTRIBUTORS - len(self._contributors)

    def edition(self) -> Edition | None:
        """The counts that have reached the floor, if enough people have added to them."""
        if self.waiting:
            return None
        self._contributors, self._replayed = set(), False
        own, slots, totals, *_ = self.counts
        totals = np.where(totals >= FLOOR, totals, 0)
        return Edition(
            list(self.rows), own.copy(), totals, *counting.above_floor(slots), self.keyed
        )

    def _minted(self, items: list[str]) -> list[int]:
        taken = dict.fromkeys(self.counts.own.tolist())
        for item in items:
            taken[mint(self._key if self.keyed else None, item, taken)] = None
        return list(taken)[len(self.rows) :]


def _empty(size: int) -> counting.Counts:
    own, slots, totals = (np.zeros(shape, np.uint32) for shape in (size, (size, KEPT), size))
    return counting.Counts(own, slots, totals, np.zeros(size, bool), np.ones(2, np.uint64))
