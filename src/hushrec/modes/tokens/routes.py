"""The routes under /v1/tokens: for people's devices, for the operator and for other vendors."""

import time
from typing import Any

import msgspec
from litestar import Request, Response, Router, get, post, put
from litestar.concurrency import sync_to_thread
from litestar.datastructures import CacheControlHeader

from hushrec.errors import InputError
from hushrec.modes.tokens import forms
from hushrec.modes.tokens.holding import Holder
from hushrec.modes.tokens.vendor import Vendor
from hushrec.protocols.tokens.tokens import unpack
from hushrec.site.listing import ItemList
from hushrec.site.routes.access import bearer, needing
from hushrec.site.routes.lists import Filtered
from hushrec.site.site import Site

Call = Request[Any, Any, Any]
_THREADED: dict[str, Any] = {"sync_to_thread": True, "status_code": 200}
_NO_STORE = CacheControlHeader(no_store=True)


class ListWish(Filtered):
    tokens: forms.Whole = b""
    ticket: forms.Ticket = ""  # in their place, for a collection that the vendor holds


def device_routes(vendor: Vendor) -> Router:
    @get("/terms")
    async def terms() -> forms.Terms:
        """Where this vendor keeps collections, and who ranks."""
        return vendor.terms()

    @post("/exchange", **_THREADED)
    def exchange(data: forms.Exchange) -> forms.Exchanged:
        """Show 16 tokens and get the item's. It counts only with a ticket, and once."""
        return vendor.exchange(data)

    @post("/list", status_code=200)
    async def recommend(data: ListWish) -> ItemList:
        """A list for a collection, which is neither stored nor logged."""
        filters = msgspec.structs.asdict(data)
        tokens, ticket = filters.pop("tokens"), filters.pop("ticket")
        holder = await sync_to_thread(vendor.holder, ticket) if ticket else None
        return vendor.recommend(holder or unpack(tokens), filters)

    @post("/held", **_THREADED)
    def held(data: forms.Person) -> forms.Held:
        """All that the vendor holds for this person."""
        return _held(vendor.holder(data.ticket))

    @post("/held/consent", **_THREADED)
    def consent(data: forms.Consent) -> forms.Held:
        """Have the vendor hold the collection. With a name, others who gave one can find it."""
        return _held(vendor.consent(data))

    @post("/held/erase", **_THREADED)
    def erase(data: forms.Person) -> forms.Held:
        """Withdraw consent, and erase the collection for good."""
        vendor.erase(data.ticket)
        return forms.Held(False)

    @post("/people", **_THREADED)
    def people(data: forms.PeopleWish) -> forms.People:
        """People who are like the asker, or near an item, among those who gave a name."""
        return forms.People(vendor.people(data))

    @get("/collections", **_THREADED, cache_control=CacheControlHeader(no_cache=True))
    def collections(request: Call) -> Response[bytes]:
        """The items' collections and details, for a device to rank with."""
        return vendor.parcel().reply(request, "application/json", {})

    handlers = [terms, exchange, recommend, held, consent, erase, people, collections]
    return Router("/v1/tokens", route_handlers=handlers, cache_control=_NO_STORE, tags=["tokens"])


def operator_routes(site: Site, vendor: Vendor) -> Router:
    operator = needing(site, "operator")

    @post("/tickets", **needing(site, "tickets"))
    def tickets(data: forms.Users) -> forms.Issued:
        """A ticket for each user, good for a day. None is stored."""
        return forms.Issued([vendor.tickets.issue(user, time.time()) for user in data.users])

    @post("/imports", request_max_body_size=forms.LARGEST_IMPORT, **needing(site, "publish"))
    def take_events(body: bytes) -> forms.Imported:
        """Play earlier events as exchanges, all or none. `hushrec vendor import` sends this."""
        try:
            form = msgspec.msgpack.decode(body, type=forms.Import)
        except ValueError:
            raise InputError("this is no import; use `hushrec vendor import`") from None
        return forms.Imported(vendor.take_events(form))

    @get("/status", **operator)
    def status() -> forms.Status:
        return vendor.status()

    @put("/group", **operator)
    def join(data: forms.Joining) -> forms.Status:
        """Pin the other vendors of the group, or the one supplier, in place of any others."""
        vendor.peers.join(data.cards)
        vendor.window.refresh()
        return vendor.status()

    @post("/group/leave", **operator)
    def leave() -> forms.Status:
        """Drop the peers' counts, and have them drop this vendor's."""
        vendor.peers.leave()
        vendor.window.refresh()
        return vendor.status()

    @put("/supplied", **operator)
    def supply(data: forms.Joining) -> forms.Status:
        """Pin the vendors that use this site's collections, in place of any others."""
        vendor.peers.supply(data.cards)
        return vendor.status()

    handlers = [tickets, take_events, status, join, leave, supply]
    return Router("/v1/tokens", route_handlers=handlers, cache_control=_NO_STORE, tags=["vendor"])


def peer_routes(vendor: Vendor) -> Router:
    peers = vendor.peers

    @get("/editions", **_THREADED)
    def on_offer(request: Call, caller: str) -> dict[str, int]:
        """The serial number of each edition that the caller may have."""
        return peers.on_offer(peers.caller(caller, bearer(request)))

    @get("/editions/{name:str}", **_THREADED, media_type="application/octet-stream")
    def edition(request: Call, caller: str, name: str) -> bytes:
        """Signed by its own vendor, whoever passes it on."""
        return peers.copy_for(peers.caller(caller, bearer(request)), name)

    @post("/exchange", **_THREADED)
    def exchange(request: Call, caller: str, data: forms.Supply) -> int:
        """An exchange at a vendor that this site supplies. Returns the item's token."""
        return vendor.supply(peers.caller(caller, bearer(request)), data)

    path, handlers = "/v1/tokens/peers/{caller:str}", [on_offer, edition, exchange]
    return Router(path, route_handlers=handlers, cache_control=_NO_STORE, tags=["peers"])


def _held(holder: Holder | None) -> forms.Held:
    return forms.Held(True, holder.name, holder.items) if holder else forms.Held(False)
