"""A running party: what its routes, in any mode, work with."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Gauge

from hushrec.site import api_keys
from hushrec.site.chores import Chores
from hushrec.store.database import Database
from hushrec.store.home import Home


class Site:
    def __init__(self, home: Home, database: Database) -> None:
        self.home, self.database = home, database
        self.chores = Chores()
        self.metrics = CollectorRegistry()
        self.gauge("held_up", "1 while background work fails", lambda: bool(self.chores.problem))

    def require(self, key: str, scope: str) -> None:
        with self.database.reading() as tx:
            api_keys.require(tx, key, scope, self.home.owner_key)

    def gauge(self, name: str, meaning: str, read: Callable[[], float]) -> None:
        Gauge(f"hushrec_{name}", meaning, registry=self.metrics).set_function(read)
