"""A member's events: which are kept, and what they say of the member's interest."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import msgspec

from hushrec.data.catalog import Catalog
from hushrec.data.kinds import KINDS
from hushrec.data.names import plain
from hushrec.errors import InputError, RefusedError
from hushrec.modes.consent.forms import Added, NewEvent
from hushrec.site.member_record import Event, Record

MOST_EVENTS = 20_000


def check(events: Sequence[NewEvent], now: int) -> None:
    if any((event.time or 0) > now + 86_400 for event in events):
        raise InputError("an event's time is in the future; give it in seconds since 1970")
    if any(plain(event.kind) not in KINDS for event in events):
        raise InputError("an event's kind is unknown; use purchase, view, like, rating, dislike…")


def add(
    record: Record,
    new: Sequence[NewEvent],
    source: str,
    catalog: Catalog,
    clock: tuple[int, int, int],
) -> Added:
    """`clock` is the oldest time that is kept, the present, and the ledger's size.

    A company's ids are its own. Sending an event with its time again adds nothing.
    """
    (oldest, now, position), prefix = clock, source and f"{source}/"
    check(new, now)
    known = {*map(fingerprint, record.events), *record.removed}
    skipped = Counter[str]()
    for event in new:
        item, time = catalog.fold(prefix + event.item), now if event.time is None else event.time
        fields = item, plain(event.kind), event.value, time, event.basket, source
        kept = Event(record.events_ever, *fields, position)
        if item not in catalog:
            skipped["unknown product"] += 1
        elif time < oldest:
            skipped["older than the retention period"] += 1
        elif fingerprint(kept) not in known:
            known.add(fingerprint(kept))
            record.events.append(kept)
            record.events_ever += 1
    if len(record.events) > MOST_EVENTS:
        raise RefusedError(f"a member has at most {MOST_EVENTS:,} events; remove some first")
    # Repeats are reported as added, so that a company cannot probe what a member has kept.
    return Added(len(new) - skipped.total(), dict(skipped))


def fingerprint(event: Event) -> bytes:
    fields = event.item, event.kind, event.value, event.time, event.basket, event.source
    return hashlib.sha256(msgspec.msgpack.encode(fields)).digest()[:16]
