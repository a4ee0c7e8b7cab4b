"""Vendors for the tests: the real application, in this process or in its own."""

import socket
import threading
import warnings
from contextlib import ExitStack, closing

import numpy as np
import sqlalchemy as sql
import uvicorn
from litestar.exceptions import LitestarDeprecationWarning

from hushrec.client.transport import Transport
from hushrec.modes.tokens import forms, importing
from hushrec.modes.tokens.client import TokenDevice
from hushrec.protocols.tokens.collections import Visits
from hushrec.service.app import application
from hushrec.service.server import configured
from hushrec.store.home import create_home

# Four shelves of six books. Each reader takes five books from one shelf.
IDS = [f"{shelf}{k}" for shelf in "abcd" for k in range(6)]


def readers(shelves, each=30, seed=0):
    rng = np.random.default_rng(seed)
    rows = [6 * "abcd".index(s) + rng.permutation(6)[:5] for s in shelves for _ in range(each)]
    return Visits(np.full(len(rows), 5, np.int32), np.concatenate(rows).astype(np.int32))


def shelves(results):
    """The shelves of the results that come from other people's choices."""
    return {result.item[0] for result in results if result.source == "people"}


def borrow(vendor, user, *items):
    with TokenDevice() as device:
        visit = vendor.visit(device, user)
        return [visit.exchange(item) for item in items]


def rows(home):
    with closing(home.open_database()) as database, database.reading() as tx:
        tables = sql.inspect(tx).get_table_names()
        return {t: sorted(map(tuple, tx.exec_driver_sql(f"SELECT * FROM {t}"))) for t in tables}


class Owner:
    """A running vendor, as its operator calls it."""

    def __init__(self, home):
        self.home, self.url = home, home.party.url
        self.line = Transport(self.url, key=home.owner_key)
        self.call = self.line.call

    def stock(self, shelves="", ids=IDS, seed=0):
        self.call("PUT", "/v1/catalog", {"items": [{"id": id_} for id_ in ids]})
        if shelves:
            importing.send(self.line, IDS, readers(shelves, seed=seed))
        return self

    def join(self, *others, route="group"):
        self.call("PUT", f"/v1/tokens/{route}", {"cards": [other.home.party for other in others]})

    def ticket(self, user):
        return self.call("POST", "/v1/tokens/tickets", {"users": [user]})["tickets"][0]

    def visit(self, device, user=None, **options):
        return device.at(self.url, ticket=user and (lambda: self.ticket(user)), **options)

    def status(self):
        return self.call("GET", "/v1/tokens/status", reply=forms.Status)

    def similar(self, item):
        """With their scores, the items that people's choices put near this one."""
        found = self.call("GET", f"/v1/similar?item={item}&n=30")["items"]
        return {each["item"]: each["score"] for each in found if each["source"] == "people"}


class Vendors(ExitStack):
    """Each serves real HTTP from a thread, which costs far less than a process."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self._servers = folder, []

    def start(self, name, **settings):
        listener = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        home = create_home(self.folder / name, name, "site", url, mode="tokens", **settings)
        database = self.enter_context(closing(home.open_database()))
        with warnings.catch_warnings(action="ignore", category=LitestarDeprecationWarning):
            app = application(home, database)
        server = uvicorn.Server(configured(app, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        self.callback(thread.join)
        self._servers.append(server)
        owner = Owner(home)
        self.callback(owner.line.close)
        return owner

    def __exit__(self, *details):
        for server in self._servers:
            server.should_exit = True
        return super().__exit__(*details)
