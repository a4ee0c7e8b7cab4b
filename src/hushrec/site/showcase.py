"""The model that a site serves.

The last fit is stored, so the site serves it whatever else is down. Hiding or removing an item
masks it at once. Any other change marks the fit as stale, and `refit` brings it up to date.
"""

import hashlib
import secrets
import threading
import time
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

from hushrec.crypto.identity import SecretKeys
from hushrec.data.catalog import Catalog, Item
from hushrec.errors import NotFoundError
from hushrec.models import file
from hushrec.models.model import Model
from hushrec.models.popular import from_popularity
from hushrec.protocols.stamp import stamp
from hushrec.site import catalog
from hushrec.store import facts, ledger
from hushrec.store.database import Database, Transaction

Fit = Callable[[Transaction, Catalog], Model]


class Download(NamedTuple):
    data: bytes
    tag: str
    stamp: str


class Shown(NamedTuple):
    model: Model
    latest: Model  # its "popularity" is the order of the dates added


def mark_stale(tx: Transaction) -> None:
    facts.put(tx, "inputs", secrets.token_bytes(16))


class Showcase:
    def __init__(self, database: Database, keys: SecretKeys, fit: Fit) -> None:
        self._database, self._keys, self._fit = database, keys, fit
        self._fitting, self._showing = threading.Lock(), threading.Lock()
        self._shown: Shown | None = None
        self._download: Download | None = None
        with database.reading() as tx:
            stored = facts.get(tx, "model")
        self._fitted = Model(file.decode(stored, "the stored model")) if stored else None
        self.mask()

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

    def refit(self) -> None:
        with self._fitting:
            with self._database.reading() as tx:
                inputs = facts.get(tx, "inputs")
                if inputs == facts.get(tx, "fitted inputs") or not len(items := catalog.read(tx)):
                    return
                fitted = self._fit(tx, items).contents._replace(evidence={})
            with self._database.writing() as tx:
                facts.put(tx, "model", file.encode(fitted))
                facts.put(tx, "fitted inputs", inputs or b"")
            self._fitted = Model(fitted)
            self.mask()
        self.download()

    def mask(self) -> None:
        """Show the last fit, less what the catalog now hides or lacks."""
        with self._showing:
            if (fitted := self._fitted) is None:
                return
            with self._database.reading() as tx:
                model = catalog.masked(tx, fitted)
            self._shown, self._download = Shown(model, _by_date(model)), None

    def download(self) -> Download:
        """Each model is in the ledger before any device can have it."""
        with self._showing:
            if self._download is None:
                data = file.encode(self.shown.model.contents)
                tag = hashlib.sha256(data).hexdigest()
                self._download = Download(data, tag, stamp(self._keys, data, self._serial(tag)))
            return self._download

    def _serial(self, tag: str) -> int:
        """From the clock, so that it rises even after a restore."""
        with self._database.writing() as tx:
            serial = int(facts.get(tx, "serial") or 0)
            if facts.put_changed(tx, "served", tag):
                serial = max(serial + 1, time.time_ns() // 10**6)
                facts.put(tx, "serial", b"%d" % serial)
                epsilon = self.shown.model.guarantee.epsilon
                ledger.append(
                    tx, [{"what": "model", "serial": serial, "sha256": tag, "epsilon": epsilon}]
                )
        return serial


def _by_date(model: Model) -> Model:
    """Only items with a date. Ranks stand in for the dates, which float32 cannot tell apart."""
    items = Catalog(item for item in model.catalog if item.added is not None)
    ranks = np.unique([item.added or 0 for item in items], return_inverse=True)[1]
    return Model(file.Contents(model.card, items, from_popularity(ranks.astype(np.float32)), {}))
