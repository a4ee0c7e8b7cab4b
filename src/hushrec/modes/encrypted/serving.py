"""What this mode adds to a server."""

import sys
import time
from typing import Any

import sqlalchemy as sql
from litestar import Request, Response, Router, get, post
from litestar.datastructures import CacheControlHeader

from hushrec.data.catalog import Catalog
from hushrec.models.model import Model
from hushrec.modes.encrypted import forms, records
from hushrec.modes.encrypted.answered import public_contents
from hushrec.modes.encrypted.desk import Desk
from hushrec.modes.encrypted.partner import Partner
from hushrec.modes.encrypted.provider import Provider
from hushrec.protocols.pair import Terms
from hushrec.site.forms import TicketList, Users
from hushrec.site.routes.access import needing
from hushrec.site.routes.backups import backup_routes
from hushrec.site.routes.bundle import bundle_routes
from hushrec.site.routes.catalog import catalog_routes
from hushrec.site.routes.lists import list_routes
from hushrec.site.routes.step import step_routes
from hushrec.site.showcase import Showcase
from hushrec.site.site import Site
from hushrec.store.database import Transaction


def routes(site: Site) -> list[Router]:
    home, database, pair = site.home, site.database, site.home.pair
    assert pair is not None
    site.chores.add("tidy", lambda: records.tidy(database, pair.terms, time.time()))
    if home.party.role == "node":
        partner = Partner(home, pair, database)
        return [step_routes(pair.id, home.keys, [pair.provider], partner.step)]
    desk = Desk(home, pair, database)
    sys.setswitchinterval(2e-4)  # a request waits this long for a running job, several times over

    def fit(_tx: Transaction, catalog: Catalog) -> Model:
        desk.follow(catalog)
        return Model(public_contents(catalog, pair.terms))

    showcase = Showcase(database, home.keys, fit)
    site.chores.add("fit", showcase.refit)
    site.chores.add("answers", Provider(home, pair, database, desk).tick)
    site.gauge("members", "Profiles held", lambda: _overview(site, pair.terms, desk).members)
    site.gauge(
        "answers", "Answers made in this round", lambda: _overview(site, pair.terms, desk).answers
    )
    shown = [list_routes(showcase), catalog_routes(site, showcase), bundle_routes(showcase)]
    return [*shown, backup_routes(site), _own_routes(site, pair.terms, desk)]


def _own_routes(site: Site, terms: Terms, desk: Desk) -> Router:
    private: dict[str, Any] = {"status_code": 200, "sync_to_thread": True}
    private["cache_control"] = CacheControlHeader(no_store=True)

    @post("/tickets", **needing(site, "tickets"))
    def tickets(data: Users) -> TicketList:
        """Each signed-in user's ticket, which does not change. The ids are not stored or logged."""
        return TicketList([desk.tickets.issue(user) for user in data.users])

    @get("/columns", sync_to_thread=True)
    def columns(request: Request[Any, Any, Any]) -> Response[bytes]:
        """The item that each entry of a profile stands for."""
        return desk.published().reply(request, "application/json", {})

    @post("/profiles", request_max_body_size=forms.LARGEST_UPLOADS, **private)
    def upload(data: forms.Uploads) -> forms.Outcomes:
        """Store sealed profiles. Each replaces its account's last, once it has passed its check."""
        return forms.Outcomes(desk.receive(data.uploads))

    @post("/answer", **private)
    def answer(data: forms.Asking) -> forms.Standing:
        """The account's stored answer, sealed to the member's key, and the state of its profile."""
        return desk.standing(data.ticket)

    @post("/withdrawals", **private)
    def withdraw(data: TicketList) -> TicketList:
        """Erase these accounts' profiles and answers."""
        desk.erase(data.tickets)
        return data

    @get("/operator/site", **needing(site, "console"))
    def overview() -> forms.Overview:
        """What kind of site this is, and how far its work has come."""
        return _overview(site, terms, desk)

    handlers = [tickets, columns, upload, answer, withdraw, overview]
    return Router("/v1", route_handlers=handlers, tags=["encrypted"])


def _overview(site: Site, terms: Terms, desk: Desk) -> forms.Overview:
    count = sql.select(sql.func.count())
    queries = (
        count.select_from(records.profiles),
        count.where(sql.func.length(records.arrivals.c.own) > 0),
        count.where(records.answers.c.round >= terms.round_at(time.time())),
    )
    with site.database.reading() as tx:
        counts = [tx.scalar(query) or 0 for query in queries]
    return forms.Overview("encrypted", site.chores.problem, terms, len(desk.columns.items), *counts)
