"""The published cohorts at rest, and how a member leaves them.

A cohort is never edited, since the difference would be one member's history. When a member takes
data back, their whole cohort goes, in the same transaction. Cohorts are stored, so that a restart
publishes no new ones. A member's row here has a tag, which only their own key links to them.
"""

import secrets
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import sqlalchemy as sql

from hushrec.crypto.streams import derive
from hushrec.site import members
from hushrec.site.member_record import Event, weight_of
from hushrec.site.members import Access, Member
from hushrec.store import facts, ledger
from hushrec.store.database import Transaction, delete_rows, put_rows, rows_by_key, table_of

_VERSION = "cohorts version"
_READ, _PUBLISHED = "cohorts read", "cohorts published"  # positions of accesses
_OLDEST = "cohorts oldest"  # no event before this time is in a cohort
_BYTES, _NUMBER = sql.LargeBinary, sql.BigInteger

cohorts = table_of("cohorts", number=_NUMBER, cohort=_BYTES)
places = table_of("cohort_places", tag=_BYTES, number=_NUMBER)
departures = table_of("cohort_departures", tag=_BYTES, position=_NUMBER)


class Cohort(msgspec.Struct, tag_field="record", tag=1):
    size: int
    counts: dict[str, int]


class Formed(NamedTuple):
    cohort: Cohort
    tags: list[bytes]


def tag_of(member: Member) -> bytes:
    return derive(member.key, b"cohort")


def version(tx: Transaction) -> tuple[int, bytes]:
    """A serial number that rises, and a value that is new with every change."""
    stored = facts.get(tx, _VERSION) or b""
    return int.from_bytes(stored[:8]), stored


def load(tx: Transaction) -> list[Cohort]:
    stored = tx.scalars(sql.select(cohorts.c.cohort).order_by(cohorts.c.number))
    return [msgspec.msgpack.decode(cohort, type=Cohort) for cohort in stored]


def contributors(tx: Transaction) -> int:
    """At least so many members have brought or taken back data since the last publication.

    One member may have done both, so the two counts are not added.
    """
    gone = tx.scalar(sql.select(sql.func.count()).select_from(departures)) or 0
    return max(gone, members.changed_since(tx, _number(tx, _PUBLISHED)))


def begin(tx: Transaction, access: Access, oldest: int) -> None:
    """Call it with the access, so that whoever leaves while cohorts are being formed is noted."""
    facts.put(tx, _READ, b"%d" % access.position)
    facts.put(tx, _OLDEST, b"%d" % min(oldest, _number(tx, _OLDEST)))


def publish(tx: Transaction, access: Access, oldest: int, formed: Sequence[Formed]) -> None:
    """In place of the last cohorts, unless another process has begun a later reading."""
    if _number(tx, _READ) != access.position:
        return
    tx.execute(departures.delete().where(departures.c.position <= access.position))
    gone = set(tx.scalars(sql.select(departures.c.tag)))
    whole = {number: each for number, each in enumerate(formed) if gone.isdisjoint(each.tags)}
    for table in cohorts, places:
        tx.execute(table.delete())
    if whole:
        encoded = ((number, msgspec.msgpack.encode(each.cohort)) for number, each in whole.items())
        tx.execute(cohorts.insert(), [{"number": k, "cohort": cohort} for k, cohort in encoded])
        placed = sorted((tag, number) for number, each in whole.items() for tag in each.tags)
        tx.execute(places.insert(), [{"tag": tag, "number": number} for tag, number in placed])
    facts.put(tx, _PUBLISHED, b"%d" % access.position)
    facts.put(tx, _OLDEST, b"%d" % oldest)
    renew_version(tx)
    ledger.append(tx, [{"what": "cohorts", "access": access.position, "cohorts": len(whole)}])


def take_out(tx: Transaction, member: Member, events: Iterable[Event]) -> None:
    """The member takes these events back. That matters if a cohort may count any."""
    read, oldest = _number(tx, _READ), _number(tx, _OLDEST)
    counted = (e for e in events if e.position <= read and e.time >= oldest and weight_of(e) > 0)
    if not (0 < member.pooled <= read and any(counted)):
        return
    tag = tag_of(member)
    put_rows(tx, departures, [{"tag": tag, "position": ledger.size(tx)}])
    for place in rows_by_key(tx, places, [tag]):
        delete_rows(tx, cohorts, [place.number])
        tx.execute(places.delete().where(places.c.number == place.number))
        renew_version(tx)


def _number(tx: Transaction, name: str) -> int:
    return int(facts.get(tx, name) or 0)


def renew_version(tx: Transaction) -> None:
    """The serial number comes from the clock, so that it rises even after a restore."""
    serial = max(version(tx)[0] + 1, time.time_ns() // 10**6)
    facts.put(tx, _VERSION, serial.to_bytes(8) + secrets.token_bytes(16))
