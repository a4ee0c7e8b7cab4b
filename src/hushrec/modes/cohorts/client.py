"""A device in the cohorts mode, in Python. It ranks for itself, from what the pinned key signed."""

import math
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Unpack

import numpy as np

from hushrec.client.pins import Source, read_pins
from hushrec.client.transport import Transport
from hushrec.errors import InputError, VerificationError
from hushrec.models import file
from hushrec.models.model import History, Model, Recommendation
from hushrec.models.query import Filters
from hushrec.models.ranking import Shelf
from hushrec.modes.cohorts.models import NeighboursModel, TreeModel
from hushrec.protocols.cohorts import hyrec
from hushrec.protocols.cohorts.messages import Choice, Offer, Wanted
from hushrec.protocols.stamp import STAMP_HEADER, verify_stamp
from hushrec.site.pool import as_rows

FRESH_FOR = 300  # seconds: a withdrawal reaches a device's next list within this


class CohortDevice(AbstractContextManager["CohortDevice"]):
    """`pins` is the site's party.json. Neighbours and ratings need a member's `token`.

    Items are named COMPANY/ID. Nothing is stored.
    """

    def __init__(self, site: str, pins: Source, token: str = "") -> None:
        self._party = read_pins(pins, site).party
        self._as_anyone = Transport(site, self._party.certificate)
        self._as_member = Transport(site, self._party.certificate, token)
        self._model: Model | None = None
        self._met: tuple[Model, Offer] | None = None
        self._serial, self._tag = 0, ""
        self._synced_at = self._met_at = -math.inf

    def __exit__(self, *_: object) -> None:
        self._as_anyone.close()
        self._as_member.close()

    def sync(self) -> Model:
        """Fetch the tree if it has changed. The request is the same for everyone."""
        response = self._as_anyone.send("GET", "/v1/model", headers={"If-None-Match": self._tag})
        if self._model is None or response.status_code != 304:
            stamp = response.headers.get(STAMP_HEADER, "")
            if (serial := verify_stamp(self._party, response.content, stamp)) < self._serial:
                raise VerificationError("the site sent older cohorts than it sent before")
            self._model = _tree(response.content)
            self._serial, self._tag = serial, response.headers.get("ETag", "")
        self._synced_at = time.time()
        return self._model

    def recommend(
        self, history: History = (), n: int = 10, **filters: Unpack[Filters]
    ) -> list[Recommendation]:
        """Walk the tree, here. The history is not sent."""
        return self._fresh().recommend(history, n, **filters)

    def meet(self, rounds: int = hyrec.ROUNDS) -> None:
        """Look for nearer neighbours. The site keeps them for the next time, on any device."""
        for _ in range(rounds):
            self._round()

    def from_neighbours(self, n: int = 10, **filters: Unpack[Filters]) -> list[Recommendation]:
        """A list for the member's history as of the last round, which is renewed when stale."""
        model, offer = self._met if self._met and _is_fresh(self._met_at) else self._round()
        if not isinstance(exclude := filters.get("exclude", ()), str):
            filters["exclude"] = [*exclude, *offer.declined]
        return model.recommend(offer.own, n, **filters)

    def ratings(self, items: Sequence[str]) -> list[float | None]:
        """How the member would rate each item. The site works these out."""
        if isinstance(items, str):
            raise InputError('give a list of ids, such as ["acme/p1"]')
        return list(self._call("ratings", Wanted(list(items)), list[float | None]))

    def _round(self) -> tuple[Model, Offer]:
        self._met, tree = None, self._fresh()
        offer: Offer = self._call("offer", None, Offer)
        model, nearest = choose(tree, offer)
        self._call("choice", Choice(offer.ticket, nearest))
        offer.histories = []  # only the neighbours' are kept
        self._met, self._met_at = (model, offer), time.time()
        return self._met

    def _fresh(self) -> Model:
        return self._model if self._model and _is_fresh(self._synced_at) else self.sync()

    def _call(self, route: str, body: object, reply: Any = Any) -> Any:
        return self._as_member.call("POST", f"/v1/me/cohorts/{route}", body, reply=reply)


def choose(tree: Model, offer: Offer) -> tuple[Model, list[int]]:
    """The model of an offer's nearest histories, and their places. Unknown items are left out."""
    catalog = tree.catalog
    known = {k: catalog.positions[id_] for k, id_ in enumerate(offer.items) if id_ in catalog}
    offered = as_rows(
        ((known[k] for k in row if k in known) for row in offer.histories), len(catalog)
    )
    own = Shelf(catalog, tree.weights.popularity).find_weighted(offer.own)
    history = np.array(list(own), np.intp), np.array(list(own.values()), np.float32)
    nearest = hyrec.nearest(offered, *history)
    return NeighboursModel(tree.contents, offered[nearest]), nearest.tolist()


def _tree(data: bytes) -> Model:
    contents = file.decode(data, "the site's model")
    if contents.card.mode != "cohorts":
        raise InputError("this site is not in the cohorts mode; use the client for its own")
    with file.checking("the site's model"):
        return TreeModel(contents)


def _is_fresh(since: float) -> bool:
    return 0 <= time.time() - since < FRESH_FOR
