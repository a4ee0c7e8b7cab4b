"""Two years of the default schedule, on a clock that the test moves."""

import time
from functools import partial

import pytest
from networks import Net

from hushrec.data.catalog import Item
from hushrec.errors import RefusedError
from hushrec.modes.shares.forms import Closing, Opening
from hushrec.modes.shares.node.server import NodeServer
from hushrec.modes.shares.site import pool
from hushrec.modes.shares.site.book import Book, spent_in_order
from hushrec.modes.shares.site.leading import Leader
from hushrec.protocols.shares import sealing
from hushrec.protocols.shares.driver import Driver
from hushrec.site import account
from hushrec.site.showcase import Showcase
from hushrec.site.site import Site

DAY = 86_400


class Year:
    """The real site and nodes, in this process."""

    def __init__(self, net):
        self.now, self.home = 2_000_000_000, net.homes["shop"]
        self.databases = {name: home.open_database() for name, home in net.homes.items()}
        self.site = Site(self.home, self.databases["shop"])
        fit = partial(pool.fit, self.home.budget)
        self.showcase = Showcase(self.site.database, self.home.keys, fit)
        self.showcase.update_catalog([Item(f"i{k}") for k in range(30)], replace=True)
        self.book = Book(self.site.database, self.home.budget)
        self.net = net

    def start(self):
        network = self.home.network
        servers = [
            NodeServer(self.net.homes[n.name], network, self.databases[n.name])
            for n in network.nodes
        ]

        def step(server, letters):
            return sealing.decode_letters(server.step("shop", sealing.encode_letters(letters)))

        self.leader = Leader(
            self.site, network, self.book, Driver([partial(step, s) for s in servers])
        )

    def run(self, days):
        for _ in range(days):
            self.now += DAY
            try:
                self.leader.tick()
            except RefusedError as error:
                assert "over budget" in str(error)  # noqa: PT017
            with self.site.database.reading() as tx:
                assert self.home.budget.used(account.spent(tx), self.now) < 1 + 1e-9


@pytest.fixture
def year(tmp_path, new_database, monkeypatch):
    year = Year(Net(tmp_path, new_database))
    monkeypatch.setattr(time, "time", lambda: year.now)
    year.start()
    yield year
    for database in year.databases.values():
        database.close()


def test_the_schedule_spends_each_years_budget_in_four_releases(year):
    year.run(10)
    assert year.book.summaries() == []
    year.leader.open(Opening())
    year.run(370)
    first_year = year.book.summaries()[:8]
    assert [(r.kind, r.state) for r in first_year] == [
        ("census", "released"),
        ("pairs", "released"),
    ] * 4
    assert sum(r.fraction for r in first_year) == pytest.approx(1)
    year.showcase.refit()
    assert year.showcase.shown.model.guarantee.epsilon == pytest.approx(8, abs=0.1)
    with year.site.database.reading() as tx:
        assert len(pool.recent(tx)) == 8
    year.run(385)
    assert sum(r.kind == "pairs" and r.state == "released" for r in year.book.summaries()) == 8


def test_charges_of_one_second_keep_the_order_of_their_rounds(year):
    for fraction in 0.3, 0.1, 0.7, 0.2, 0.9, 0.5, 0.4, 0.6:
        year.leader.open(Opening(fraction))
        year.leader.close(Closing(abandon=True))
    budget, rounds = year.home.budget, year.book.summaries()
    with year.site.database.reading() as tx:
        charged = [budget.used([spend], year.now) for spend in spent_in_order(tx, budget)]
    assert len({round_.fraction for round_ in rounds}) == 8
    assert charged == pytest.approx([round_.fraction for round_ in rounds])


def test_after_a_whole_budget_the_schedule_waits_a_year(year):
    year.leader.open(Opening(fraction=1))
    year.run(364)
    assert len(year.book.summaries()) == 2
    year.run(40)
    assert len(year.book.summaries()) > 2
