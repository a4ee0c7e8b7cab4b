"""Taking data away: withdrawal, correction, erasure and the retention period.

The first three go through the journal, and `replay` is the one place that acts on them, whether
they were asked for just now or are being caught up with after a crash or a restore.
"""

import hashlib
import time
from functools import lru_cache

import msgspec

from hushrec.data.catalog import Catalog
from hushrec.modes.consent import events, points
from hushrec.modes.consent.membership import customers, used_tickets
from hushrec.modes.consent.office import Office
from hushrec.site import members
from hushrec.site.custody import THE_MEMBER, THE_OPERATOR, take_out_of_models
from hushrec.site.members import EVERYONE, Member
from hushrec.store import facts, journal, scrubbing
from hushrec.store.database import Transaction
from hushrec.store.home import ERASURES

_PAGE = 200  # members in one transaction


def request(
    office: Office, action: str, id_: bytes, *details: object, operator: bool = False
) -> None:
    """`action` is erase, withdraw (with purposes) or remove (with ids of events)."""
    by = "operator" if operator else "member"
    with office.database.writing() as tx:
        journal.append(tx, office.home.folder / ERASURES, action, id_.hex(), by, *map(str, details))
    replay(office, urgent=action == "erase")


def remove_events(office: Office, id_: bytes, wanted: list[int]) -> None:
    """The journal is kept for good, so it takes only ids that the member has."""
    with office.using(id_, "find the events to remove") as (_, member):
        ids = {event.id for event in member.record.events}.intersection(wanted)
    if ids:
        request(office, "remove", id_, *sorted(ids))


def replay(office: Office, *, urgent: bool = False) -> None:
    path = office.home.folder / ERASURES
    with office.database.reading() as tx:
        behind = journal.is_behind(tx, path)
    if behind:
        with office.database.writing() as tx:
            for action, member, by, *details in journal.take_new(tx, path):
                if members.consents_of(tx, id_ := bytes.fromhex(member)) is not None:
                    who = THE_OPERATOR if by == "operator" else THE_MEMBER
                    why = " ".join([action, *(details if action == "withdraw" else ())])
                    _apply(office, tx, office.members.read(tx, why, who, id_), action, details)
    scrubbing.scrub(office.database, members.member_keys, at_once=behind or urgent)


def sweep(office: Office) -> None:
    """Once a day, and when products change category: expire old events, and renew the clusters."""
    with office.database.reading() as tx:
        catalog, done = office.products.current(tx), facts.get(tx, "swept")
    due = b"%d " % (office.oldest_kept // 86_400) + _layout(catalog)
    if due == done:
        return
    with office.database.writing() as tx:
        access = office.members.access(tx, "retention and clusters", THE_OPERATOR, [EVERYONE])
    after: bytes | None = b""
    while after is not None:
        with office.database.writing() as tx:
            page = list(office.members.read_many(tx, access, after, _PAGE))
            catalog, oldest = office.products.current(tx), office.oldest_kept
            for member in page:
                expired = {event.id for event in member.record.events if event.time < oldest}
                if _remove(tx, member, expired) | points.recluster(tx, member, catalog):
                    members.write(tx, member)
            after = page[-1].id if page else None
            if not page:
                tx.execute(used_tickets.delete().where(used_tickets.c.expires < time.time()))
                facts.put(tx, "swept", due)


@lru_cache(1)
def _layout(catalog: Catalog) -> bytes:
    """A digest of which products are in which categories."""
    return hashlib.sha256(msgspec.json.encode([(i.id, i.categories) for i in catalog])).digest()


def _apply(
    office: Office, tx: Transaction, member: Member, action: str, details: list[str]
) -> None:
    if action == "remove":
        ids = set(map(int, details))
        sent = (event for event in member.record.events if event.id in ids and event.source)
        member.record.removed += map(events.fingerprint, sent)
        _remove(tx, member, ids)
    else:
        _withdraw(tx, member, set(details) if action == "withdraw" else member.consents)
    points.recluster(tx, member, office.products.current(tx))
    if action == "erase":
        _erase(tx, member)
    else:
        members.write(tx, member)


def _withdraw(tx: Transaction, member: Member, purposes: set[str]) -> None:
    member.consents = member.consents - purposes
    if "pool" not in member.consents:
        take_out_of_models(tx, member, member.record.events)
    if "neighbours" not in member.consents:
        member.record.neighbours = []


def _erase(tx: Transaction, member: Member) -> None:
    points.total(tx, "forfeited", points.balances(tx, [member.record])[0])
    tx.execute(customers.delete().where(customers.c.member == member.id))
    members.destroy(tx, member)
    scrubbing.owe(tx, members.member_keys)


def _remove(tx: Transaction, member: Member, ids: set[int]) -> bool:
    if gone := [event for event in member.record.events if event.id in ids]:
        take_out_of_models(tx, member, gone)
        member.record.events = [event for event in member.record.events if event.id not in ids]
    return bool(gone)
