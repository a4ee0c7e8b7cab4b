"""Uploads and lists over HTTP: a site and three nodes on SQLite, with TLS between them."""

import time
from collections.abc import Iterator
from pathlib import Path

import load
import msgspec
import numpy as np
from generated import generate
from measuring import local_network

from hushrec.client.pins import Pins
from hushrec.client.transport import Transport
from hushrec.modes.shares.contributing import OpenRound

PEOPLE, ITEMS, WORKING_SET, LISTS = 12_000, 3260, 700, 20_000


def measure(_data: Path | None, scratch: Path) -> Iterator[tuple[str, str]]:
    interest = generate(PEOPLE, ITEMS, 130)
    items = [{"id": str(k), "popularity": n} for k, n in enumerate(interest.sum(axis=0).tolist())]
    with local_network(scratch, PEOPLE, working_set=WORKING_SET) as (trial, site, pins):
        port = trial.homes["site"].settings.port
        site.call("PUT", "/v1/catalog", {"items": items})
        site.call("POST", "/v1/round/open", {"fraction": 1})
        yield from _uploads(site, pins, port, interest)
        site.call("POST", "/v1/round/close", {})
        rows = np.split(interest.indices, interest.indptr[1:-1])
        bodies = [msgspec.json.encode({"history": list(map(str, row))}) for row in rows]
        yield from _lists(site, port, (bodies * 2)[:LISTS])


def _uploads(site: Transport, pins: Pins, port: int, interest) -> Iterator[tuple[str, str]]:
    """Sealed beforehand, since that is each device's own work."""
    round_, uploads = OpenRound.fetch(site, pins), []
    interest = interest[:, list(map(int, round_.notice.items))]
    for start in range(0, PEOPLE, 1000):
        users = {"users": list(map(str, range(start, start + 1000)))}
        tickets = site.call("POST", "/v1/tickets", users)["tickets"]
        uploads += round_.seal(tickets, interest[start : start + 1000]).uploads
    runs = ("warm", uploads[:1000], 100, 4), ("100 a request", uploads[1000:7000], 100, 8)
    for name, chosen, size, connections in (*runs, ("one a request", uploads[7000:], 1, 256)):
        batches = (chosen[start : start + size] for start in range(0, len(chosen), size))
        bodies = [msgspec.json.encode({"uploads": batch}) for batch in batches]
        start = time.perf_counter()
        _, replies = load.post(port, "/v1/uploads", bodies, connections)
        rate = len(chosen) / (time.perf_counter() - start)
        if any(any(msgspec.json.decode(reply)["refusals"]) for reply in replies):
            raise RuntimeError("an upload was refused")
        if name != "warm":
            yield f"uploads over {round_.notice.width} items, {name}", f"{rate:,.0f} a second"


def _lists(site: Transport, port: int, bodies: list[bytes]) -> Iterator[tuple[str, str]]:
    yield "lists", load.a_cpu_second(site, port, "/v1/recommend", bodies)
    latencies, _ = load.post(port, "/v1/recommend", bodies, 32, rate=1250)
    median, p99 = 1000 * np.percentile(latencies, [50, 99])
    yield "latency at 1,250 lists a second", f"median {median:.1f} ms, p99 {p99:.1f} ms"
