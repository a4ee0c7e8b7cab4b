"""Clusters, and the points that they are paid.

A cluster keeps a running total of what it has paid each member, and a member notes that total on
entering and on leaving. So paying a cluster changes one row, however many members it has.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import sqlalchemy as sql

from hushrec.data.catalog import Catalog, Item
from hushrec.modes.consent.companies import companies
from hushrec.modes.consent.forms import UNITS, Company
from hushrec.site.custody import clusters
from hushrec.site.member_record import Record, Stay
from hushrec.site.members import EVERYONE, Member
from hushrec.store import facts, ledger
from hushrec.store.database import Transaction, put_rows, rows_by_key, table_of

UNCATEGORISED = "uncategorised"
_BYTES, _NUMBER = sql.LargeBinary, sql.BigInteger
deductions = table_of("deductions", 2, cluster=_BYTES, position=_NUMBER, each=_NUMBER)

_SAVE_CLUSTER = clusters.update().where(clusters.c.name == sql.bindparam("key"))
_SAVE_COMPANY = companies.update().where(companies.c.name == sql.bindparam("key"))


@dataclass
class Cluster:
    members: int = 0
    earned: int = 0  # by each member, since the beginning
    left_over: int = 0


@dataclass
class _Payer:
    day: int
    paid_today: int
    paid: int


def cluster_name(category: str) -> str:
    name = category.casefold()[:200]
    return UNCATEGORISED if name in ("", EVERYONE) else name


def clusters_of(items: Iterable[Item]) -> set[str]:
    return set(map(cluster_name, {name for item in items for name in item.categories or ("",)}))


def load(tx: Transaction, names: Iterable[str]) -> dict[str, Cluster]:
    found = {name: Cluster() for name in names}
    for name, *state in rows_by_key(tx, clusters, [name.encode() for name in found]):
        found[name.decode()] = Cluster(*state)
    return found


def recluster(tx: Transaction, member: Member, catalog: Catalog) -> bool:
    """Put a member in the clusters of their events, if they pool. Say whether that moved them."""
    record = member.record
    items = {event.item for event in record.events} if "pool" in member.consents else set()
    wanted = clusters_of(catalog[id_] for id_ in items if id_ in catalog)
    staying = {stay.cluster: stay for stay in record.stays if stay.until is None}
    if wanted == staying.keys():
        return False
    now, moved = ledger.size(tx), load(tx, wanted ^ staying.keys())
    for name, cluster in moved.items():
        cluster.members += 1 if name in wanted else -1
        if name in wanted:
            record.stays.append(Stay(name, now, cluster.earned))
        else:
            staying[name].until, staying[name].earned_after = now, cluster.earned
    put_rows(tx, clusters, [{"name": name.encode(), **vars(c)} for name, c in moved.items()])
    if wanted and not member.pooled:
        member.changed = now
    member.pooled = (member.pooled or now) if wanted else 0
    return True


def pay(
    tx: Transaction, lists: Sequence[tuple[Company, Collection[str]]], now: int
) -> list[dict[str, int]]:
    """For each list, the units that each of its clusters got. Past a company's cap, that is 0."""
    payees, day = load(tx, {name for _, drawn in lists for name in drawn}), now // 86_400
    payers = {
        row.name: _Payer(max(day, row.day), row.paid_today if row.day >= day else 0, row.paid)
        for row in rows_by_key(tx, companies, {company.name for company, _ in lists})
    }
    paid = [_pay_for_list(company, payers[company.name], drawn, payees) for company, drawn in lists]
    if any(any(units.values()) for units in paid):
        tx.execute(_SAVE_CLUSTER, [{"key": name.encode(), **vars(c)} for name, c in payees.items()])
        tx.execute(_SAVE_COMPANY, [{"key": name, **vars(p)} for name, p in payers.items()])
    return paid


def _pay_for_list(
    company: Company, payer: _Payer, drawn: Collection[str], payees: dict[str, Cluster]
) -> dict[str, int]:
    names = sorted(name for name in drawn if payees[name].members)
    left = max(0, company.daily_cap * UNITS - payer.paid_today)
    each = min(company.points_a_list * UNITS, left) // max(len(names), 1)
    for cluster in (payees[name] for name in names):
        cluster.earned += each // cluster.members
        cluster.left_over += each % cluster.members
        payer.paid_today += each
        payer.paid += each
    return dict.fromkeys(names, each)


def balances(tx: Transaction, records: Sequence[Record]) -> list[int]:
    """In units. A deduction can leave one below zero."""
    current = load(tx, {stay.cluster for record in records for stay in record.stays})
    taken: dict[str, list[tuple[int, int]]] = {name: [] for name in current}
    for name, position, each in rows_by_key(tx, deductions, [name.encode() for name in current]):
        taken[name.decode()].append((position, each))

    def earned(stay: Stay) -> int:
        after = current[stay.cluster].earned if stay.until is None else stay.earned_after
        lost = sum(each for position, each in taken[stay.cluster] if stay.covers(position))
        return after - stay.earned_before - lost

    return [sum(map(earned, record.stays)) - record.redeemed for record in records]


def total(tx: Transaction, name: str, more: int = 0) -> int:
    """One of the totals of units that have left members' hands, after adding `more` to it."""
    units = int(facts.get(tx, f"units {name}") or 0) + more
    if more:
        facts.put(tx, f"units {name}", b"%d" % units)
    return units
