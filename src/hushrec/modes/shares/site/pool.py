"""The releases that a site's model is fitted to: those of rounds, and of the published model."""

import sqlalchemy as sql
from msgspec.structs import replace

from hushrec.data.catalog import Catalog
from hushrec.models.card import Card, Guarantee
from hushrec.models.model import Model
from hushrec.modes.shares.evidence import KEPT_FOR, fitted, releases_of
from hushrec.privacy.budget import Budget
from hushrec.protocols.shares.release import Release
from hushrec.protocols.shares.sealing import decode, encode, release_digest
from hushrec.site import account, catalog
from hushrec.site.showcase import mark_stale
from hushrec.store import facts, ledger
from hushrec.store.database import Transaction, put_rows, table_of

releases = table_of(
    "releases",
    number=sql.BigInteger,  # A round's number, or below zero for a release of the published model
    time=sql.BigInteger,
    body=sql.LargeBinary,
)
_Body = tuple[Release, list[bytes]]  # with the nodes' signatures


def add(tx: Transaction, number: int, release: Release, signatures: list[bytes]) -> None:
    body = encode((release, signatures))
    put_rows(tx, releases, [{"number": number, "time": release.time, "body": body}])
    mark_stale(tx)


def find(tx: Transaction, number: int) -> _Body | None:
    body = tx.scalar(sql.select(releases.c.body).where(releases.c.number == number))
    return None if body is None else decode(body, _Body)


def recent(tx: Transaction) -> list[Release]:
    newest = sql.select(sql.func.max(releases.c.time)).scalar_subquery()
    wanted = sql.select(releases.c.body).where(releases.c.time > newest - KEPT_FOR)
    bodies = tx.scalars(wanted.order_by(releases.c.time, releases.c.number))
    return [decode(body, _Body)[0] for body in bodies]


def fit(budget: Budget, tx: Transaction, items: Catalog) -> Model:
    name = (facts.get(tx, "model name") or b"ease").decode()
    return fitted(Card("shares", name, Guarantee.of(budget, account.spent(tx))), items, recent(tx))


def publish(tx: Transaction, budget: Budget, model: Model, now: int) -> None:
    """Take a model's releases and catalog in place of the last one's, if the account allows.

    The site fits its own weights to them. The newest release is charged from today, however long
    ago it was made, and those that it builds on keep their distance from it.
    """
    brought = releases_of(model)
    delay = now - max((spend.time for spend in model.guarantee.spends), default=now)
    spends = [replace(spend, time=spend.time + delay) for spend in model.guarantee.spends]
    account.check(tx, budget, spends, now)
    account.book(tx, spends)
    catalog.take_from_model(tx, model.catalog)
    tx.execute(releases.delete().where(releases.c.number < 0))
    for number, release in enumerate(brought, -len(brought)):
        add(tx, number, release, [])
    facts.put(tx, "model name", model.card.model.encode())
    mark_stale(tx)
    digests = [release_digest(release).hex() for release in brought]
    ledger.append(tx, [{"what": "published", "releases": digests, "spends": spends}])
