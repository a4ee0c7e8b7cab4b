"""Which items may be shown, and how many."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TypedDict

from hushrec.errors import InputError


class Filters(TypedDict, total=False):
    """A query's options other than `n`, as keyword arguments."""

    offset: int
    include_seen: bool
    exclude: Collection[str]
    categories: Collection[str]
    vendors: Collection[str]
    candidates: Collection[str] | None
    pins: Sequence[str]
    boosts: Mapping[str, float] | None


@dataclass(slots=True)
class Query:
    """Ids may be aliases. Those that the catalog lacks are passed over."""

    n: int = 10
    offset: int = 0  # how many of the best to skip, for paging
    include_seen: bool = False
    exclude: Collection[str] = ()
    categories: Collection[str] = ()  # any one of these, in any letter case
    vendors: Collection[str] = ()  # likewise
    candidates: Collection[str] | None = None  # only these
    pins: Sequence[str] = ()  # these first, in this order, where the filters allow them
    boosts: Mapping[str, float] | None = None  # a factor on an item's score

    def __post_init__(self) -> None:
        for name, count, least in ("n", self.n, 1), ("offset", self.offset, 0):
            if not isinstance(count, (int, Integral)) or count < least:
                raise InputError(f"{name} is {count!r}: give a whole number, {least} or more")
        for names in self.exclude, self.categories, self.vendors, self.candidates, self.pins:
            if isinstance(names, str):
                raise InputError('give each filter as a list, such as ["a"]')
        if self.boosts and not all(0 < factor < math.inf for factor in self.boosts.values()):
            raise InputError("a boost is a factor above 0: 2 doubles a score and 0.5 halves it")
