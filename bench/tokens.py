"""The tokens mode: quality, three vendors against one, and a library network's size on one site."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from measuring import command, generated_file, run

import hushrec
from hushrec.client.transport import Transport
from hushrec.data.events import Events
from hushrec.evaluation import metrics
from hushrec.models.query import Query
from hushrec.modes.tokens import editions, forms
from hushrec.modes.tokens.model import TokenModel
from hushrec.modes.tokens.training import model_of
from hushrec.protocols.tokens.collections import Collections, Visits
from hushrec.protocols.tokens.edition import Edition
from hushrec.protocols.tokens.tokens import KEPT, SHOWN, pack
from hushrec.protocols.tokens.weighing import weigh
from hushrec.service.trial import Trial, free_ports

USERS, ITEMS, LOANS_EACH = 600_000, 300_000, 17
QUERIES = 3000
Row = tuple[str, str]


def measure(data: Path | None, scratch: Path) -> Iterator[Row]:
    for train in sorted(data.glob("*/train.csv.gz")) if data else ():
        yield from _quality(train, train.with_name("test.csv.gz"))
    yield from _size(scratch)


def _quality(train: Path, test: Path) -> Iterator[Row]:
    name = train.parent.name
    for minting in "keyed", "random":
        options = "--mode", "tokens", "--minting", minting, "--json"
        found = json.loads(run(command("evaluate", train, "--test", test, *options))[1])
        yield f"{name}: evaluate, {minting} minting", f"{found['ndcg']:.3f}"
    events, held_out = hushrec.read_events(train), hushrec.read_events(test).histories()
    catalog, scores = hushrec.Catalog.of_ids(events.items), {}
    for vendors in 1, 3:
        model = model_of([_edition(events, k, vendors) for k in range(vendors)], catalog)
        scores[vendors] = metrics.measure(model, events.histories(), held_out, 20).ndcg
    yield f"{name}: imported by one vendor", f"{scores[1]:.3f}"
    yield f"{name}: by three, synchronised", f"{scores[3]:.3f} ({scores[3] / scores[1] - 1:+.1%})"
    device = OnDevice.of(_edition(events, 0, 1), catalog)
    found = metrics.measure(device, events.histories(), held_out, 20).ndcg
    yield f"{name}: one vendor, ranked on a device", f"{found:.3f}"


class OnDevice(TokenModel):
    """From what a device downloads, and with no more tokens than it keeps."""

    @classmethod
    def of(cls, edition: Edition, catalog: hushrec.Catalog) -> "OnDevice":
        device = cls.from_parcel(TokenModel(catalog, weigh([edition], catalog)).parcel())
        device.own = edition.own[[catalog.positions[item] for item in device.catalog.ids]]
        return device

    def _weigh(self, seen: np.ndarray, _interest: np.ndarray) -> tuple:
        rows = self.index.lookup.find(self.own[np.random.default_rng(0).permutation(seen)[:KEPT]])
        rows = rows[rows >= 0].astype(np.intp)
        return super()._weigh(rows, np.ones(len(rows), np.float32))


def _edition(events: Events, vendor: int, vendors: int) -> Edition:
    """What `vendor import` has a vendor publish, of its share of the people, under its own key."""
    own = events.user % vendors == vendor
    times = None if events.time is None else events.time[own]
    collections = Collections(b"%d" % vendor, keyed=True)
    collections.add(events.items)
    collections.replay(events.items, Visits.of(events.user[own], events.item[own], times))
    return Edition.decode(collections.edition().encode())


def _size(scratch: Path) -> Iterator[Row]:
    loans = generated_file(scratch / "loans.csv", USERS, ITEMS, LOANS_EACH)
    with Trial(scratch) as trial:
        trial.add("site", "site", *free_ports(1), mode="tokens", ranking="vendor")
        trial.start()
        home = trial.homes["site"]
        with closing(Transport(home.party.url, key=home.owner_key)) as site:
            books = [{"id": str(k), "title": f"The book numbered {k}"} for k in range(ITEMS)]
            site.call("PUT", "/v1/catalog", {"items": books})
            seconds, said = run(command("vendor", "import", loans, "--site", home.folder, "--json"))
            events = json.loads(said)["events"]
            yield f"{USERS:,} users, {ITEMS:,} items: events", f"{events:,}"
            yield "import, from the file to the first list", f"{events / seconds:,.0f} a second"
            with closing(home.open_database()) as database, database.reading() as tx:
                edition = editions.own(tx)
            yield from _queries(site, edition)
            yield "the site's peak memory", _peak(trial.processes["site"].pid)
        trial.processes["site"].kill()
        trial.processes["site"].wait()
        start = time.perf_counter()
        trial.start()
        yield "restart after kill -9", f"{time.perf_counter() - start:.1f} s"
        yield "its peak memory then", _peak(trial.processes["site"].pid)


def _queries(site: Transport, edition: Edition) -> Iterator[Row]:
    """Collections are as long as the users', and drawn by popularity, which makes them costly."""
    rng, chances = np.random.default_rng(0), edition.totals / edition.totals.sum()
    lengths = np.ceil(rng.lognormal(np.log(LOANS_EACH) - 0.5, 1, QUERIES)).clip(max=KEPT)
    drawn = rng.choice(edition.own, int(lengths.sum()), p=chances)
    wallets = np.split(drawn, np.cumsum(lengths[:-1]).astype(int))
    catalog = hushrec.Catalog.of_ids(edition.ids)
    model = TokenModel(catalog, weigh([edition], catalog))
    yield "a list of 10, in the process", _timed(lambda w: model.recommend_for(w, Query()), wallets)
    bodies = [{"tokens": pack(wallet.tolist(), KEPT)} for wallet in wallets]
    yield "over HTTP", _timed(lambda body: site.call("POST", "/v1/tokens/list", body), bodies)
    users = forms.Users([f"user {k}" for k in range(QUERIES)])
    tickets = site.call("POST", "/v1/tokens/tickets", users)["tickets"]
    exchanges = [
        forms.Exchange(item, pack(wallet[:SHOWN].tolist(), SHOWN), ticket)
        for item, wallet, ticket in zip(edition.ids, wallets, tickets, strict=False)
    ]
    timed = _timed(lambda form: site.call("POST", "/v1/tokens/exchange", form), exchanges)
    yield "an exchange over HTTP, with snapshots and editions", timed


def _timed(ask: Callable[[object], object], questions: list) -> str:
    seconds = []
    for question in questions:
        start = time.perf_counter()
        ask(question)
        seconds.append(time.perf_counter() - start)
    return "median {:.2f} ms, p99 {:.2f} ms".format(*np.percentile(seconds[10:], [50, 99]) * 1000)


def _peak(process: int) -> str:
    status = Path(f"/proc/{process}/status").read_text()
    return f"{int(status.split('VmHWM:')[1].split()[0]) * 1024 / 1e6:,.0f} MB"
