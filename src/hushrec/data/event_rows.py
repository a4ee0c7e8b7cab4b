"""A source's rows on their way to being events, and the count of those that drop out."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hushrec.data.events import Events
from hushrec.data.labels import Codes, Floats, Labels, Mask
from hushrec.errors import InputError


@dataclass
class EventRows:
    """A row counts until it is skipped, and is reported under the first reason that applies."""

    source: str
    user: Labels
    item: Labels
    counted: Mask
    columns: dict[str, str] = field(default_factory=dict)
    weight: NDArray[np.float32] = field(init=False)
    kind: Labels | None = None
    value: Floats | None = None
    time: Floats | None = None
    basket: Codes | None = None

    def __post_init__(self) -> None:
        self.weight = np.ones(len(self.counted), np.float32)
        self._declined = np.zeros(len(self.counted), bool)
        self._skipped: dict[str, int] = {}
        self.skip(~self.user.filled(), "no user")
        self.skip(~self.item.filled(), "no item")

    def skip(self, rows: Mask, reason: str, *, declined: bool = False) -> None:
        rows = rows & self.counted
        if count := int(np.count_nonzero(rows)):
            self._skipped[reason] = self._skipped.get(reason, 0) + count
            self.counted &= ~rows
            if declined:
                self._declined |= rows

    def skip_users(self, users: Collection[str], reason: str) -> None:
        self.skip(self.user.apply(set(users).__contains__), reason)

    def spread(self, rows: Codes, item: Labels) -> None:
        """Become one row for each entry of `rows`, about the matching entry of `item`."""
        self.user, self.item = self.user.take(rows), item
        self.counted, self._declined = self.counted[rows], self._declined[rows]
        self.weight = self.weight[rows]
        self.kind, self.value, self.time, self.basket = self._details(rows)
        self.skip(~item.filled(), "no item")

    def events(self) -> Events:
        """The rows that still count."""
        if not (keep := self.counted).any():
            reasons = ", ".join(f"{reason}: {count:,}" for reason, count in self._skipped.items())
            raise InputError(
                f"{self.source}: no events, as every row was skipped ({reasons}); check the options"
                if reasons
                else f"{self.source}: no events; it needs a row for each, with a user and an item"
            )
        user, item = self.user.take(keep), self.item.take(keep)
        return Events(
            user.values,
            item.values,
            user.codes,
            item.codes,
            self.weight[keep],
            *self._details(keep),
            declined=self._declined_by(user.values),
            skipped=dict(self._skipped),
            columns=self.columns,
        )

    def _details(
        self, rows: Mask | Codes
    ) -> tuple[Labels | None, Floats | None, Floats | None, Codes | None]:
        return (
            None if self.kind is None else self.kind.take(rows),
            None if self.value is None else self.value[rows],
            None if self.time is None else self.time[rows],
            None if self.basket is None else self.basket[rows],
        )

    def _declined_by(self, users: list[str]) -> dict[int, list[str]]:
        found: dict[str, list[str]] = defaultdict(list)
        user, item = (ids.take(self._declined).tolist() for ids in (self.user, self.item))
        for who, what in zip(user, item, strict=True):
            found[who].append(what)
        return {code: found[who] for code, who in enumerate(users) if who in found}
