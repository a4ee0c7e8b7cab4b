"""A member's own routes. Each needs the token from joining."""

from litestar import Response, Router, delete, get, patch, post

from hushrec.modes.consent import forgetting, forms, membership, rewards, views
from hushrec.modes.consent.lists import Lists
from hushrec.modes.consent.office import Office
from hushrec.site.routes.ledger import Position
from hushrec.site.routes.member import PLAIN, for_members


def member_routes(office: Office, lists: Lists) -> Router:
    @get("/", **PLAIN)
    def show(member: bytes) -> forms.Profile:
        """All that is kept about the member, which is also the export as JSON."""
        return views.profile(office, member)

    @get("/events.csv", media_type="text/csv", **PLAIN)
    def export(member: bytes) -> Response[str]:
        text = views.as_csv(views.profile(office, member).events)
        return Response(text, headers={"Content-Disposition": 'attachment; filename="events.csv"'})

    @post("/events", **PLAIN)
    def add(member: bytes, data: forms.NewEvents) -> forms.Added:
        return membership.add_own(office, member, data.events)

    @post("/events/remove", **PLAIN)
    def remove(member: bytes, data: forms.EventIds) -> forms.EventIds:
        """Remove events. To correct one, remove it and add it again."""
        forgetting.remove_events(office, member, data.ids)
        return data

    @get("/consents", **PLAIN)
    def answers(member: bytes) -> forms.Consents:
        """Every purpose that this site has, and whether the member consents to it."""
        return views.consents(office, member)

    @patch("/consents", **PLAIN)
    def consent(member: bytes, data: forms.Consents) -> forms.Consents:
        """Give or withdraw consent, by purpose. A withdrawal holds from the next request on."""
        if withdrawn := sorted(purpose for purpose, given in data.consents.items() if not given):
            forgetting.request(office, "withdraw", member, *withdrawn)
        membership.grant(office, member, data.consents)
        return data

    @post("/invitations", **PLAIN)
    def accept(member: bytes, data: forms.Ticket) -> forms.Added:
        """Accept another company's invitation."""
        return membership.accept(office, member, data.ticket)

    @post("/lists", **PLAIN)
    def own_list(member: bytes, data: forms.Wish) -> forms.Served:
        return lists.for_member(member, data)

    @post("/ratings", **PLAIN)
    def ratings(member: bytes, data: forms.Wanted) -> list[float | None]:
        """Predicted ratings, where the site's model is pearson."""
        return lists.ratings(member, data.items)

    @get("/uses", **PLAIN)
    def uses(member: bytes, start: Position = 0) -> forms.Uses:
        """A page of the uses of the member's data, each with a proof that it is in the ledger."""
        return views.uses(office, member, start)

    @post("/coupons", **PLAIN)
    def redeem(member: bytes, data: forms.Redeeming) -> forms.Signed:
        return rewards.redeem(office, member, data)

    @delete("/", **PLAIN)
    def erase(member: bytes) -> dict[str, bool]:
        """Destroy the member's key and data. Unspent points are lost; coupons stay good."""
        forgetting.request(office, "erase", member)
        return {"erased": True}

    handlers = [show, export, add, remove, answers, consent, accept, own_list, ratings, uses]
    return for_members(office, "/me", [*handlers, redeem, erase])
