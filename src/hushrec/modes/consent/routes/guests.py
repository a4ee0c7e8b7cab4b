"""The routes that are open to all."""

import asyncio

from litestar import Response, Router, get, post

from hushrec.errors import NotFoundError
from hushrec.modes.consent import claims, companies, forms, membership
from hushrec.modes.consent.lists import Lists
from hushrec.modes.consent.office import Office
from hushrec.site.routes.ledger import Position


def guest_routes(office: Office, lists: Lists) -> Router:
    @post("/lists", status_code=200)
    async def guest_list(data: forms.Wish) -> forms.Served:
        """A list for a kind of product or a basket. Only the hash of its receipt is kept."""
        return await asyncio.wrap_future(lists.for_guest(data))

    @get("/go", sync_to_thread=True, status_code=303)
    def go(company: str, item: str) -> Response[bytes]:
        """Redirect to a product's page, which is always on its company's registered site."""
        with office.database.reading() as tx:
            products, id_ = office.products.current(tx), f"{company}/{item}"
        if id_ not in products:
            raise NotFoundError("that company lists no such product")
        return Response(b"", headers={"Location": products[id_].link}, status_code=303)

    @get("/offers", sync_to_thread=True)
    def offers(company: str) -> forms.Offers:
        """What points buy at a company."""
        with office.database.reading() as tx:
            return forms.Offers(companies.find(tx, company).offers)

    @post("/join", sync_to_thread=True, status_code=200)
    def join(data: forms.Joining) -> forms.Joined:
        """Become a member, with a company's ticket. The token cannot be shown again."""
        return membership.join(office, data)

    @post("/claims", sync_to_thread=True, status_code=200)
    def claim(data: forms.Claim) -> forms.ClaimState:
        """Dispute a list. The operator will see its receipt."""
        return claims.file_claim(office, data)

    @get("/claims/{position:int}", sync_to_thread=True)
    def claim_state(position: Position) -> forms.ClaimState:
        with office.database.reading() as tx:
            return claims.state(tx, position)

    handlers = [guest_list, go, offers, join, claim, claim_state]
    return Router("/", route_handlers=handlers, tags=["guests"])
