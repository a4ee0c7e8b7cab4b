"""The operator's routes."""

from litestar import Router, get, post

from hushrec.modes.consent import claims, companies, forgetting, forms, membership, rewards
from hushrec.modes.consent.office import Office
from hushrec.site.routes.access import needing
from hushrec.site.routes.ledger import Position
from hushrec.site.site import Site


def operator_routes(site: Site, office: Office) -> Router:
    access = needing(site, "operator")

    @post("/companies", **access)
    def register(data: forms.Company) -> forms.Registered:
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

    @get("/books", **access)
    def books() -> forms.Books:
        """Where every unit of points is."""
        return rewards.books(office)

    handlers = [register, erase, pending, rule, books]
    return Router("/operator", route_handlers=handlers, tags=["operator"])
