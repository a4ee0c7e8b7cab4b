"""The operator's routes."""

import time

import msgspec
from litestar import Router, get, post

from hushrec.modes.consent import (
    claims,
    companies,
    forgetting,
    forms,
    loyalty,
    membership,
    points,
    rewards,
)
from hushrec.modes.consent.office import Office
from hushrec.site import catalog, members
from hushrec.site.custody import CONTRIBUTORS, admitted, inhabited
from hushrec.site.routes.access import needing
from hushrec.site.routes.catalog import Hiding, search_route
from hushrec.site.routes.ledger import Position
from hushrec.site.site import Site


class Overview(msgspec.Struct):
    mode: str
    problem: str  # what is holding the background work up


class Pooling(msgspec.Struct):
    model: str  # as the settings name it
    admitted: int  # models see members' data as it stood when the ledger had this size
    waiting: int  # members who have brought events since
    needed: int  # how many must, before those events count
    clusters: dict[str, int]  # their sizes


def operator_routes(site: Site, office: Office) -> Router:
    access = needing(site, "operator")

    @get("/site", **needing(site, "console"))
    def overview() -> Overview:
        """What kind of site this is. The console signs in by asking."""
        return Overview(site.home.settings.mode, site.chores.problem)

    @get("/models", **access)
    def pooling() -> Pooling:
        """What the models are fitted to. These are counts: no member's record is read."""
        with office.database.reading() as tx:
            seen, clusters = admitted(tx), points.load(tx, set(inhabited(tx)))
            waiting = members.changed_since(tx, seen)
        sizes = {name: cluster.members for name, cluster in clusters.items()}
        return Pooling(site.home.settings.model, seen, waiting, CONTRIBUTORS, sizes)

    @post("/catalog/hide", **access)
    def hide(data: Hiding) -> Hiding:
        """Take products, as COMPANY/ID, out of every list. Their company cannot put them back."""
        with office.database.writing() as tx:
            catalog.set_hidden(tx, data.items, data.hidden)
        return data

    @get("/companies", **access)
    def accounts() -> list[companies.Account]:
        """Every company, with its terms and what it has paid."""
        with office.database.reading() as tx:
            return companies.accounts(tx, office.products.current(tx), int(time.time()))

    @post("/companies", **access)
    def register(data: forms.Terms) -> forms.Registered:
        """Register a company, or change its price and cap."""
        with office.database.writing() as tx:
            return forms.Registered(companies.register(tx, data))

    @post("/companies/{company:str}/erase", **access)
    def erase(company: str, data: forms.Customer) -> dict[str, bool]:
        """Erase the member who is this customer, for one who has lost their token."""
        with office.database.reading() as tx:
            id_ = membership.member_for(tx, office.invitations.pseudonym(company, data.customer))
        if id_:
            forgetting.request(office, "erase", id_, operator=True)
        return {"erased": bool(id_)}

    @get("/claims", **access)
    def pending() -> list[claims.Case]:
        """Claims that await a ruling, each with the accesses and clusters behind its list."""
        with office.database.reading() as tx:
            return claims.pending(tx)

    @post("/claims/{position:int}", **access)
    def rule(position: Position, data: forms.Ruling) -> forms.ClaimState:
        return claims.rule(office, position, data)

    @get("/rulings", **access)
    def rulings() -> list[forms.ClaimState]:
        """The rulings on the hundred newest lists that have one."""
        with office.database.reading() as tx:
            return claims.rulings(tx)

    @get("/books", **access)
    def books() -> forms.Books:
        """Where every unit of points is."""
        return rewards.books(office)

    @post("/loyalty", **access)
    def who_comes_back(data: loyalty.Question) -> loyalty.Report:
        """Rules and a chart, from the members who consent to `loyalty`. The reading is logged."""
        return loyalty.report(office, data.days)

    handlers = [overview, pooling, search_route(site, "/catalog", "operator"), hide]
    handlers += [accounts, register, erase, pending, rule, rulings, books, who_comes_back]
    return Router("/operator", route_handlers=handlers, tags=["operator"])
