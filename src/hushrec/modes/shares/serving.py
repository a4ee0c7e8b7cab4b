"""What this mode adds to a server."""

from functools import partial

from litestar import Router

from hushrec.modes.shares.node.routes import node_routes
from hushrec.modes.shares.node.server import NodeServer
from hushrec.modes.shares.site import pool
from hushrec.modes.shares.site.rounds import Rounds
from hushrec.modes.shares.site.routes import site_routes
from hushrec.site.site import Site
from hushrec.store.database import Database
from hushrec.store.home import Home


def routes(home: Home, database: Database) -> tuple[Router, Site | None]:
    network = home.network
    if network and home.party.role == "node":
        return node_routes(NodeServer(home, network, database)), None
    site = Site(home, database, partial(pool.fit, home.budget))
    rounds = Rounds(site, network) if network else None
    if rounds:
        site.chores.add("rounds", rounds.runner.tick)
    return site_routes(site, rounds), site
