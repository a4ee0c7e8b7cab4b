"""A round's public terms."""

from functools import cached_property
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from hushrec.crypto.streams import digest
from hushrec.errors import InputError
from hushrec.privacy.budget import SMALLEST_FRACTION
from hushrec.protocols.shares.release import Kind
from hushrec.protocols.shares.weighting import CENTRE_SCALE

LARGEST_WORKING_SET = 10_000
MOST_PEOPLE = 33_000_000  # their totals, at RADIUS² each, stay below half the modulus


class Stage(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A round whose items are yet to be chosen."""

    name: Literal["census", "shortlist", "pairs"]
    fraction: float  # of its cycle's budget
    seconds: int = 0  # how long the schedule keeps it open


class Cycle(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The rounds that remain on the way to one model."""

    stages: list[Stage]
    fraction: float  # of the year's budget, for all its rounds together
    started: int
    working_set: int  # the most items that a pairs round may cover


class Notice(
    msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, dict=True
):
    """What a round opens, over which items, for what fraction of the year's budget.

    The items are cut, in order, into slices of `sizes[k]`. A pairs round has one slice.
    """

    number: int
    kind: Kind
    time: int
    fraction: float
    items: list[str]
    sizes: list[int]
    closes: int = 0  # when the schedule will close it
    network: bytes = b""  # a digest of the nodes' keys and the budget
    then: Cycle | None = None  # in the notice, so that a site that lost its place can go on
    centre: list[int] = []  # in a pairs round: the items' popularity, which devices take out

    def __post_init__(self) -> None:
        if not SMALLEST_FRACTION <= self.fraction <= 1:
            raise InputError(f"a round takes from {SMALLEST_FRACTION} to 1 of the budget")
        if not self.items or len(set(self.items)) != len(self.items):
            raise InputError("a round needs at least one item, and names none twice")
        if sum(self.sizes) != len(self.items) or min(self.sizes) < 0:
            raise InputError("a round's slices must add up to its items")
        if self.kind == "pairs" and (len(self.sizes) > 1 or self.width > LARGEST_WORKING_SET):
            raise InputError(f"a pairs round has one slice of at most {LARGEST_WORKING_SET} items")
        if self.centre and not (
            self.kind == "pairs"
            and len(self.centre) == len(self.items)
            and min(self.centre) >= 0
            and max(self.centre) == CENTRE_SCALE
        ):
            raise InputError(
                f"a centre has a number for each item of a pairs round, up to {CENTRE_SCALE}"
            )

    @cached_property
    def encoded(self) -> bytes:
        return msgspec.json.encode(self)

    @cached_property
    def digest(self) -> bytes:
        return digest(b"hushrec notice 1", self.encoded)

    @cached_property
    def width(self) -> int:
        """The number of item places in an upload. Shorter slices leave the last ones unused."""
        return max(self.sizes)

    def slices_of(self, tickets: list[bytes]) -> NDArray[np.int64]:
        """The slice that each ticket reports on. A ticket is random, so its first bytes will do."""
        return np.array([int.from_bytes(t[:6]) % len(self.sizes) for t in tickets], np.int64)
