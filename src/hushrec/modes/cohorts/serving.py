"""What this mode adds to a server, beside the consent mode's routes."""

from typing import Any

import msgspec
from litestar import Request, Response, Router, get, post
from litestar.datastructures import CacheControlHeader

from hushrec.modes.cohorts import introducing
from hushrec.modes.cohorts.predicting import Predictor
from hushrec.modes.cohorts.publishing import Publisher
from hushrec.protocols.cohorts.messages import Choice, Offer, Wanted
from hushrec.protocols.stamp import STAMP_HEADER
from hushrec.site import cohorts, members
from hushrec.site.custody import CONTRIBUTORS, Custody
from hushrec.site.routes.access import needing
from hushrec.site.routes.member import PLAIN, for_members
from hushrec.site.site import Site

_BYTES = "application/octet-stream"


class Standing(msgspec.Struct):
    cohorts: int
    members: int  # in those cohorts
    size: int  # of the compressed file, in bytes
    waiting: int  # members who have brought or taken back data since
    needed: int  # how many must, before new cohorts are formed
    neighbours: int  # members who consent to that


def routes(site: Site) -> list[Router]:
    custody = Custody(site.home, site.database)
    publisher, predictor = Publisher(custody), Predictor(custody)
    site.chores.add("cohorts", site.database.locks.duty("cohorts", publisher.refresh))
    site.chores.add("projection", predictor.forget)

    @get("/model", sync_to_thread=True, media_type=_BYTES, tags=["guests"])
    def model(request: Request[Any, Any, Any]) -> Response[bytes]:
        """The whole tree of cohorts, as a model file. Signed in Hushrec-Stamp."""
        published = publisher.current()
        return published.payload.reply(request, _BYTES, {STAMP_HEADER: published.stamp})

    @get("/operator/cohorts", tags=["operator"], **needing(site, "operator"))
    def standing() -> Standing:
        """What devices get. These are counts: no member's record is read."""
        now = publisher.build()
        served = (now.cohorts, now.members, len(now.payload.gzipped)) if now else (0, 0, 0)
        with site.database.reading() as tx:
            sharing = members.count_consenting(tx, "neighbours")
            return Standing(*served, cohorts.contributors(tx), CONTRIBUTORS, sharing)

    own = _member_routes(custody, predictor)
    return [
        Router("/v1", route_handlers=[model, standing]),
        Router("/v1", route_handlers=[own], cache_control=CacheControlHeader(no_store=True)),
    ]


def _member_routes(custody: Custody, predictor: Predictor) -> Router:
    @post("/offer", **PLAIN)
    def offer(member: bytes) -> Offer:
        """Histories among which the member's device picks its neighbours."""
        return introducing.offer(custody, member)

    @post("/choice", **PLAIN)
    def choose(member: bytes, data: Choice) -> dict[str, bool]:
        """Note the nearest of an offer, for the next round."""
        introducing.note(custody, member, data)
        return {"noted": True}

    @post("/ratings", **PLAIN)
    def projected_ratings(member: bytes, data: Wanted) -> list[float | None]:
        """Predicted ratings, from neighbours on the projection."""
        return predictor.ratings(member, data.items)

    return for_members(custody, "/me/cohorts", [offer, choose, projected_ratings])
