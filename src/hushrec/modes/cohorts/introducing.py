"""The site's part in HyRec. It shows histories only among members who consent to `neighbours`.

Whoever asks must pool too, so that they can be shown as well. Others' events show only once the
models have admitted them, which takes 20 contributors. Consent is checked anew for every offer.
"""

import secrets
import time

import msgspec
import numpy as np

from hushrec.crypto.boxes import lock, unlock
from hushrec.crypto.streams import derive
from hushrec.data.catalog import Catalog
from hushrec.errors import DeniedError, InputError, RefusedError, VerificationError
from hushrec.protocols.cohorts import hyrec
from hushrec.protocols.cohorts.messages import Choice, Offer
from hushrec.site import catalog as products
from hushrec.site import members
from hushrec.site.custody import CONTRIBUTORS, Custody, admitted
from hushrec.site.member_record import Event, interest
from hushrec.site.members import Member
from hushrec.site.pool import admitted_events, as_rows
from hushrec.store.database import Transaction

ROUNDS_A_DAY = 100  # each decrypts hundreds of records
_NEWEST = 500  # events of each history
_WHO = "another member's device"


def offer(custody: Custody, id_: bytes) -> Offer:
    with custody.using(id_, "find neighbours") as (tx, member):
        _require_consent(member)
        seen, catalog = admitted(tx), custody.products.current(tx)
        strangers = members.some_pooled(tx, "neighbours", seen, hyrec.OFFERED + 1)
        if len({*strangers} - {id_}) < CONTRIBUTORS:
            raise RefusedError(
                f"fewer than {CONTRIBUTORS} other members share their histories; use the cohorts"
            )
        _count_round(tx, member)
        others, visible = _candidates(custody, tx, member, strangers), products.visible(tx)
    oldest = custody.oldest_kept
    shown: dict[bytes, list[Event]] = {}
    for other in others:
        events = admitted_events(other, seen, oldest, catalog)
        if events := [event for event in events if catalog.fold(event.item) in visible]:
            shown[other.id] = events
    ids = list(shown)
    secrets.SystemRandom().shuffle(ids)
    own, declined = interest(custody.kept(member))
    ticket = lock(_key(custody), msgspec.msgpack.encode(ids), id_)
    return Offer(*_floored([shown[other] for other in ids], catalog), own, sorted(declined), ticket)


def note(custody: Custody, id_: bytes, choice: Choice) -> None:
    """A device can name only members whom it was offered."""
    try:
        offered = msgspec.msgpack.decode(
            unlock(_key(custody), choice.ticket, id_), type=list[bytes]
        )
        nearest = [offered[place] for place in dict.fromkeys(choice.nearest)]
    except (VerificationError, IndexError):
        raise InputError("this choice is not from an offer to you; ask for a new offer") from None
    with custody.using(id_, "note neighbours") as (tx, member):
        _require_consent(member)
        member.record.neighbours = nearest
        members.write(tx, member)


def _candidates(
    custody: Custody, tx: Transaction, member: Member, strangers: list[bytes]
) -> list[Member]:
    near = custody.members.read_consenting(tx, "neighbours", _WHO, member.record.neighbours)
    theirs = [id_ for other in near for id_ in other.record.neighbours]
    further = hyrec.candidates(theirs, strangers, [member.id, *(other.id for other in near)])
    further = further[: hyrec.OFFERED - len(near)]
    return near + custody.members.read_consenting(tx, "neighbours", _WHO, further)


def _floored(histories: list[list[Event]], catalog: Catalog) -> tuple[list[str], list[list[int]]]:
    positions = ([catalog.positions[e.item] for e in events[-_NEWEST:]] for events in histories)
    offered = hyrec.offer(as_rows(positions, len(catalog)), np.arange(len(histories)))
    items, places = np.unique(offered.indices, return_inverse=True)
    rows = np.split(places, offered.indptr[1:])[:-1]
    return [catalog.ids[item] for item in items], [row.tolist() for row in rows]


def _require_consent(member: Member) -> None:
    if not ("neighbours" in member.consents and member.pooled):
        raise DeniedError(
            "neighbours are for members who show their own history too; consent to `neighbours`"
            " and `pool`, and add an event"
        )


def _count_round(tx: Transaction, member: Member) -> None:
    today, (day, count) = int(time.time()) // 86_400, member.record.rounds
    count = count if day == today else 0
    if count >= ROUNDS_A_DAY:
        raise RefusedError(f"a member has {ROUNDS_A_DAY} rounds a day; use the cohorts today")
    member.record.rounds = today, count + 1
    members.write(tx, member)


def _key(custody: Custody) -> bytes:
    return derive(custody.home.keys.lasting, b"offers of neighbours")
