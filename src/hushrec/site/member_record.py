"""All that is known of one member. It is stored encrypted, under that member's own key."""

from typing import Literal, get_args

import msgspec

Purpose = Literal["personal", "pool", "collect"]
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)


class Event(msgspec.Struct, frozen=True, array_like=True, gc=False):
    id: int
    item: str
    kind: str
    value: float | None
    time: int
    basket: str
    source: str  # the company that sent it, or "" for the member
    position: int  # the ledger's size when it was added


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
