"""What this mode adds to a server."""

import time
from functools import partial

from litestar import Router

from hushrec.modes.shares.node.server import NodeServer
from hushrec.modes.shares.site import pool
from hushrec.modes.shares.site.rounds import Rounds
from hushrec.modes.shares.site.routes import site_routes
from hushrec.site import account
from hushrec.site.cluster.connection import Cluster
from hushrec.site.cluster.sums import spread
from hushrec.site.routes.backups import backup_routes
from hushrec.site.routes.bundle import bundle_routes
from hushrec.site.routes.catalog import catalog_routes
from hushrec.site.routes.lists import list_routes
from hushrec.site.routes.notice import notice_routes
from hushrec.site.routes.step import step_routes
from hushrec.site.showcase import Showcase
from hushrec.site.site import Site


def routes(site: Site) -> list[Router]:
    home, network = site.home, site.home.network
    if network and home.party.role == "node":
        cluster = Cluster.of(home)
        workers = partial(spread, cluster) if cluster else None
        server = NodeServer(home, network, site.database, workers)
        site.chores.add("scrub", server.scrub)
        return [step_routes(network.id, home.keys, network.sites, server.step)]
    showcase = Showcase(site.database, home.keys, partial(pool.fit, home.budget))
    site.chores.add("fit", showcase.refit)
    if site.database.shared:
        site.chores.add("follow", showcase.mask)
    site.gauge("budget_used", "The fraction of the year's budget", partial(_budget_used, site))
    rounds = Rounds(site, network) if network else None
    if rounds:
        site.chores.add("rounds", rounds.runner.tick)
    return [
        list_routes(showcase),
        catalog_routes(site, showcase),
        site_routes(site, showcase, rounds),
        bundle_routes(showcase),
        backup_routes(site),
        *([notice_routes(rounds.book.current)] if rounds else []),
    ]


def _budget_used(site: Site) -> float:
    with site.database.reading() as tx:
        return site.home.budget.used(account.spent(tx), time.time())
