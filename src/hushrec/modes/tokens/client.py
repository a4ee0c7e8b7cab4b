"""A person's device in the tokens mode: one collection, for use at any number of vendors."""

import os
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Self, Unpack, get_args

import msgspec
import numpy as np

from hushrec.client.pins import Source, read_pins
from hushrec.client.transport import Transport
from hushrec.errors import DeniedError, InputError
from hushrec.models.model import Recommendation
from hushrec.models.query import Filters, Query
from hushrec.modes.tokens import forms
from hushrec.modes.tokens.model import TokenModel
from hushrec.protocols.tokens.tokens import KEPT, SHOWN, pack
from hushrec.protocols.tokens.wallet import Got, Showing, Wallet
from hushrec.site.listing import ItemList
from hushrec.site.promotions import Promotions
from hushrec.store.documents import read_document, write_document

_PATIENCE = 30  # seconds
_FRESH = 300  # seconds for which a download is kept: a busy vendor has new editions far more often
_LONGEST_LIST = 1000


class TokenDevice:
    """Keeps the collection in the file at `path`, or without one for as long as it lives."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self._path, self._lines = path, list[Transport]()
        self.wallet = Wallet()
        if path is not None and Path(path).exists():
            self.wallet = read_document(path, Wallet, "a collection that TokenDevice saved")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for line in self._lines:
            line.close()

    def at(
        self,
        url: str,
        *,
        ticket: Callable[[], str] | None = None,
        showing: Showing = "newest",
        pins: Source | None = None,
    ) -> "Visit":
        """`ticket` fetches one from the host. `pins` is for a vendor with its own certificate."""
        if showing not in get_args(Showing):
            raise InputError('showing is "newest", "registered" or "anonymous"')
        if not (ticket is None or callable(ticket)):
            raise InputError("a ticket lasts a day, so give a function that fetches one")
        certificate = read_pins(pins, url).party.certificate if pins else ""
        self._lines.append(Transport(url, certificate, timeout=_PATIENCE))
        return Visit(self, self._lines[-1], ticket, showing)

    def offer(self) -> str:
        """Up to 16 tokens, as text for a friend, who can find out which items they stand for."""
        return self.wallet.offer()

    def accept(self, offer: str) -> None:
        self.wallet.accept(offer)
        self.save()

    def forget(self) -> None:
        """All that this device holds. A collection at a vendor has its own `erase`."""
        self.wallet = Wallet()
        if self._path is not None:
            Path(self._path).unlink(missing_ok=True)

    def save(self) -> None:
        if self._path is not None:
            write_document(self._path, self.wallet)


class Visit:
    """The device at one vendor, of whatever kind."""

    def __init__(
        self,
        device: TokenDevice,
        line: Transport,
        ticket: Callable[[], str] | None,
        showing: Showing,
    ) -> None:
        self._device, self._line, self._showing = device, line, showing
        self._new_ticket, self._ticket = ticket, ""
        self._ranker: tuple[str, TokenModel] | None = None  # with its ETag
        self._fresh_until = 0.0
        self.url = line.url
        self.terms: forms.Terms = line.call("GET", "/v1/tokens/terms", reply=forms.Terms)
        self._friends = self.terms.user_collections == "friends"

    def exchange(self, item: str) -> forms.Outcome:
        """Do this when the person borrows, buys or likes an item. Says whether it was counted."""
        wallet, url = self._device.wallet, self.url
        if wallet.has_met(url, str(item)):
            return "repeat"
        shown = pack((), SHOWN)  # where they would not be counted, they are not shown
        if self._new_ticket and not self._held:
            shown = wallet.show(url, self._showing, friends=self._friends)
        form = forms.Exchange(str(item), shown)
        if self._new_ticket:
            form.card = wallet.cards.get(url, b"")
            reply: forms.Exchanged = self._as_person("exchange", form, forms.Exchanged)
        else:
            reply = self._line.call("POST", "/v1/tokens/exchange", form, reply=forms.Exchanged)
        self._held = reply.held
        if not reply.held:
            wallet.remove(url, reply.item)
            wallet.keep(Got(reply.token, url, reply.item))
            if reply.card:
                wallet.cards[url] = reply.card
            self._device.save()
        return reply.outcome

    def remove(self, item: str) -> None:
        """From this device. What was counted stays, since nothing says whose it was."""
        self._device.wallet.remove(self.url, str(item))
        self._device.save()

    def recommend(self, n: int = 10, **filters: Unpack[Filters]) -> list[Recommendation]:
        """A vendor that ranks is shown the whole collection, but no ticket with it."""
        query, wallet = Query(n, **filters), self._device.wallet
        tokens = wallet.tokens(friends=self._friends)
        met = wallet.met([self.url, *self.terms.group])
        if self.terms.ranking == "device":
            model = self._collections()
            query = Query(n, **Promotions.of(model.catalog).added_to(filters))
            return model.recommend_for(np.array(tokens, np.uint32), query, met)
        wish: dict[str, Any] = {"n": n, **filters}
        if self._held:
            return _results(self._as_person("list", wish, ItemList))
        wish["tokens"] = pack(tokens, KEPT)
        if not query.include_seen:  # the vendor cannot tell what every token stands for
            wish |= {"n": min(query.offset + n + KEPT, _LONGEST_LIST), "offset": 0}
        results = _results(self._line.call("POST", "/v1/tokens/list", wish, reply=ItemList))
        own = {item for _, item in met}
        start = query.offset - wish.get("offset", 0)
        return [
            result._replace(because=[item for item in result.because if item in own])
            for result in results
            if query.include_seen or result.item not in own
        ][start : start + n]

    def similar(self, item: str, n: int = 10) -> list[Recommendation]:
        reply = self._line.send("GET", "/v1/similar", params={"item": item, "n": n})
        return _results(self._line.decoded(reply, ItemList))

    def held(self) -> forms.Held:
        """All that the vendor holds for this person."""
        return self._holding("held", {})

    def consent(self, name: str = "", items: Iterable[str] = ()) -> forms.Held:
        """Have the vendor hold a collection. A name lets others who gave one find the person."""
        if isinstance(items, str):
            raise InputError('give the items as a list, such as ["b12"]')
        form = {"consent": True, "name": name, "items": [*map(str, items)][-KEPT:]}
        return self._holding("held/consent", form)

    def erase(self) -> None:
        self._holding("held/erase", {})

    def people(self, item: str | None = None, n: int = 10) -> list[str]:
        """The names of people who are like this person, or near an item."""
        found: forms.People = self._as_person("people", {"item": item, "n": n}, forms.People)
        return found.names

    @cached_property
    def _held(self) -> bool:
        holds = self.terms.user_collections == "vendor" and self._new_ticket is not None
        return holds and self.held().held

    def _holding(self, route: str, form: object) -> forms.Held:
        reply: forms.Held = self._as_person(route, form, forms.Held)
        self._held = reply.held
        return reply

    def _as_person(self, route: str, form: object, reply: type) -> Any:
        """A ticket that is refused may just be old."""
        if self._new_ticket is None:
            raise InputError("this needs a ticket; give `at` a function that fetches one")
        stale, self._ticket = bool(self._ticket), self._ticket or self._new_ticket()
        body = msgspec.to_builtins(form) | {"ticket": self._ticket}
        try:
            return self._line.call("POST", f"/v1/tokens/{route}", body, reply=reply)
        except DeniedError:
            self._ticket = ""
            if not stale:
                raise
        return self._as_person(route, form, reply)

    def _collections(self) -> TokenModel:
        if self._ranker and time.monotonic() < self._fresh_until:
            return self._ranker[1]
        headers = {"If-None-Match": self._ranker[0]} if self._ranker else {}
        reply = self._line.send("GET", "/v1/tokens/collections", headers=headers)
        if self._ranker is None or reply.status_code != 304:
            self._ranker = reply.headers.get("etag", ""), TokenModel.from_parcel(reply.content)
        self._fresh_until = time.monotonic() + _FRESH
        return self._ranker[1]


def _results(listed: ItemList) -> list[Recommendation]:
    return [
        Recommendation(each.item, each.score, each.because, each.source) for each in listed.items
    ]
