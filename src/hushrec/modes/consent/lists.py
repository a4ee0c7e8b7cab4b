"""Serving a list: rank, pay the clusters, log it, commit, and only then sign."""

import secrets
import time
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Future
from typing import NamedTuple

from msgspec.structs import replace

from hushrec.errors import HushrecError, RefusedError
from hushrec.models.model import Model, Recommendation
from hushrec.modes.consent import companies, points
from hushrec.modes.consent.forms import Company, Invitation, Served, Wish
from hushrec.modes.consent.holding import Held, Holding
from hushrec.modes.consent.invitations import TO_GUESTS
from hushrec.modes.consent.office import Office
from hushrec.modes.consent.signed import Receipt, hash_of, sign, text_of
from hushrec.site import members
from hushrec.site.batching import Batcher
from hushrec.site.member_record import Event, interest
from hushrec.site.members import Member
from hushrec.store import ledger
from hushrec.store.database import Transaction

_BATCH, _MOST_WAITING = 256, 10_000


class Draft(NamedTuple):
    wish: Wish
    company: Company
    model: Model
    results: list[Recommendation]

    def clusters(self) -> set[str]:
        """Those whose members stand behind the listed items."""
        catalog, popularity = self.model.catalog, self.model.weights.popularity
        positions = (catalog.positions[result.item] for result in self.results)
        backed = [catalog.items[position] for position in positions if popularity[position] > 0]
        if backed and self.wish.category:
            return {points.cluster_name(self.wish.category)}
        return points.clusters_of(backed)

    def receipt(self, now: int, position: int, access: int | None, paid: dict[str, int]) -> str:
        items = [result.item.partition("/")[2] for result in self.results]
        links = [self.model.catalog[result.item].link for result in self.results]
        guest, site = secrets.token_hex(16), self.company.site
        return text_of(Receipt(guest, now, self.wish, site, items, links, position, access, paid))


def draft(
    held: Held,
    wish: Wish,
    company: Company,
    history: Mapping[str, float] | None = None,
    declined: Collection[str] = (),
) -> Draft:
    """A basket by itself goes to bought-together, if that knows any of it."""
    basket, model = [f"{company.name}/{id_}" for id_ in wish.basket], held.model
    if not history and held.together and _knows(held.together, basket):
        model = held.together
    results = (
        model.recommend(
            {**history, **dict.fromkeys(basket, 1.0)} if history else basket,
            wish.n,
            vendors=[company.name],
            categories=[wish.category] if wish.category else (),
            exclude=declined,
        )
        if len(model.catalog)
        else []
    )
    return Draft(wish, company, model, results)


class Lists:
    def __init__(self, office: Office, holding: Holding) -> None:
        self._office, self._holding = office, holding
        self._batcher: Batcher[Wish, Served] = Batcher(self._for_guests, _BATCH, _MOST_WAITING)

    def for_guest(self, wish: Wish) -> Future[Served]:
        return self._batcher.submit(wish)

    def for_member(self, id_: bytes, wish: Wish) -> Served:
        """Their history is read afresh, so a new event changes the next list."""
        with self._office.database.reading() as tx:
            company, consents = companies.find(tx, wish.company), members.consents_of(tx, id_)
        if "personal" not in (consents or ()):
            return replace(self.for_guest(wish).result(), invitation=None)
        with self._office.using(id_, "personal list", company.name) as (tx, member):
            held = self._holding.current(tx)
            own = draft(held, wish, company, *interest(self._kept(member)))
            (body,) = _record(tx, held, [own])
        return self.served(own, body, None)

    def ratings(self, id_: bytes, items: Sequence[str]) -> list[float | None]:
        with self._office.using(id_, "predicted ratings") as (tx, member):
            model = self._holding.current(tx).model
            if not model.predicts_ratings or "personal" not in member.consents:
                raise RefusedError("this needs `personal` consent, and a fitted pearson model")
            rated = {e.item: e.value for e in self._kept(member) if e.value is not None}
            return [guess and round(guess, 1) for guess in model.predict(rated, items)]

    def served(self, own: Draft, body: str, invitation: Invitation | None) -> Served:
        """Scores stay here: differences between them could give a member away."""
        titles = [own.model.catalog[result.item].title for result in own.results]
        because = [result.because for result in own.results]
        return Served(sign(self._office.home.keys, body), titles, because, invitation)

    def _kept(self, member: Member) -> list[Event]:
        return self._office.kept(member) if "personal" in member.consents else []

    def _for_guests(self, wishes: list[Wish]) -> list[Served | Exception]:
        with self._office.database.writing() as tx:
            held = self._holding.current(tx)
            found = companies.find_all(tx, {wish.company for wish in wishes})
            outcomes = [_drafted(held, wish, found) for wish in wishes]
            bodies = iter(_record(tx, held, [d for d in outcomes if isinstance(d, Draft)]))
        return [
            self.served(d, next(bodies), TO_GUESTS) if isinstance(d, Draft) else d for d in outcomes
        ]


def _drafted(held: Held, wish: Wish, found: dict[str, Company]) -> Draft | HushrecError:
    try:
        return draft(held, wish, companies.known(found, wish.company))
    except HushrecError as error:
        return error


def _record(tx: Transaction, held: Held, drafts: Sequence[Draft]) -> list[str]:
    """The payment and the entry are one transaction, so a receipt pays exactly once."""
    if not drafts:
        return []
    now, start = int(time.time()), ledger.size(tx)
    payments = points.pay(tx, [(own.company, own.clusters()) for own in drafts], now)
    bodies = [
        own.receipt(now, position, held.access, paid)
        for position, (own, paid) in enumerate(zip(drafts, payments, strict=True), start)
    ]
    ledger.append(
        tx, [{"what": "list", "access": held.access, "receipt": hash_of(b)} for b in bodies]
    )
    return bodies


def _knows(model: Model, ids: list[str]) -> bool:
    starts, positions = model.weights.people.indptr, model.catalog.positions
    return any(
        starts[positions[id_]] < starts[positions[id_] + 1] for id_ in ids if id_ in positions
    )
