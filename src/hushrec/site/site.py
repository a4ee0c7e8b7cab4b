"""A site: what its routes, in any mode, work with."""

import time
from collections.abc import Collection, Sequence

from hushrec.data.catalog import Item
from hushrec.site import api_keys, catalog
from hushrec.site.chores import Chores
from hushrec.site.showcase import Fit, Showcase, mark_stale
from hushrec.store.database import Database
from hushrec.store.home import Home


class Site:
    def __init__(self, home: Home, database: Database, fit: Fit) -> None:
        self.home, self.database = home, database
        self.showcase = Showcase(database, home.keys, fit)
        self.chores = Chores()
        self.chores.add("fit", self.showcase.refit)

    def require(self, key: str, scope: str) -> None:
        with self.database.reading() as tx:
            api_keys.require(tx, key, scope, self.home.owner_key)

    def update_catalog(self, items: Sequence[Item], *, replace: bool) -> int:
        with self.database.writing() as tx:
            size = catalog.update(tx, items, int(time.time()), replace=replace)
            mark_stale(tx)
        self.showcase.mask()
        return size

    def set_hidden(self, ids: Collection[str], hidden: bool) -> None:
        with self.database.writing() as tx:
            catalog.set_hidden(tx, ids, hidden)
        self.showcase.mask()
