"""The encrypted mode: each scheme's cost, how it grows, a ready answer over HTTP, and quality."""

import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import phe
from generated import generate
from threadpoolctl import threadpool_limits

import hushrec
from hushrec.client.pins import connect
from hushrec.crypto.homomorphic.scheme import SCHEMES, scheme_named
from hushrec.data.histories import Histories
from hushrec.errors import NotFoundError
from hushrec.modes.encrypted.training import upload
from hushrec.modes.encrypted.uploading import Uploader
from hushrec.privacy.budget import Budget
from hushrec.protocols.encrypted import request
from hushrec.protocols.encrypted.joint import Side
from hushrec.protocols.pair import Terms
from hushrec.service.trial import Trial, free_ports

MEMBERS, ITEMS = 943, 1682
BUDGET = Budget(8.0, 1e-6)


def measure(data: Path | None, scratch: Path) -> Iterator[tuple[str, str]]:
    usual = _histories(MEMBERS, ITEMS)
    with threadpool_limits(1):
        _cost("bfv", usual)  # compiles the sampler, and has SEAL take its memory, as in a server
        for scheme in SCHEMES:
            yield f"{scheme}, one request", _cost(scheme, usual)
        yield "bfv, in a batch", _cost("bfv", usual, batch=True)
        for members, items in (MEMBERS, 4000), (3000, ITEMS), (10_000, ITEMS):
            larger = _histories(members, items)
            yield f"bfv at {members:,} × {items:,}, one request", _cost("bfv", larger)
            yield f"bfv at {members:,} × {items:,}, in a batch", _cost("bfv", larger, batch=True)
    yield from _plain_phe()
    yield from _served(scratch, usual)
    if data:
        folder = data / "ml-100k"
        for model, askers in ("neighbours", MEMBERS), ("ratings", None):
            files = (hushrec.read_events(folder / f"{part}.csv.gz") for part in ("train", "test"))
            found = hushrec.evaluate(*files, mode="encrypted", model=model, askers=askers)
            error = f", MAE {found.mae:.3f}" if found.mae else ""
            yield f"ml-100k, {model}, {found.users} askers", f"nDCG@20 {found.ndcg:.3f}{error}"


def _histories(members: int, items: int) -> Histories:
    users, ids = ([f"{k:05}" for k in range(count)] for count in (members, items))
    return Histories(users, ids, generate(members, items, 85).astype(np.float32))


def _cost(scheme: str, histories: Histories, *, batch: bool = False) -> str:
    """Both servers' CPU time for each asker, with key generation, and how much is encrypting."""
    terms = Terms(BUDGET, scheme)
    rows = upload(histories, histories.items, terms)
    sides = [Side(scheme_named(scheme)(), leads=leads) for leads in (True, False)]
    askers = list(range(request.batch_size(sides[0], *rows[0].tastes.shape) if batch else 1))
    encrypting, sent = [], []

    def timed(encrypt, *arguments):
        start = time.process_time()
        result = encrypt(*arguments)
        encrypting.append(time.process_time() - start)
        return result

    def counted(steps):
        message = request.advance(steps, None)
        while isinstance(message, list):
            sent.append(sum(map(len, message)))
            message = request.advance(steps, (yield message))
        return message

    for side in sides:
        side.scheme.encrypt = partial(timed, side.scheme.encrypt)
    start = time.process_time()
    pairs = zip(sides, rows, strict=True)
    request.run_together(*(counted(request.respond(s, terms, own, askers)) for s, own in pairs))
    each = (time.process_time() - start) / len(askers)
    return (
        f"{each:.2f} CPU-s ({1e9 * each / rows[0].tastes.size:,.0f} ns for each member and item),"
        f" of which {sum(encrypting) / len(askers):.2f} encrypting;"
        f" {sum(sent) / len(askers) / 1e6:.1f} MB; {len(askers)} at a time"
    )


def _plain_phe() -> Iterator[tuple[str, str]]:
    """One number to a ciphertext, for the four products alone, from a few of each operation."""
    public, secret = phe.generate_paillier_keypair(n_length=2048)
    values = np.random.default_rng(0).integers(2**20, size=200).tolist()

    def each(work) -> tuple[float, list]:
        start = time.process_time()
        results = list(work)
        return (time.process_time() - start) / len(results), results

    encrypt, ciphers = each(map(public.encrypt, values))
    product, _ = each(c * v + c for c in ciphers for v in values[:20])
    decrypt, _ = each(map(secret.decrypt, ciphers))
    entries = 2 * (MEMBERS + ITEMS)  # each is encrypted on the way in, and masked on the way out
    total = entries * (2 * encrypt + decrypt) + 4 * MEMBERS * ITEMS * product
    yield "plain phe, without the selection, extrapolated", f"{total:,.0f} CPU-s"
    yield "plain phe, encrypting one profile, extrapolated", f"{ITEMS * encrypt:.1f} CPU-s"


def _served(scratch: Path, histories: Histories) -> Iterator[tuple[str, str]]:
    with Trial(scratch) as trial:
        for name, port in zip(("site", "node"), free_ports(2), strict=True):
            trial.add(name, name, port, mode="encrypted")
        trial.pair()
        trial.start()
        site, pins = connect(str(scratch / "site"), None, "")
        site.call("PUT", "/v1/catalog", {"items": [{"id": id_} for id_ in histories.items]})
        uploader = _until(lambda: Uploader.fetch(site, pins.pair))
        start = time.perf_counter()
        uploader.contribute(histories)
        _until(lambda: not site.call("GET", "/v1/operator/site")["unchecked"])
        yield (
            "uploads, sealed and checked",
            f"{MEMBERS / (time.perf_counter() - start):.0f} a second",
        )
        tickets = site.call("POST", "/v1/tickets", {"users": histories.users[:33]})["tickets"]
        device = hushrec.EncryptedClient(site.url, trial.pins)
        device.add(*histories.items[:85])
        row = np.arange(ITEMS) < 85
        seal = partial(uploader.sealed, key=bytes(range(32)), interest=row, ratings=row)
        yield "a device encrypts a profile", _latency(lambda: seal(tickets[0]))
        start = time.perf_counter()
        device.upload(tickets[0])
        _until(device.fetch)
        yield "from an upload to its answer", f"{time.perf_counter() - start:.1f} s"
        ask = partial(site.call, "POST", "/v1/answer", {"ticket": tickets[0]})
        yield "a ready answer over HTTP", _latency(ask)
        uploader.send(list(map(seal, tickets[1:])))
        time.sleep(4)
        yield "the same while the servers work on a batch", _latency(ask)
        yield "a list on the device", _latency(device.recommend)


def _until(attempt):
    while True:
        try:
            if result := attempt():
                return result
        except NotFoundError:
            pass
        time.sleep(0.05)


def _latency(call) -> str:
    times = []
    for _ in range(300):
        start = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - start))
    return f"median {statistics.median(times):.1f} ms, p99 {np.percentile(times, 99):.1f} ms"
