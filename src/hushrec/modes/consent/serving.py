"""What this mode adds to a server."""

from functools import partial

from litestar import Router
from litestar.datastructures import CacheControlHeader

from hushrec.modes.consent import forgetting
from hushrec.modes.consent.holding import Holding
from hushrec.modes.consent.lists import Lists
from hushrec.modes.consent.office import Office
from hushrec.modes.consent.routes.companies import company_routes
from hushrec.modes.consent.routes.guests import guest_routes
from hushrec.modes.consent.routes.members import member_routes
from hushrec.modes.consent.routes.operator import operator_routes
from hushrec.site.site import Site


def routes(site: Site) -> list[Router]:
    office = Office(site.home, site.database)
    forgetting.replay(office)  # before any request is answered
    holding = Holding(office)
    lists = Lists(office, holding)
    site.chores.add("fit", holding.refresh)
    site.chores.add("forget", holding.forget)
    site.chores.add("erasures", partial(forgetting.replay, office))
    sweep = site.database.locks.duty("retention", partial(forgetting.sweep, office))
    site.chores.add("retention", sweep)
    parts = [guest_routes(office, lists), member_routes(office, lists)]
    parts += [company_routes(site, office), operator_routes(site, office)]
    return [Router("/v1", route_handlers=parts, cache_control=CacheControlHeader(no_store=True))]
