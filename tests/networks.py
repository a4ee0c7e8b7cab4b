"""Real parties in their own processes, on either database."""

import socket
import sys
import threading
import time
import warnings
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
import sqlalchemy as sql
import uvicorn
from forking import Forked
from litestar.exceptions import LitestarDeprecationWarning
from msgspec.structs import replace
from scipy.sparse import csr_array

from hushrec.client.pins import connect
from hushrec.client.transport import Transport
from hushrec.errors import HushrecError
from hushrec.modes.shares import forms
from hushrec.modes.shares.contributing import OpenRound
from hushrec.protocols.shares.sealing import SignedRelease, decode
from hushrec.service.app import application
from hushrec.service.server import configured
from hushrec.service.trial import NODE_NAMES, Trial, free_ports
from hushrec.store.home import Home

ITEMS = [f"item-{k}" for k in range(6)]


def eventually(attempt, seconds=60):
    """Try until it neither raises one of our errors nor returns something false."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := attempt():
                return result
            assert time.monotonic() < deadline
        except HushrecError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.1)


def everything_kept(net, files="*"):
    """Every value in every database, every file in every folder, and the logs and metrics."""
    kept = [path.read_bytes() for path in net.folder.rglob(files) if path.is_file()]
    for name, home in net.homes.items():
        if name in net.processes and net.processes[name].poll() is None:
            kept.append(net.owner(name)[0].send("GET", "/metrics").content)
        with closing(home.open_database()) as database, database.reading() as tx:
            for table in sql.inspect(tx).get_table_names():
                for row in tx.exec_driver_sql(f"SELECT * FROM {table}"):
                    kept += [v if isinstance(v, bytes) else str(v).encode() for v in row]
    return b"\n".join(kept)


def stored_bytes(net, name, table):
    """The pages of a party's own table, whichever database it is in."""
    home = net.homes[name]
    if not home.settings.database:
        return b"".join(path.read_bytes() for path in home.folder.glob("*.db*"))
    with closing(home.open_database()) as database, database.reading() as tx:
        tx.exec_driver_sql("CHECKPOINT")
        query = f"SELECT pg_read_binary_file(pg_relation_filepath('{table}'))"
        return tx.exec_driver_sql(query).scalar()


class Net(Trial):
    def __init__(self, folder, new_database, *, sites=("shop",), nodes=NODE_NAMES, **settings):
        super().__init__(folder)
        self._transports, self._threads = {}, {}
        for name, port in zip([*nodes, *sites], free_ports(len(nodes) + len(sites)), strict=True):
            role, own = ("site", settings) if name in sites else ("node", {})
            self.add(name, role, port, database=new_database(), **own)
        if nodes:
            self.join(2000)

    def __exit__(self, *_):
        for name in self.processes:
            self.kill(name)
        for transport, _pins in self._transports.values():
            transport.close()
        self._transports.clear()
        for server in self._threads:
            server.should_exit = True
        while self._threads:
            thread, database = self._threads.popitem()[1]
            thread.join()
            database.close()

    def launch(self, *names):
        for name in names:
            command = *self.command, self.homes[name].folder, *self.options.get(name, ())
            log = self.folder / f"{name}.log"
            self.processes[name] = Forked(command, log, log)

    def start_here(self, *names):
        """Serve these parties, or all, from threads, where a test can patch them."""
        for home in map(self.homes.get, names or self.homes):
            database, tls = home.open_database(), {}
            if home.settings.tls_certificate:
                tls = {
                    "ssl_certfile": home.folder / "tls.crt",
                    "ssl_keyfile": home.folder / "tls.key",
                }
            with warnings.catch_warnings(action="ignore", category=LitestarDeprecationWarning):
                app = application(home, database)
            server = uvicorn.Server(configured(app, timeout_graceful_shutdown=1, **tls))
            listener = socket.create_server(("127.0.0.1", home.settings.port))
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            self._threads[server] = thread, database

    def faulty(self):
        self.command = sys.executable, str(Path(__file__).with_name("faulty_server.py"))
        return self

    def kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()

    def add_process(self, name, of="shop"):
        """A further process of a party, on a port of its own. Start it by this name."""
        (port,), home = free_ports(1), Home(self.homes[of].folder)
        url = f"{home.party.url.rpartition(':')[0]}:{port}"
        home.party = replace(home.party, url=url)
        self.homes[name], self.options[name] = home, ("--port", str(port))
        line = Transport(url, home.party.certificate, home.owner_key)
        self._transports[name] = line, self.owner(of)[1]

    def move(self, name, folder):
        self.homes[name] = Home(folder)

    def url(self, name="shop"):
        return self.homes[name].party.url

    def owner(self, name="shop"):
        if name not in self._transports:
            self._transports[name] = connect(str(self.homes[name].folder), None, "")
        return self._transports[name]

    def call(self, method, path, body=None, site="shop", **options):
        return self.owner(site)[0].call(method, path, body, **options)

    def import_items(self, ids=ITEMS, site="shop"):
        """With public popularity, so that each cycle is one pairs round."""
        self.call("PUT", "/v1/catalog", {"items": [{"id": i, "popularity": 1} for i in ids]}, site)

    def open(self, **terms):
        return self.call("POST", "/v1/round/open", terms, reply=forms.Status).rounds[-1]

    def close(self, **terms):
        return self.call("POST", "/v1/round/close", terms, reply=forms.Status).rounds[-1]

    def rounds(self, site="shop"):
        return self.call("GET", "/v1/rounds", site=site, reply=list[forms.RoundSummary])

    def round(self, site="shop"):
        return OpenRound.fetch(*self.owner(site))

    def tickets(self, *users, site="shop"):
        return self.call("POST", "/v1/tickets", {"users": users}, site)["tickets"]

    def sealed(self, histories, site="shop"):
        """`histories` maps each user to the number of their one item."""
        rows = np.eye(len(ITEMS), dtype=np.float32)[list(histories.values())]
        return self.round(site).seal(self.tickets(*histories, site=site), csr_array(rows))

    def send(self, uploads, site="shop"):
        return self.call("POST", "/v1/uploads", uploads, site)["refusals"]

    def release(self, number, site="shop"):
        reply = self.owner(site)[0].send("GET", f"/v1/rounds/{number}/release")
        return decode(reply.content, SignedRelease).verified(self.homes[site].network)

    def counts(self, number):
        """Without noise, and with one item each: how many people had each item."""
        matrix = np.zeros((len(ITEMS), len(ITEMS)))
        matrix[np.triu_indices(len(ITEMS))] = self.release(number).totals
        assert not np.triu(matrix, 1).any()
        return +Counter(dict(enumerate(matrix.diagonal())))
