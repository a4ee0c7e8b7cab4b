"""Predicted ratings, by the projection. It holds histories, so it stays at the site, and briefly.

It is fitted when a member asks, and dropped after τ, or as soon as data that it saw is taken back.
"""

import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

from hushrec.errors import DeniedError, UnavailableError
from hushrec.models.model import Model
from hushrec.models.projection import ANCHORS
from hushrec.modes.cohorts.training import projected
from hushrec.site import members
from hushrec.site.custody import GENERATION, Custody, admitted
from hushrec.site.pool import Pool
from hushrec.store import facts
from hushrec.store.database import Transaction


class _Held(NamedTuple):
    model: Model | None  # while nobody pools
    basis: tuple[bytes | None, int]
    expires: float


class Predictor:
    def __init__(self, custody: Custody) -> None:
        self._custody, self._fitting = custody, threading.Lock()
        self._held: _Held | None = None

    def ratings(self, id_: bytes, items: Sequence[str]) -> list[float | None]:
        custody = self._custody
        with custody.database.reading() as tx:
            _require_personal(members.consents_of(tx, id_) or set())
        with self._fitting:
            self.forget()
            held = self._held = self._held or self._fitted()
        with custody.using(id_, "predicted ratings") as (tx, member):
            _require_personal(member.consents)
            if held.basis[0] != _basis(tx)[0]:
                raise UnavailableError("a member has just taken data back; ask again")
            rated = {e.item: e.value for e in custody.kept(member) if e.value is not None}
            guesses = held.model.predict(rated, items) if held.model else [None] * len(items)
        return [guess and round(guess, 1) for guess in guesses]

    def forget(self) -> None:
        if held := self._held:
            with self._custody.database.reading() as tx:
                if held.basis != _basis(tx) or time.monotonic() > held.expires:
                    self._held = None

    def _fitted(self) -> _Held:
        custody, model = self._custody, None
        expires = time.monotonic() + custody.home.settings.tau_seconds
        with custody.database.writing() as tx:
            basis, catalog = _basis(tx), custody.products.current(tx)
            access = custody.access_pool(tx, "the projection") if basis[1] else None
        if access:
            pool = Pool.read(custody, access, basis[1], catalog)
            model = projected(pool.histories, catalog, "projection", ANCHORS)
        return _Held(model, basis, expires)


def _basis(tx: Transaction) -> tuple[bytes | None, int]:
    return facts.get(tx, GENERATION), admitted(tx)


def _require_personal(consents: set[str]) -> None:
    if "personal" not in consents:
        raise DeniedError("predicted ratings use your history; consent to `personal` first")
