"""Joining, and adding to a member's data. Nothing is added without the consent that covers it."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence

import sqlalchemy as sql

from hushrec.errors import DeniedError, InputError, RefusedError
from hushrec.modes.consent import events, points
from hushrec.modes.consent.forms import Added, Joined, Joining, NewEvent
from hushrec.modes.consent.invitations import Invited
from hushrec.modes.consent.office import Office
from hushrec.site import members
from hushrec.site.custody import THE_MEMBER
from hushrec.site.member_record import PURPOSES, Purpose
from hushrec.site.members import Member
from hushrec.store import ledger
from hushrec.store.database import Transaction, rows_by_key, table_of

customers = table_of("customers", pseudonym=sql.LargeBinary, member=sql.LargeBinary)
sql.Index("customers_by_member", customers.c.member)
used_tickets = table_of("used_tickets", id=sql.LargeBinary, expires=sql.BigInteger)
_MOST_STAYS = 20_000


def join(office: Office, joining: Joining) -> Joined:
    if not joining.consents.keys() >= set(PURPOSES):
        raise InputError(f"answer each purpose with true or false: {', '.join(PURPOSES)}")
    if not (joining.consents["personal"] or joining.consents["pool"]):
        raise RefusedError(
            "without `personal` or `pool` there is nothing to join; nothing was kept"
        )
    given = _given(office, joining.consents)
    invited = office.invitations.verify(joining.ticket, int(time.time()))
    own = [*(NewEvent(item, "like") for item in joining.favourites), *joining.purchases]
    with office.database.writing() as tx:
        if joining.token and members.has_token(tx, joining.token):
            return Joined(0, {}, joining.token)
        id_, token = office.members.create(tx, joining.token)
        member = office.members.read(tx, "join", THE_MEMBER, id_)
        member.consents = given
        first, second = _accept(office, tx, member, invited), _add(office, tx, member, own, "")
    skipped = Counter(first.skipped) + Counter(second.skipped)
    return Joined(first.added + second.added, dict(skipped), token)


def accept(office: Office, id_: bytes, ticket: str) -> Added:
    """A member takes up another company's invitation."""
    invited = office.invitations.verify(ticket, int(time.time()))
    with office.using(id_, "accept an invitation") as (tx, member):
        return _accept(office, tx, member, invited)


def add_own(office: Office, id_: bytes, new: Sequence[NewEvent]) -> Added:
    with office.using(id_, "add events") as (tx, member):
        return _add(office, tx, member, new, "")


def add_from_company(office: Office, company: str, customer: str, new: Sequence[NewEvent]) -> Added:
    """A stranger and a member who said no get the same refusal, and their data is not read."""
    refusal = DeniedError("this customer has not consented; nothing was kept. Send an invitation.")
    with office.database.reading() as tx:
        id_ = member_for(tx, office.invitations.pseudonym(company, customer))
        if id_ is None or not _collects(members.consents_of(tx, id_) or set()):
            raise refusal
    with office.using(id_, "add events", company) as (tx, member):
        if not _collects(member.consents):
            raise refusal
        return _add(office, tx, member, new, company)


def grant(office: Office, id_: bytes, answers: Mapping[Purpose, bool]) -> None:
    if given := _given(office, answers):
        with office.using(id_, "consent to " + ", ".join(sorted(given))) as (tx, member):
            member.consents |= given
            _save(office, tx, member)


def member_for(tx: Transaction, pseudonym: bytes) -> bytes | None:
    id_: bytes | None = tx.scalar(sql.select(customers.c.member).filter_by(pseudonym=pseudonym))
    return id_


def _given(office: Office, answers: Mapping[Purpose, bool]) -> set[str]:
    given: set[str] = {purpose for purpose, answer in answers.items() if answer}
    if unused := given.difference(office.purposes):
        raise InputError(f"this site has no use for `{min(unused)}`; leave that consent out")
    return given


def _collects(consents: set[str]) -> bool:
    return "collect" in consents and bool(consents & {"personal", "pool"})


def _accept(office: Office, tx: Transaction, member: Member, invited: Invited) -> Added:
    owner = member_for(tx, invited.customer)
    if owner is None:
        tx.execute(customers.insert(), {"pseudonym": invited.customer, "member": member.id})
    elif owner != member.id:
        raise RefusedError("this customer is a member already; accept it with that member's token")
    if any(rows_by_key(tx, used_tickets, [invited.id])):
        raise RefusedError("this ticket has been used; ask the company for another")
    tx.execute(used_tickets.insert(), {"id": invited.id, "expires": invited.expires})
    member.record.companies = sorted({*member.record.companies, invited.company})
    if "collect" in member.consents:
        return _add(office, tx, member, invited.events, invited.company)
    members.write(tx, member)
    return Added(0, {"no consent to collect": len(invited.events)} if invited.events else {})


def _add(
    office: Office, tx: Transaction, member: Member, new: Sequence[NewEvent], source: str
) -> Added:
    if new and not member.consents & {"personal", "pool"}:
        raise DeniedError("no consent covers these events; consent to `personal` or `pool` first")
    position, before = ledger.size(tx), len(member.record.events)
    clock = office.oldest_kept, int(time.time()), position
    added = events.add(member.record, new, source, office.products.current(tx), clock)
    if len(member.record.events) > before:
        member.changed = position
    _save(office, tx, member)
    return added


def _save(office: Office, tx: Transaction, member: Member) -> None:
    if (
        points.recluster(tx, member, office.products.current(tx))
        and len(member.record.stays) > _MOST_STAYS
    ):
        raise RefusedError(f"a member can enter clusters at most {_MOST_STAYS:,} times")
    members.write(tx, member)
