"""A site's routes for publishing, for rounds, and for watching over both."""

import asyncio
import time
from typing import Annotated

import numpy as np
from litestar import Router, get, post
from litestar.concurrency import sync_to_thread
from litestar.params import Parameter

from hushrec.errors import NotFoundError, RefusedError
from hushrec.models import file
from hushrec.models.model import Model
from hushrec.modes.shares import forms
from hushrec.modes.shares.site import pool
from hushrec.modes.shares.site.book import spent_in_order
from hushrec.modes.shares.site.rounds import Rounds
from hushrec.privacy.budget import YEAR
from hushrec.protocols.shares.sealing import SignedNotice, encode
from hushrec.site.forms import TicketList, Users
from hushrec.site.routes.access import needing
from hushrec.site.showcase import Showcase
from hushrec.site.site import Site
from hushrec.store import ledger

LARGEST_MODEL = 1 << 30  # bytes


def site_routes(site: Site, showcase: Showcase, joined: Rounds | None) -> Router:
    def rounds() -> Rounds:
        if joined is None:
            raise RefusedError(
                "this site has no network.json, so it runs no rounds; join a network, or use"
                " `hushrec train` and `hushrec publish`"
            )
        return joined

    def status() -> forms.Status:
        spent = _spending(site)
        summaries, problem = joined.with_turnout() if joined else ([], "")
        problem = problem or site.chores.problem
        return forms.Status(spent.epsilon, spent.used, spent.lifetime_epsilon, summaries, problem)

    @post("/publish", request_max_body_size=LARGEST_MODEL, **needing(site, "publish"))
    def publish(body: bytes) -> forms.Status:
        """Serve a private model file from `hushrec train`, if the year's budget allows."""
        model = Model(file.decode(body, "the request"))
        with site.database.writing() as tx:
            pool.publish(tx, site.home.budget, model, int(time.time()))
        showcase.refit()
        return status()

    @get("/status", **needing(site, "rounds"))
    def show_status() -> forms.Status:
        """The budget's account, and every round."""
        return status()

    @post("/round/open", **needing(site, "rounds"))
    def open_round(data: forms.Opening) -> forms.Status:
        """Open the next round, unless one is open."""
        showcase.refit()  # contributors take the catalog's aliases from the model
        rounds().runner.open(data)
        return status()

    @post("/round/close", **needing(site, "rounds"))
    def close_round(data: forms.Closing) -> forms.Status:
        """Close the open round, serve a model that includes it, and open the next of its cycle."""
        rounds().runner.close(data)
        showcase.refit()
        return status()

    @get("/round", sync_to_thread=True)
    def notice() -> SignedNotice:
        """The open round's notice, signed by the three nodes."""
        return rounds().book.current()

    @get("/rounds", sync_to_thread=True)
    def summaries() -> list[forms.RoundSummary]:
        return rounds().book.summaries()

    @get("/rounds/{number:int}/release", sync_to_thread=True, media_type="application/msgpack")
    def release(number: Annotated[int, Parameter(ge=1, le=2**62)]) -> bytes:
        """A round's notice and noisy totals, signed by the three nodes."""
        return encode(rounds().book.release(number))

    @post("/tickets", **needing(site, "tickets"))
    def tickets(data: Users) -> TicketList:
        """Each signed-in user's one ticket for the open round. The ids are not stored or logged."""
        return TicketList(rounds().issue(data.users))

    @post("/tickets/used", sync_to_thread=True, status_code=200)
    def used(data: TicketList) -> forms.Used:
        """Whether each ticket counts already, or was withdrawn."""
        return forms.Used(rounds().used(data.tickets))

    @post("/uploads", status_code=200, request_max_body_size=forms.LARGEST_UPLOADS)
    async def uploads(data: forms.Uploads) -> forms.Outcomes:
        """Relay sealed uploads to the nodes. After an error, send them again."""
        submit, waits = rounds().submit, site.database.shared  # to ask which round is open
        relayed = await sync_to_thread(submit, data.uploads) if waits else submit(data.uploads)
        return forms.Outcomes(await asyncio.wrap_future(relayed))

    @post("/withdrawals", sync_to_thread=True, status_code=200)
    def withdraw(data: TicketList) -> TicketList:
        """Take these tickets' uploads out of the open round, and use the tickets up."""
        rounds().withdraw(data.tickets)
        return data

    running = [publish, show_status, open_round, close_round, notice, summaries, release]
    taking_part = [tickets, used, uploads, withdraw]
    watching = _operator_routes(site, showcase, joined)
    return Router("/v1", route_handlers=[*running, *taking_part, watching], tags=["rounds"])


def _operator_routes(site: Site, showcase: Showcase, joined: Rounds | None) -> Router:
    access = needing(site, "rounds")

    @get("/site", **needing(site, "console"))
    def overview() -> forms.Overview:
        """What kind of site this is. The console signs in by asking."""
        leader = joined.network.sites[0].name if joined else None
        return forms.Overview("shares", leader, site.chores.problem)

    @get("/nodes", **access)
    def nodes() -> list[forms.NodeHealth]:
        """Whether the site can reach each node now, under its pinned certificate."""
        return joined.health() if joined else []

    @get("/budget", **access)
    def budget() -> forms.Spending:
        """What each release cost, oldest first."""
        return _spending(site)

    @get("/models", **access)
    def models() -> forms.Models:
        """The model that is served, and the files that devices were offered."""
        entry, position = ledger.entries.c.entry, ledger.entries.c.position
        wanted = ledger.entries.select().where(entry.contains('"what":"model"'))
        with site.database.reading() as tx:
            entries = [row.entry for row in tx.execute(wanted.order_by(position.desc()).limit(100))]
        try:
            return forms.Models(_described(showcase.shown.model), entries)
        except NotFoundError:
            return forms.Models(None, entries)

    return Router("/operator", route_handlers=[overview, nodes, budget, models])


def _spending(site: Site) -> forms.Spending:
    budget = site.home.budget
    with site.database.reading() as tx:
        spent = spent_in_order(tx, budget)
    charges = [
        forms.Charge(
            spend.time,
            spend.time + YEAR,
            min(budget.used([spend], spend.time), 1),
            budget.lifetime(spent[:count])[0],
        )
        for count, spend in enumerate(spent, 1)
    ]
    used, (lifetime, _) = min(budget.used(spent, time.time()), 1), budget.lifetime(spent)
    return forms.Spending(budget.epsilon, budget.delta, used, lifetime, charges)


def _described(model: Model) -> forms.ServedModel:
    shown = np.array([not item.hidden for item in model.catalog], bool)
    people, text = (
        int(np.count_nonzero(np.diff(weights.indptr)[shown]))
        for weights in (model.weights.people, model.weights.text)
    )
    return forms.ServedModel(model.card.model, str(model.guarantee), int(shown.sum()), people, text)
