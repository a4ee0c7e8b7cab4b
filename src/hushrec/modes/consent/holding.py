"""The temporary store: it has the clusters decrypted, has models fitted, and forgets the data.

- A model is only in memory, and answers only while no data has been taken away since its access.
- Histories are dropped as soon as the fit is done. A model that keeps them is dropped after τ.
- New events count only once 20 members have brought some, so that no one change shows by itself.
- While a fit is under way the popular list answers, and before that the catalog alone.
"""

import math
import threading
import time
from dataclasses import dataclass, replace

from hushrec.models.model import Model
from hushrec.modes.consent import training
from hushrec.modes.consent.office import Office
from hushrec.site import catalog as products
from hushrec.site import members
from hushrec.site.custody import ADMITTED, CONTRIBUTORS, GENERATION, admitted
from hushrec.site.pool import Pool
from hushrec.store import facts, ledger
from hushrec.store.database import Transaction, rows_by_key

_RENEW_AT = 0.8  # of τ


@dataclass(frozen=True)
class Held:
    model: Model
    together: Model | None
    access: int | None  # None where no member's data went into it
    generation: bytes | None
    masked: bytes | None = b""  # the version of the catalog that decides what it shows
    expires: float = math.inf
    successor: "Held | None" = None  # what answers once it has expired


class Holding:
    def __init__(self, office: Office) -> None:
        self._office, self._settings = office, office.home.settings
        self._held: Held | None = None
        self._fitted: object = None  # the versions, and the admission, of the last fit
        self._fitted_at = self._asked_at = -math.inf
        self._renew_at = math.inf
        self._lock = threading.Lock()

    def current(self, tx: Transaction) -> Held:
        """Ask inside the transaction that logs the list, so that no withdrawal can come between."""
        self._asked_at = time.monotonic()
        generation, version = _versions(tx)
        with self._lock:
            self._forget_if_due(generation)
            if (held := self._held) is None or (held.access is None and held.masked != version):
                catalog = self._office.products.current(tx)
                bare = training.fit("popular", Pool.of([]).histories, catalog)
                held = Held(bare, None, None, generation)
            self._held = held if held.masked == version else _masked(tx, held, version)
            return self._held

    def forget(self) -> None:
        """On a timer of its own, so that a long fit cannot keep the last model past τ."""
        with self._office.database.reading() as tx, self._lock:
            self._forget_if_due(_versions(tx)[0])

    def refresh(self) -> None:
        """A model that has to be forgotten is renewed only while lists are being asked for."""
        now = time.monotonic()
        with self._office.database.reading() as tx:
            versions, seen = _versions(tx), admitted(tx)
            rested = not seen or now - self._fitted_at >= self._settings.refresh_seconds
            grown = rested and members.changed_since(tx, seen) >= CONTRIBUTORS
        lapsing = now > self._renew_at and self._asked_at > self._fitted_at
        if grown or lapsing or (versions, seen) != self._fitted:
            self._fitted, self._fitted_at = self._read_and_fit(now, admit=grown), now

    def _read_and_fit(self, now: float, *, admit: bool) -> object:
        office = self._office
        with office.database.writing() as tx:
            if admit:
                facts.put(tx, ADMITTED, b"%d" % ledger.size(tx))
            versions, seen, catalog = _versions(tx), admitted(tx), office.products.current(tx)
            if not (seen and (access := office.access_pool(tx, "the recommender"))):
                self._renew_at = math.inf
                return versions, seen
        pool = Pool.read(office, access, seen, catalog)
        popular = training.fit("popular", pool.histories, catalog)
        self._fit(pool, Held(popular, None, access.position, versions[0]), now)
        return versions, seen

    def _fit(self, pool: Pool, popular: Held, now: float) -> None:
        if self._held is None or self._held.access is None:
            self._hold(popular)
        catalog, tau = popular.model.catalog, self._settings.tau_seconds
        name = self._settings.model
        model = training.fit(None if name == "ease" else name, pool.histories, catalog)
        lasting = replace(popular, together=training.fit_together(*pool.baskets(catalog), catalog))
        lifetime = tau if model.holds_histories else math.inf
        self._hold(replace(lasting, model=model, expires=now + lifetime, successor=lasting))
        self._renew_at = now + _RENEW_AT * lifetime

    def _hold(self, held: Held) -> None:
        with self._office.database.reading() as tx:
            held = _masked(tx, held, _versions(tx)[1])
        with self._lock:
            self._held = held

    def _forget_if_due(self, generation: bytes | None) -> None:
        if self._held and self._held.generation != generation:
            self._held = None
        elif self._held and time.monotonic() > self._held.expires:
            self._held = self._held.successor


def _versions(tx: Transaction) -> tuple[bytes | None, bytes | None]:
    found = dict(tuple(row) for row in rows_by_key(tx, facts.facts, [GENERATION, products.EDITION]))
    return found.get(GENERATION), found.get(products.EDITION)


def _masked(tx: Transaction, held: Held, version: bytes | None) -> Held:
    together = held.together and products.masked(tx, held.together)
    return replace(held, model=products.masked(tx, held.model), together=together, masked=version)
