"""The model that a site serves.

The last fit is stored, so the site serves it whatever else is down. Hiding or removing an item
masks it at once. Any other change marks the fit as stale, and `refit` brings it up to date.
"""

import secrets
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hushrec.crypto.identity import SecretKeys
from hushrec.data.catalog import Catalog, Item
from hushrec.errors import NotFoundError, UnavailableError
from hushrec.models import file
from hushrec.models.model import Model
from hushrec.models.popular import from_popularity
from hushrec.protocols.stamp import stamp
from hushrec.site import bundle, catalog
from hushrec.site.payload import Payload
from hushrec.site.promotions import Promotions
from hushrec.store import facts, ledger
from hushrec.store.database import Database, Transaction

Fit = Callable[[Transaction, Catalog], Model]
MOST_REMOVED = 50_000


class Download(NamedTuple):
    payload: Payload
    stamp: str


class Shown(NamedTuple):
    model: Model
    latest: Model  # its "popularity" is the order of the dates added
    promotions: Promotions


def mark_stale(tx: Transaction) -> None:
    facts.put(tx, "inputs", secrets.token_bytes(16))


class Window(ABC):
    """What the routes for lists and for the catalog need, in any mode."""

    _database: Database
    _shown: Shown | None

    @property
    def shown(self) -> Shown:
        if self._shown is None:
            raise NotFoundError("there is no model yet; import a catalog or publish a model")
        return self._shown

    def update_catalog(self, items: Sequence[Item], *, replace: bool) -> int:
        with self._database.writing() as tx:
            size = catalog.update(tx, items, int(time.time()), replace=replace)
            mark_stale(tx)
        self.mask()
        return size

    def set_hidden(self, ids: Collection[str], hidden: bool) -> None:
        with self._database.writing() as tx:
            catalog.set_hidden(tx, ids, hidden)
        self.mask()

    @abstractmethod
    def mask(self) -> None:
        """Follow a change to the catalog."""


class _Basis(NamedTuple):
    """What is shown follows from these two."""

    fit: bytes | None
    edition: bytes | None

    @classmethod
    def of(cls, tx: Transaction) -> "_Basis":
        return cls(facts.get(tx, "fitted inputs"), facts.get(tx, catalog.EDITION))


class Showcase(Window):
    def __init__(self, database: Database, keys: SecretKeys, fit: Fit) -> None:
        self._database, self._keys, self._fit = database, keys, fit
        self._showing = threading.RLock()
        self._shown, self._basis = None, _Basis(None, None)
        self._fitted: Model | None = None
        self._entered: dict[str, tuple[Download, int]] = {}  # with its serial number
        self.mask()

    def refit(self) -> None:
        with self._database.locks.turn("fit"):
            self.mask()
            with self._database.reading() as tx:
                inputs = facts.get(tx, "inputs")
                if inputs == facts.get(tx, "fitted inputs") or not len(items := catalog.read(tx)):
                    return
                fitted = self._fit(tx, items).contents._replace(evidence={})
            with self._database.writing() as tx:
                facts.put(tx, "model", file.encode(fitted))
                facts.put(tx, "fitted inputs", inputs or b"")
                if self._fitted is not None:
                    _note_removed(tx, self._fitted.catalog, fitted.catalog)
            self.mask()
        self.download()

    def mask(self) -> None:
        """Show the stored fit, less what the catalog now hides or lacks, whoever changed them."""
        with self._showing, self._database.reading() as tx:
            if (basis := _Basis.of(tx)) == self._basis:
                return
            if basis.fit != self._basis.fit and (stored := facts.get(tx, "model")):
                self._fitted = Model(file.decode(stored, "the stored model"))
            if self._fitted is not None:
                model = catalog.masked(tx, self._fitted)
                self._shown = Shown(model, by_date(model), Promotions.of(model.catalog))
            self._basis = basis
            self._entered.clear()

    def download(self) -> Download:
        """Each model is in the ledger before any device can have it."""
        return self._offered("model", lambda: file.encode(self.shown.model.contents))[0]

    def bundle(self) -> Download:
        return self._offered("bundle", self._bundled)[0]

    def neighbours(self, item: str) -> Download:
        """Signed with the serial number of the bundle that they go with."""
        with self._showing:
            serial, model = self._offered("bundle", self._bundled)[1], self.shown.model
        data = bundle.neighbours(model, item)
        return Download(Payload(data), stamp(self._keys, "neighbours", data, serial))

    def _bundled(self) -> bytes:
        with self._database.reading() as tx:
            removed = _removed(tx)
        return bundle.encode(self.shown.model, removed)

    def _offered(self, what: str, encoded: Callable[[], bytes]) -> tuple[Download, int]:
        """A device refuses a file older than its last, which another process may have sent."""
        with self._showing:
            if self._database.shared:
                with suppress(UnavailableError):
                    self.mask()
            while what not in self._entered and not self._enter(what, encoded()):
                self.mask()
            return self._entered[what]

    def _enter(self, what: str, data: bytes) -> bool:
        """Not if it is out of date. The serial is from the clock, so it rises after a restore."""
        payload = Payload(data)
        with self._database.writing() as tx:
            if _Basis.of(tx) != self._basis:
                return False
            serial = int(facts.get(tx, f"{what} serial") or 0)
            if facts.put_changed(tx, f"{what} served", payload.tag):
                serial = max(serial + 1, time.time_ns() // 10**6)
                facts.put(tx, f"{what} serial", b"%d" % serial)
                entry = {"what": what, "serial": serial, "sha256": payload.tag}
                ledger.append(tx, [entry | {"epsilon": self.shown.model.guarantee.epsilon}])
        self._entered[what] = Download(payload, stamp(self._keys, what, data, serial)), serial
        return True


def _removed(tx: Transaction) -> NDArray[np.uint32]:
    return np.frombuffer(facts.get(tx, "removed") or b"", "<u4")


def _note_removed(tx: Transaction, old: Catalog, new: Catalog) -> None:
    """Browsers may still hold these items as neighbours, so later bundles name them."""
    former = np.concatenate([_removed(tx), bundle.fingerprints(old.ids)])
    removed = former[~np.isin(former, bundle.fingerprints(new.ids))]
    facts.put(tx, "removed", removed[-MOST_REMOVED:].tobytes())


def by_date(model: Model) -> Model:
    """Only items with a date. Ranks stand in for the dates, which float32 cannot tell apart."""
    items = Catalog(item for item in model.catalog if item.added is not None)
    ranks = np.unique([item.added or 0 for item in items], return_inverse=True)[1]
    return Model(file.Contents(model.card, items, from_popularity(ranks.astype(np.float32)), {}))
