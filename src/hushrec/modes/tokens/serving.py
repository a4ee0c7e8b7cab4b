"""What this mode adds to a server."""

import time

from litestar import Router, get

from hushrec.modes.tokens.routes import device_routes, operator_routes, peer_routes
from hushrec.modes.tokens.vendor import Vendor
from hushrec.site.routes.access import needing
from hushrec.site.routes.catalog import catalog_routes
from hushrec.site.routes.lists import lists_of
from hushrec.site.site import Site


def routes(site: Site) -> list[Router]:
    vendor = Vendor(site)
    if vendor.counter:
        site.chores.add("snapshot", vendor.counter.save, at_stop=True)
    site.chores.add("synchronise", vendor.peers.synchronise)
    site.chores.add("weigh", vendor.window.refresh)
    site.chores.add("erasures", vendor.holding.catch_up)
    site.chores.add("cards", lambda: vendor.cards.turn_day(time.time()))

    @get("/site", **needing(site, "console"))
    def overview() -> dict[str, str]:
        """What kind of site this is. The console signs in by asking."""
        return {"mode": "tokens", "problem": site.chores.problem}

    return [
        Router("/v1/operator", route_handlers=[overview], tags=["console"]),
        lists_of(vendor.window),
        catalog_routes(site, vendor.window),
        device_routes(vendor),
        operator_routes(site, vendor),
        peer_routes(vendor),
    ]
