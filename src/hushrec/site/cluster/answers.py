"""An encrypted server's side of a job, in lanes: each answers one batch of askers.

On a cluster a lane lives in one worker's memory, with the keys that it made. Dask never runs its
steps again: if the worker is lost the job fails, before either server has stored a half.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import msgspec

from hushrec.crypto.homomorphic.scheme import Message, Residues, scheme_named
from hushrec.crypto.streams import fresh_seed
from hushrec.errors import HushrecError, UnavailableError
from hushrec.protocols.encrypted.joint import Side, Steps
from hushrec.protocols.encrypted.request import Rows, advance, respond
from hushrec.protocols.pair import Terms
from hushrec.site.cluster.connection import Cluster, quietly, release, succeeded

# Takes the partner's message, or at first None. Gives the next message, or at last the shares.
Lane = Callable[[Message | None], Message | Residues]
_held: dict[bytes, Steps[Residues]] = {}  # on a worker: its lanes, by name


def worker_count(cluster: Cluster | None) -> int:
    if cluster is None:
        return 1
    with cluster.connected() as client:
        return len(cluster.workers(client))


def open_lanes(
    stack: ExitStack,
    cluster: Cluster | None,
    terms: Terms,
    rows: Rows,
    batches: Sequence[list[int]],
    *,
    leads: bool,
) -> list[Lane]:
    """Closing `stack` takes the shares off the workers."""
    if cluster is None:
        return [partial(advance, _steps(terms, rows, askers, leads)) for askers in batches]
    client = stack.enter_context(cluster.connected())
    workers, lanes = cluster.workers(client), list[Lane]()
    _clear(cluster, client)  # of what a server that was killed has left
    stack.callback(_clear, cluster, client)
    for place, askers in enumerate(batches):
        run, name = partial(_run, cluster, client, workers[place % len(workers)]), fresh_seed()
        run(_begin, name, msgspec.msgpack.encode(terms), *rows, askers, leads)
        lanes.append(partial(run, _advance, name))
    return lanes


def _steps(terms: Terms, rows: Rows, askers: list[int], leads: bool) -> Steps[Residues]:
    return respond(Side(scheme_named(terms.scheme)(), leads=leads), terms, rows, askers)


def _run(cluster: Cluster, client: Any, worker: str, *call: Any) -> Any:
    with cluster.reported():
        if worker not in client.nthreads():
            raise UnavailableError("one of its workers is lost, so this job begins again")
        return succeeded(client.run(_in_thread, release(), *call, workers=[worker])[worker])


def _clear(cluster: Cluster, client: Any) -> None:
    with suppress(HushrecError), cluster.reported():
        client.run(_forget, on_error="ignore")


async def _in_thread(*call: Any) -> Any:
    """The worker's own thread must stay free to tell the scheduler that it is alive."""
    return await asyncio.to_thread(quietly, *call)


def _begin(
    name: bytes, terms: bytes, tastes: Residues, whole: Residues, askers: list[int], leads: bool
) -> bool:
    decoded = msgspec.msgpack.decode(terms, type=Terms)
    _held[name] = _steps(decoded, Rows(tastes, whole), askers, leads)
    return True


def _advance(name: bytes, received: Message | None) -> Message | Residues:
    return advance(_held[name], received)


def _forget() -> None:
    _held.clear()
