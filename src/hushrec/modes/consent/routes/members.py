"""A member's own routes. Each needs the token from joining."""

from typing import Any

from litestar import Request, Response, Router, delete, get, patch, post
from litestar.di import Provide

from hushrec.modes.consent import forgetting, forms, membership, rewards, views
from hushrec.modes.consent.lists import Lists
from hushrec.modes.consent.office import Office
from hushrec.site.routes.access import SCHEME, bearer
from hushrec.site.routes.ledger import Position

_PLAIN: dict[str, Any] = {"sync_to_thread": True, "status_code": 200}


def member_routes(office: Office, lists: Lists) -> Router:
    def signed_in(request: Request[Any, Any, Any]) -> bytes:
        return office.signed_in(bearer(request))

    @get("/", **_PLAIN)
    def show(member: bytes) -> forms.Profile:
        """All that is kept about the member, which is also the export as JSON."""
        return views.profile(office, member)

    @get("/events.csv", media_type="text/csv", **_PLAIN)
    def export(member: bytes) -> Response[str]:
        text = views.as_csv(views.profile(office, member).events)
        return Response(text, headers={"Content-Disposition": 'attachment; filename="events.csv"'})

    @post("/events", **_PLAIN)
    def add(member: bytes, data: forms.NewEvents) -> forms.Added:
        return membership.add_own(office, member, data.events)

    @post("/events/remove", **_PLAIN)
    def remove(member: bytes, data: forms.EventIds) -> forms.EventIds:
        """Remove events. To correct one, remove it and add it again."""
        forgetting.request(office, "remove", member, *data.ids)
        return data

    @patch("/consents", **_PLAIN)
    def consent(member: bytes, data: forms.Consents) -> forms.Consents:
        """Give or withdraw consent, by purpose. A withdrawal holds from the next request on."""
        if withdrawn := sorted(purpose for purpose, given in data.consents.items() if not given):
            forgetting.request(office, "withdraw", member, *withdrawn)
        membership.grant(office, member, data.consents)
        return data

    @post("/invitations", **_PLAIN)
    def accept(member: bytes, data: forms.Ticket) -> forms.Added:
        """Accept another company's invitation."""
        return membership.accept(office, member, data.ticket)

    @post("/lists", **_PLAIN)
    def own_list(member: bytes, data: forms.Wish) -> forms.Served:
        return lists.for_member(member, data)

    @post("/ratings", **_PLAIN)
    def ratings(member: bytes, data: forms.Wanted) -> list[float | None]:
        """Predicted ratings, where the site's model is pearson."""
        return lists.ratings(member, data.items)

    @get("/uses", **_PLAIN)
    def uses(member: bytes, start: Position = 0) -> forms.Uses:
        """A page of the uses of the member's data, each with a proof that it is in the ledger."""
        return views.uses(office, member, start)

    @post("/coupons", **_PLAIN)
    def redeem(member: bytes, data: forms.Redeeming) -> forms.Signed:
        return rewards.redeem(office, member, data)

    @delete("/", **_PLAIN)
    def erase(member: bytes) -> dict[str, bool]:
        """Destroy the member's key and data. Unspent points are lost; coupons stay good."""
        forgetting.request(office, "erase", member)
        return {"erased": True}

    return Router(
        "/me",
        route_handlers=[
            show,
            export,
            add,
            remove,
            consent,
            accept,
            own_list,
            ratings,
            uses,
            redeem,
            erase,
        ],
        dependencies={"member": Provide(signed_in, sync_to_thread=True)},
        security=[{SCHEME: []}],
        tags=["members"],
    )
