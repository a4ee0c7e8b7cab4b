"""The bookshop's own server: a host application, whose sign-in decides who gets a ticket.

The sign-in is a stand-in that takes any name. The API key stays in the backing, on this side.
"""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import files
from typing import Annotated, Any

import msgspec
from litestar import Litestar, MediaType, Request, Response, Router, get, post
from litestar.connection import ASGIConnection
from litestar.datastructures import Cookie
from litestar.response import Redirect

from hushrec.client.transport import Problem
from hushrec.data.catalog import Catalog
from hushrec.errors import DeniedError, HushrecError
from hushrec.service.demo.backing import SHOP, Backing, Fact, Holding
from hushrec.site.routes.web import PAGE_HEADERS
from hushrec.store.home import Home

PATH = "/shop/"
_COOKIE = "bookshop"
_HEADERS = {
    **PAGE_HEADERS,
    "Referrer-Policy": "same-origin",  # under "no-referrer", some browsers send a null Origin
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}
Visit = Request[Any, Any, Any]


class SignIn(msgspec.Struct, forbid_unknown_fields=True):
    name: Annotated[str, msgspec.Meta(pattern=r"\S", max_length=40)]


@dataclass
class Session:
    customer: str = ""
    ticket: str = ""


def shop(
    home: Home, warning: str, backing: Backing, catalog: Catalog, arrivals: Iterable[str]
) -> Litestar:
    """`arrivals` are the latest requests that browsers made to the site."""
    origin, sessions = home.party.url, dict[str, Session]()
    own_files = files("hushrec.service.demo")

    def own_page_only(connection: ASGIConnection[Any, Any, Any, Any], _route: object) -> None:
        """The Host refuses a name that was pointed at this machine, and the Origin another site."""
        headers, reading = connection.headers, connection.scope.get("method") == "GET"
        own = f"http://{headers.get('host')}" == origin
        if not own or not (reading or headers.get("origin") == origin):
            raise DeniedError(f"only the shop's own page may ask this; open {origin}{PATH}")

    def session_of(request: Visit) -> Session:
        return sessions.get(request.cookies.get(_COOKIE, ""), Session())

    @get("/", sync_to_thread=False)
    def entrance() -> Redirect:
        return Redirect(origin + PATH)

    @get(PATH, media_type=MediaType.HTML, sync_to_thread=False)
    def show() -> bytes:
        return own_files.joinpath("shop.html").read_bytes()

    @get(PATH + "icon.svg", media_type="image/svg+xml", sync_to_thread=False)
    def icon() -> bytes:
        return own_files.joinpath("icon.svg").read_bytes()

    @get("/start", sync_to_thread=False)
    def start(request: Visit) -> dict[str, object]:
        """The whole catalog comes at once, so that browsing it tells no server anything."""
        return {
            "mode": home.settings.mode,
            "warning": warning,
            "company": SHOP,
            "pins": backing.pins,
            "customer": session_of(request).customer,
            "books": catalog.items,
        }

    @post("/sign-in", status_code=200, sync_to_thread=False)
    def sign_in(request: Visit, data: SignIn) -> Response[None]:
        sessions.pop(request.cookies.get(_COOKIE, ""), None)
        token = secrets.token_urlsafe(32)
        sessions[token] = Session(data.name.strip())
        cookie = Cookie(_COOKIE, PATH, token, httponly=True, samesite="strict")
        return Response(None, cookies=[cookie])

    @post("/sign-out", status_code=200, sync_to_thread=False)
    def sign_out(request: Visit) -> None:
        sessions.pop(request.cookies.get(_COOKIE, ""), None)

    @post("/ticket", status_code=200, sync_to_thread=True)
    def ticket(request: Visit) -> dict[str, str]:
        if not (session := session_of(request)).customer:
            raise DeniedError("only a customer gets a ticket; sign in first")
        session.ticket = backing.ticket(session.customer)
        return {"ticket": session.ticket}

    @get("/servers", sync_to_thread=True)
    def servers(request: Visit) -> list[Holding]:
        session = session_of(request)
        known = [
            Fact("Signed in as", session.customer or "nobody"),
            Fact("The ticket that it got for you", session.ticket or "none", bool(session.ticket)),
        ]
        site, *nodes = backing.holdings(session.customer, session.ticket)
        latest = "\n".join(list(arrivals)) or "none"
        site.facts.insert(0, Fact("The latest requests to its API, from any browser", latest, True))
        role = "Signs you in, and asks the site for your ticket by your name."
        return [*nodes, site, Holding("The shop", role, known)]

    api = [start, sign_in, sign_out, ticket, servers]
    return Litestar(
        [entrance, show, icon, Router(PATH + "api", route_handlers=api, guards=[own_page_only])],
        exception_handlers={HushrecError: _problem},
        request_max_body_size=1 << 10,
        response_headers=_HEADERS,
        logging_config=None,
        openapi_config=None,
    )


def _problem(_request: Visit, error: HushrecError) -> Response[Problem]:
    return Response(Problem(str(error)), status_code=error.status)
