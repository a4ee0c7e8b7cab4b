"""The consent mode, on SQLite, with real encrypted members."""

import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import load
import msgspec
import numpy as np
from generated import generate

from hushrec.client.pins import connect
from hushrec.data.catalog import Item
from hushrec.modes.consent import companies, events, forms, lists, points
from hushrec.modes.consent.holding import Holding
from hushrec.modes.consent.office import Office
from hushrec.modes.consent.signed import sign
from hushrec.service.trial import Trial, free_ports
from hushrec.site import members

SIZES = (1000, 1000), (10_000, 4000), (100_000, 20_000)
ACME = forms.Company("acme", "https://acme.example", daily_cap=10**6)


def measure(_data: Path | None, scratch: Path) -> Iterator[tuple[str, str]]:
    for people, products in SIZES:
        name = f"{people:,} members, {products:,} products"
        with Trial(scratch / str(people)) as trial:
            trial.add("site", "site", *free_ports(1), mode="consent")
            home = trial.homes["site"]
            with closing(home.open_database()) as database:
                office = Office(home, database)
                histories = _enrol(office, people, products)
                yield from (
                    (f"{name}: {what}", figure) for what, figure in _inside(office, histories)
                )
            if (people, products) == SIZES[1]:
                yield f"{name}: signed, logged lists over HTTP", _over_http(trial, histories)


def _enrol(office: Office, people: int, products: int) -> list[list[str]]:
    """Everyone is in the cluster "all", and ten are in "few". Each history is one basket."""
    interest, now = generate(people, products, 20), int(time.time())
    histories = [list(map(str, row)) for row in np.split(interest.indices, interest.indptr[1:-1])]
    items = [Item(str(k), categories=("all",)) for k in range(products)]
    with office.database.writing() as tx:
        companies.register(tx, forms.Terms(ACME.name, ACME.site, daily_cap=ACME.daily_cap))
        companies.list_products(tx, "acme", [*items, Item("rare", categories=("few",))], now)
        catalog = office.products.current(tx)
        for number, history in enumerate(histories):
            member = office.members.read(tx, "join", "the member", office.members.create(tx)[0])
            member.consents = {"pool"}
            new = [forms.NewEvent(id_, basket="1") for id_ in history + ["rare"] * (number < 10)]
            events.add(member.record, new, "acme", catalog, (0, now, member.joined))
            points.recluster(tx, member, catalog)
            members.write(tx, member)
    return histories


def _inside(office: Office, histories: list[list[str]]) -> Iterator[tuple[str, str]]:
    holding, start = Holding(office), time.perf_counter()
    holding.refresh()
    yield "decrypt and fit", f"{time.perf_counter() - start:.1f} s"
    with office.database.writing() as tx:
        held = holding.current(tx)

        def computed_and_signed(history: list[str]) -> None:
            own = lists.draft(held, forms.Wish("acme"), ACME, {f"acme/{id_}": 1 for id_ in history})
            sign(office.home.keys, own.receipt(0, 0, held.access, dict.fromkeys(own.clusters(), 1)))

        yield "a list, computed and signed", _median(computed_and_signed, histories[:1000])
        for name, cluster in points.load(tx, ["few", "all"]).items():
            paying = _median(lambda name: points.pay(tx, [(ACME, [name])], 0), [name] * 500)
            yield f"paying a cluster of {cluster.members:,}", paying


def _over_http(trial: Trial, histories: list[list[str]]) -> str:
    trial.start()
    home = trial.homes["site"]
    site, _ = connect(str(home.folder), None, "")
    wishes = [forms.Wish("acme", basket=history[:3]) for history in histories]
    while not any(site.call("POST", "/v1/lists", wishes[0])["because"]):
        time.sleep(0.5)  # until the model is fitted
    bodies = [msgspec.json.encode(wish) for wish in wishes] * 2
    return load.a_cpu_second(site, home.settings.port, "/v1/lists", bodies)


def _median(work, inputs: list) -> str:
    times = []
    for given in inputs:
        start = time.perf_counter()
        work(given)
        times.append(time.perf_counter() - start)
    return f"median {1000 * statistics.median(times):.2f} ms"
