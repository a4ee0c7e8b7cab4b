"""One person's device: it keeps their history, and ranks it against the site's model."""

from pathlib import Path
from typing import Self, Unpack

import httpx
import msgspec

from hushrec.client.pins import Source, read_pins
from hushrec.client.transport import Transport
from hushrec.data.output import save_bytes
from hushrec.errors import InputError, VerificationError
from hushrec.models import file
from hushrec.models.model import Model, Recommendation
from hushrec.models.query import Filters
from hushrec.protocols.network import Party
from hushrec.protocols.stamp import STAMP_HEADER, verify_stamp
from hushrec.site.promotions import Promotions
from hushrec.store.documents import read_document, write_document

_STATE, _MODEL = "device.json", "model.hush"


class State(msgspec.Struct, tag_field="file", tag="device 1", forbid_unknown_fields=True):
    history: dict[str, float] = {}
    serial: int = 0  # of the newest model that was accepted
    tag: str = ""  # its ETag
    ticket: str = ""  # the last that was used


def fetch_model(transport: Transport, site: Party) -> Model:
    return _verified(transport.send("GET", "/v1/model"), site)[0]


def _verified(response: httpx.Response, site: Party) -> tuple[Model, int]:
    serial = verify_stamp(site, response.content, response.headers.get(STAMP_HEADER, ""))
    return Model(file.decode(response.content, "the site's model")), serial


class Device:
    """`pins` is network.json, or a lone site's party.json. Without `folder`, nothing is stored."""

    def __init__(self, site: str, pins: Source, folder: Source | None = None) -> None:
        self._pins = read_pins(pins, site)
        self._transport = Transport(site, self._pins.party.certificate)
        self._folder = None if folder is None else Path(folder)
        self._state, self._model = State(), None
        self._promotions: Promotions | None = None
        if self._folder:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if (self._folder / _STATE).exists():
                self._state = read_document(self._folder / _STATE, State, "a device's own file")
            if (self._folder / _MODEL).exists():
                self._model = Model(file.read(self._folder / _MODEL))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transport.close()

    @property
    def history(self) -> dict[str, float]:
        """Each item, and the strength of the interest in it."""
        return dict(self._state.history)

    def add(self, *items: str, weight: float = 1.0) -> None:
        if not 0 < weight <= 1 or not all(isinstance(item, (str, int)) for item in items):
            raise InputError('give item ids, as in add("b1", "b2"), and a weight above 0, up to 1')
        for item in map(str, items):
            self._state.history[item] = max(weight, self._state.history.get(item, 0))
        self._save()

    def remove(self, *items: str) -> None:
        for item in items:
            self._state.history.pop(str(item), None)
        self._save()

    def sync(self) -> Model:
        """Fetch the site's model if it has changed. The request is the same for everyone."""
        known = {"If-None-Match": self._state.tag} if self._model else {}
        response = self._transport.send("GET", "/v1/model", headers=known)
        if self._model and response.status_code == 304:
            return self._model
        model, serial = _verified(response, self._pins.party)
        if serial < self._state.serial:
            raise VerificationError("the site sent an older model than the one that it sent before")
        self._model = model
        self._state.serial, self._state.tag = serial, response.headers.get("ETag", "")
        if self._folder:
            save_bytes(self._folder / _MODEL, response.content)
        self._save()
        return self._model

    def recommend(self, n: int = 10, **filters: Unpack[Filters]) -> list[Recommendation]:
        """Rank here, with the model of the last `sync`. The history is not sent."""
        model = self._ranker()
        if self._promotions is None or self._promotions.catalog is not model.catalog:
            self._promotions = Promotions.of(model.catalog)
        return model.recommend(self._state.history, n, **self._promotions.added_to(filters))

    def _ranker(self) -> Model:
        return self._model or self.sync()

    def _save(self) -> None:
        if self._folder:
            write_document(self._folder / _STATE, self._state)
