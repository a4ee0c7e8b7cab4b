"""The cohorts mode: its lists, what a device fetches, HyRec's rounds, and a site at work."""

import gzip
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np
from consent import SIZES, _enrol, _median
from scipy.sparse import csr_array

import hushrec
from hushrec.models import file
from hushrec.models.sparse import scaled
from hushrec.modes.cohorts import client, introducing
from hushrec.modes.cohorts.publishing import Publisher, for_devices
from hushrec.modes.cohorts.training import restore
from hushrec.modes.consent.office import Office
from hushrec.protocols.cohorts import grouping, hyrec
from hushrec.protocols.cohorts.messages import Choice
from hushrec.service.trial import Trial, free_ports
from hushrec.site import custody, members
from hushrec.site.cohorts import Cohort
from hushrec.store import facts, ledger

SETS = "ml-100k", "ml-1m", "retail"


def measure(data: Path | None, scratch: Path) -> Iterator[tuple[str, str]]:
    for name in SETS if data else ():
        for what, figure in _on_real_data(data / name):
            yield f"{name}: {what}", figure
    for people, products in SIZES:
        with Trial(scratch / f"cohorts-{people}") as trial:
            trial.add("site", "site", *free_ports(1), mode="cohorts")
            home = trial.homes["site"]
            with closing(home.open_database()) as database:
                for what, figure in _at_a_site(Office(home, database), people, products):
                    yield f"{people:,} members, {products:,} products: {what}", figure


def _on_real_data(folder: Path) -> Iterator[tuple[str, str]]:
    train, test = (hushrec.read_events(folder / f"{part}.csv.gz") for part in ("train", "test"))
    for model in "tree", "projection", "hyrec":
        found = hushrec.evaluate(train, test, mode="cohorts", model=model)
        yield f"{model}, nDCG@20", f"{found.ndcg:.3f}, fitted in {found.seconds:.1f} s"
    if folder.name == "ml-100k":
        full = hushrec.evaluate(train, test, mode="consent", model="pearson").mae
        yield "full neighbours, MAE", f"{full:.4f}"
        for model in "projection", "controversial":
            errors = (
                hushrec.evaluate(train, test, mode="cohorts", model=model, projection=x).mae
                for x in (10, 100)
            )
            yield f"{model}, MAE at x=10 and x=100", " and ".join(f"{e:.4f}" for e in errors)
    has = train.histories().interest.sign()
    yield "a device fetches", _fetched(hushrec.train(train, mode="cohorts"), folder / "items.csv")
    yield "HyRec's share of the full neighbours' cosine, by round", _convergence(has)
    yield "of a leaver's items, two publications point to", _differenced(has)


def _fetched(model: hushrec.Model, items: Path) -> str:
    (sizes, counts), ids = model.cohorts, model.catalog.ids
    stored = [
        Cohort(size, {ids[k]: row[k] for k in np.flatnonzero(row)})
        for size, row in zip(sizes, counts.toarray(), strict=True)
    ]
    catalogs = {"with ids alone": model.catalog}
    if items.exists():
        catalogs["with titles and text"] = hushrec.read_catalog(items)
    return f"{len(sizes)} cohorts: " + ", ".join(
        f"{_kilobytes(file.encode(for_devices(stored, catalog)))} {how}"
        for how, catalog in catalogs.items()
    )


def _convergence(has: csr_array) -> str:
    unit = scaled(has, rows=has.sum(axis=1) ** -0.5)
    cosines = (unit @ unit.T).toarray()
    np.fill_diagonal(cosines, 0)
    best = np.sort(cosines)[:, -hyrec.NEIGHBOURS :].sum()
    circle, random, reached = hyrec.Circle(has), np.random.default_rng(), []
    for _ in range(hyrec.ROUNDS):
        circle.everyones_round(random)
        found = np.take_along_axis(cosines, circle.graph, axis=1) * (circle.graph >= 0)
        reached.append(f"{found.sum() / best:.1%}")
    return ", ".join(reached)


def _differenced(has: csr_array, trials: int = 600) -> str:
    """The worst case: nobody else has changed, and the watcher knows the leaver's old cohort.

    The watcher names the ten items that fell most from that cohort to the likest new one. Against
    that stands the same guess about a member of the cohort who stayed.
    """
    random, hits = np.random.default_rng(), np.zeros(2)
    for _ in range(trials):
        groups = grouping.group(has, random)
        rows = groups[number := random.integers(len(groups))]
        leaver, stayer = random.choice(rows, 2, replace=False)
        rest = has[np.delete(np.arange(has.shape[0]), leaver)]
        old = grouping.counted(has, groups).counts[[number]].toarray()[0]
        new = grouping.counted(rest, grouping.group(rest, random)).counts.toarray()
        fall = old - new[np.square(new - old).sum(axis=1).argmin()]
        hits += has[[leaver, stayer]].toarray()[:, np.argsort(-fall)[:10]].mean(axis=1) / trials
    return f"{hits[0]:.0%} right, against {hits[1]:.0%} for one who stayed"


def _at_a_site(office: Office, people: int, products: int) -> Iterator[tuple[str, str]]:
    histories = _enrol(office, people, products)
    publisher, start = Publisher(office), time.perf_counter()
    publisher.refresh()
    yield "decrypt and form the cohorts", f"{time.perf_counter() - start:.1f} s"
    start = time.perf_counter()
    data = publisher.current().payload.data
    yield "the signed file", f"{_kilobytes(data)} in {time.perf_counter() - start:.2f} s"
    tree = restore(file.decode(data, "the site's model"))
    named = [[f"acme/{id_}" for id_ in history] for history in histories[:300]]
    yield "a list on the device, in Python", _median(tree.recommend, named)
    with office.database.writing() as tx:
        tx.execute(members.members.update(), {"consents": "neighbours pool"})
        facts.put(tx, custody.ADMITTED, b"%d" % ledger.size(tx))
        askers, sizes = members.some_pooled(tx, "neighbours", ledger.size(tx), 20), []

    def round_of(id_: bytes) -> None:
        offer = introducing.offer(office, id_)
        introducing.note(office, id_, Choice(offer.ticket, client.choose(tree, offer)[1]))
        sizes.append(len(msgspec.json.encode(offer)))

    took = _median(round_of, askers * 2)
    yield "a HyRec round, site and device", f"{took}, {statistics.median(sizes) / 1000:.0f} kB"


def _kilobytes(data: bytes) -> str:
    return f"{len(gzip.compress(data, 6)) / 1000:,.0f} kB"
