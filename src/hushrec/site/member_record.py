"""All that is known of one member. It is stored encrypted, under that member's own key."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from hushrec.data.kinds import DISLIKED, KINDS

Purpose = Literal["personal", "pool", "collect", "loyalty", "neighbours"]
PURPOSES: tuple[Purpose, ...] = "personal", "pool", "collect"  # those that joining must answer


class KeptEvent(msgspec.Struct, frozen=True, gc=False):
    """An event as its member sees it."""

    id: int
    item: str
    kind: str
    value: float | None
    time: int
    basket: str
    source: str  # the company that sent it, or "" for the member


class Event(KeptEvent, frozen=True, array_like=True):
    """As it is stored."""

    position: int  # the ledger's size when it was added

    def as_kept(self) -> KeptEvent:
        return KeptEvent(*(getattr(self, name) for name in KeptEvent.__struct_fields__))


class Stay(msgspec.Struct, array_like=True, gc=False):
    """A stretch of the ledger in which the member belonged to a cluster."""

    cluster: str
    since: int
    earned_before: int  # what the cluster had paid each member until then
    until: int | None = None
    earned_after: int = 0

    def covers(self, position: int) -> bool:
        return self.since <= position and (self.until is None or position < self.until)


class Record(msgspec.Struct, tag_field="record", tag=1):
    events: list[Event] = []
    events_ever: int = 0
    removed: list[bytes] = []  # fingerprints, so that a company's resend does not undo a removal
    stays: list[Stay] = []
    redeemed: int = 0
    coupons: dict[str, str] = {}  # by the id of the request that bought each
    companies: list[str] = []  # whose invitations were accepted
    neighbours: list[bytes] = []  # the members whom their device last found nearest
    rounds: tuple[int, int] = 0, 0  # the last day on which it looked for some, and how often


def weight_of(event: Event) -> float:
    """Below zero for a return or a dislike."""
    return DISLIKED if event.value is not None and event.value <= 0 else KINDS[event.kind]


def interest(events: Iterable[Event]) -> tuple[dict[str, float], set[str]]:
    """The strength of the interest in each item, and the items that were declined."""
    history: dict[str, float] = {}
    declined = set()
    for event in events:
        if (weight := weight_of(event)) > 0:
            history[event.item] = max(weight, history.get(event.item, 0))
        elif weight < 0:
            declined.add(event.item)
    return history, declined
