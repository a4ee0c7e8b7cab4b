"""Who did what with which item, one array for each field."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.data.catalog import Catalog
from hushrec.data.histories import Histories
from hushrec.data.labels import Codes, Floats, Labels

# An outsized user has at least this many items, and this many times those of the reference user.
_OUTSIZED_ITEMS = 200
_OUTSIZED_RATIO = 10


@dataclass(frozen=True, eq=False, repr=False)
class Events:
    """The events that count as interest, in the order of their source.

    Event e is by `users[user[e]]`, about `items[item[e]]`. Both lists are sorted, and hold only
    ids that have an event here.
    """

    users: list[str]
    items: list[str]
    user: Codes
    item: Codes
    weight: NDArray[np.float32]  # in (0, 1]
    kind: Labels | None = None
    value: Floats | None = None  # NaN where the cell was empty
    time: Floats | None = None  # seconds since 1970, UTC; NaN where the cell was empty
    basket: Codes | None = None  # equal within one order; -1 where the cell was empty
    declined: dict[int, list[str]] = field(default_factory=dict)
    """By user code, the ids of what was returned or disliked."""
    skipped: dict[str, int] = field(default_factory=dict)
    """How many rows did not count, by reason."""
    columns: dict[str, str] = field(default_factory=dict)
    """The source's column for each role."""

    def __len__(self) -> int:
        return len(self.user)

    def __repr__(self) -> str:
        return f"<{len(self):,} events of {len(self.users):,} users and {len(self.items):,} items>"

    def histories(self, catalog: Catalog | None = None) -> Histories:
        """Each pair at its largest weight, with `catalog`'s aliases folded into their items."""
        items = Labels(self.items, np.arange(len(self.items), dtype=np.int32))
        if catalog is not None:
            items = items.renamed(catalog.fold)
        shape = len(self.users), len(items.values)
        interest = _largest(self.user, items.codes[self.item], self.weight, shape)
        ratings = partial(self._ratings, items.codes, shape)
        times = partial(self._times, items.codes, shape)
        return Histories(self.users, items.values, interest, self.declined, ratings, times)

    def outsized(self) -> dict[str, int]:
        """Users with too many items to be one person, largest first, and how many each has.

        The reference is the user at the 99th percentile, and never the largest one.
        """
        sizes = self._sizes
        if len(sizes) < 2:
            return {}
        reference = np.quantile(sizes, 0.99, method="lower")
        large = np.flatnonzero(sizes >= max(_OUTSIZED_ITEMS, _OUTSIZED_RATIO * reference))
        return {self.users[at]: int(sizes[at]) for at in sorted(large, key=lambda at: -sizes[at])}

    def summary(self) -> dict[str, Any]:
        """What was read, ready for JSON."""
        return {
            "users": len(self.users),
            "items": len(self.items),
            "events": len(self),
            "pairs": int(self._sizes.sum()),
            "skipped": dict(self.skipped),
            "columns": dict(self.columns),
            "outsized": self.outsized(),
        }

    def _ratings(self, columns: Codes, shape: tuple[int, int]) -> csr_array | None:
        """Each pair's latest rating, or the highest of those that are equally late."""
        if self.value is None:
            return None
        rated = np.flatnonzero((self.value > 0) & (self.value <= np.finfo(np.float32).max))
        user, item, value = self.user[rated], columns[self.item[rated]], self.value[rated]
        time = np.zeros(len(rated)) if self.time is None else self.time[rated]
        pair = user.astype(np.int64) * shape[1] + item
        order = np.lexsort((value, np.nan_to_num(time, nan=-np.inf), pair))
        last = order[np.diff(pair[order], append=-1) != 0]
        return csr_array((value[last], (user[last], item[last])), shape, np.float32)

    def _times(self, columns: Codes, shape: tuple[int, int]) -> csr_array | None:
        if self.time is None:
            return None
        order = np.argsort(self.time)
        user, item = self.user[order], columns[self.item[order]]
        first = np.unique(user.astype(np.int64) * shape[1] + item, return_index=True)[1]
        return csr_array((self.time[order][first], (user[first], item[first])), shape)

    @cached_property
    def _sizes(self) -> Codes:
        return np.asarray(np.diff(self.histories().interest.indptr))


def _largest(
    user: Codes, item: Codes, weight: NDArray[np.float32], shape: tuple[int, int]
) -> csr_array:
    """A canonical matrix of the largest weight that each pair has."""
    largest = csr_array(shape, dtype=np.float32)
    for level in np.unique(weight):  # one for each kind of event, so there are few
        at = weight == level
        pairs = csr_array((weight[at], (user[at], item[at])), shape)
        pairs.data[:] = level
        largest = largest.maximum(pairs) if largest.nnz else pairs
    return largest
