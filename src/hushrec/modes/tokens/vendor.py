"""A site in the tokens mode. Each of its three settings decides one thing here.

`item_collections` decides where `_count` counts, `user_collections` whose tokens an exchange
shows, and `ranking` whether a device gets `recommend` or `parcel`.
"""

import heapq
import time
from typing import Any

import numpy as np

from hushrec.crypto.streams import derive, fresh_seed
from hushrec.data.catalog import Item
from hushrec.errors import (
    DeniedError,
    HushrecError,
    InputError,
    NotFoundError,
    RefusedError,
    UnavailableError,
)
from hushrec.models.query import Query
from hushrec.modes.tokens import editions, forms
from hushrec.modes.tokens.counter import Counter
from hushrec.modes.tokens.group import Peers
from hushrec.modes.tokens.holding import HERE, Holder, Holding
from hushrec.modes.tokens.window import ShopWindow
from hushrec.protocols.network import Party
from hushrec.protocols.tokens.collections import Visits
from hushrec.protocols.tokens.limits import Cards, Tickets
from hushrec.protocols.tokens.tokens import SHOWN, Tokens, pack, unpack
from hushrec.protocols.tokens.wallet import Got, Wallet
from hushrec.site.listing import ItemList, listed
from hushrec.site.payload import Payload
from hushrec.site.site import Site

_NONE = pack((), SHOWN)


class Vendor:
    def __init__(self, site: Site) -> None:
        self._site, self.settings = site, site.home.settings
        self.tickets, self.cards = Tickets(site.home.keys.lasting), Cards()
        self.peers, self.holding = Peers(site), Holding(site)
        self.counter = None if self.peers.supplied else Counter(site)
        self.window = ShopWindow(site.database, self.counter)

    def terms(self) -> forms.Terms:
        own, group = self.settings, [peer.url for peer in self.peers.sources]
        return forms.Terms(own.item_collections, own.user_collections, own.ranking, group)

    def exchange(self, form: forms.Exchange) -> forms.Exchanged:
        item = self.window.item(form.item)
        if not form.ticket:
            return forms.Exchanged(item, self._count(item, _NONE, None)[0], "no ticket")
        person = self.tickets.verify(form.ticket, time.time())
        if self.settings.user_collections == "vendor":
            with self.holding.turn:
                if holder := self.holding.find(person):
                    return self._exchange_held(item, person, holder)
        verdict, card = self.cards.punch(person, form.card, item, time.time())
        try:
            token, done = self._count(item, form.tokens, person if verdict == "counted" else None)
        except HushrecError:
            if verdict == "counted":
                self.cards.take_back(person, time.time())
            raise
        return forms.Exchanged(item, token, verdict if done else "no supplier", card)

    def supply(self, vendor: Party, form: forms.Supply) -> int:
        """The vendor has checked the ticket, and is trusted to."""
        if self.counter is None or vendor not in self.peers.group.supplied:
            raise DeniedError("this site does not supply that vendor; run `hushrec vendor supply`")
        who = None if form.contributor is None else f"{vendor.name} {form.contributor}".encode()
        return self.counter.exchange(self.window.item(form.item), unpack(form.tokens), who)

    def recommend(self, whose: Tokens | Holder, filters: Any) -> ItemList:
        """`filters` are a `Query`'s."""
        if self.settings.ranking != "vendor":
            raise RefusedError("here the device ranks, with GET /v1/tokens/collections")
        model, met = self.window.model, None
        if isinstance(whose, Holder):
            met = whose.wallet.met([HERE])
            whose = np.array(whose.wallet.tokens(friends=False), np.uint32)
        query = Query(**self.window.shown.promotions.added_to(filters))
        return listed(model, model.recommend_for(whose, query, met))

    def parcel(self) -> Payload:
        if self.settings.ranking != "device":
            raise RefusedError("here the vendor ranks, at POST /v1/tokens/list")
        return self.window.parcel()

    def holder(self, ticket: str) -> Holder | None:
        return self.holding.find(self.tickets.verify(ticket, time.time()))

    def consent(self, form: forms.Consent) -> Holder:
        if self.settings.user_collections != "vendor":
            raise RefusedError("this vendor holds no collections; they stay on the device")
        person, items = self.tickets.verify(form.ticket, time.time()), self.window.catalog
        earlier = [items.fold(item) for item in form.items if item in items]
        got = [
            Got(self._count(item, _NONE, None)[0], HERE, item) for item in dict.fromkeys(earlier)
        ]
        with self.holding.turn:
            known = self.holding.find(person)
            holder = known or Holder(fresh_seed(), "", Wallet())
            if got or not known:  # new items can push out those that would show a repeat
                self.cards.close(person, time.time())
            if holder.name and not form.name.strip():
                self.holding.unlist(holder)
            holder.name = form.name.strip()
            holder.wallet.keep(*(g for g in got if not holder.wallet.has_met(HERE, g.item)))
            self.holding.write(person, holder)
        return holder

    def erase(self, ticket: str) -> None:
        person = self.tickets.verify(ticket, time.time())
        with self.holding.turn:
            if holder := self.holding.find(person):
                self.holding.erase(holder)
                self.cards.close(person, time.time())

    def people(self, wish: forms.PeopleWish) -> list[str]:
        """Those whose items score best for the asker's collection, or for an item.

        Only published weights count. Matching the item itself would tell who has it.
        """
        asker, model = self.holder(wish.ticket), self.window.model
        if not (asker and asker.name):
            raise DeniedError(
                "only those who can be found may look for others; consent with a name"
            )
        given = [self.window.item(wish.item)] if wish.item else asker.items
        scores, find = model.scores(given), model.catalog.positions
        scores[scores < 1e-15] = 0  # so small a score is popularity alone, and not taste

        def closeness(other: Holder) -> float:
            theirs = [find[item] for item in other.items if item in find]
            return float(scores[theirs].sum() / max(len(theirs), 1) ** 0.5)

        others = ((closeness(h), h.name) for h in self.holding.listed() if h.id != asker.id)
        return [name for score, name in heapq.nlargest(wish.n, others) if score > 0]

    def take_events(self, form: forms.Import) -> int:
        if self.counter is None:
            raise RefusedError("this vendor's collections are its supplier's; import them there")
        if len(form.lengths) % 4 or len(form.items) % 4:
            raise InputError("lengths and items are 32-bit numbers; use `hushrec vendor import`")
        visits = Visits(np.frombuffer(form.lengths, "<i4"), np.frombuffer(form.items, "<i4"))
        items = self.window.catalog
        if form.public_items and (new := {id_ for id_ in form.ids if id_ not in items}):
            self.counter.check_import(again=form.again)  # a refusal must leave the catalog as it is
            visits.check(np.ones(len(form.ids), bool))
            self.window.update_catalog([*map(Item, sorted(new))], replace=False)
        ids = [*map(self.window.model.catalog.fold, form.ids)]
        exchanges = self.counter.replay(ids, visits, again=form.again)
        self.window.refresh()
        return exchanges

    def status(self) -> forms.Status:
        with self._site.database.reading() as tx:
            serial, held = editions.serial(tx), editions.serials(tx)
        group, problems = self.peers.group, self.peers.problems
        peers = [
            forms.Peer(peer.name, held.get(peer.name, 0), problems.get(peer.name, ""))
            for peer in self.peers.sources
        ]
        waiting = self.counter.collections.waiting if self.counter else 0
        figures = len(self.window.catalog), serial, waiting, self.holding.size()
        return forms.Status(self.terms(), *figures, peers, [p.name for p in group.supplied])

    def _exchange_held(self, item: str, person: bytes, holder: Holder) -> forms.Exchanged:
        wallet, new = holder.wallet, not holder.wallet.has_met(HERE, item)
        verdict = self.cards.count(person, time.time()) if new else "repeat"
        newest = pack(wallet.tokens(friends=False)[:SHOWN], SHOWN)
        token, done = self._count(item, newest, person if verdict == "counted" else None)
        if new:
            wallet.keep(Got(token, HERE, item))
            self.holding.write(person, holder)
        return forms.Exchanged(item, token, verdict if done else "no supplier", held=True)

    def _count(self, item: str, shown: bytes, person: bytes | None) -> tuple[int, bool]:
        """The item's token, and whether its collection could be reached."""
        if self.counter:
            return self.counter.exchange(item, unpack(shown), person), True
        contributor = derive(person, b"contributor")[0] if person else None
        supply = forms.Supply(item, shown if person else _NONE, contributor)
        try:
            return self.peers.pass_on(supply), True
        except NotFoundError:
            raise NotFoundError("the supplier's catalog lacks this item; have it added") from None
        except UnavailableError:
            if (token := self.window.model.token_of(item)) is None:
                raise
            return token, False
