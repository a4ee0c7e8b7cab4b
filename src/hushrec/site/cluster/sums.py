"""A node's total, added up by its workers. They get parts, and never a key or the noise.

The sum is exact, so it does not depend on who adds what, or how often a task is run.
"""

import secrets
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, count, islice
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from hushrec.crypto.gram import block_rows
from hushrec.errors import UnavailableError
from hushrec.protocols.shares.count import Reader
from hushrec.protocols.shares.messages import Part
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.tally import Tally, Terms
from hushrec.protocols.shares.upload import shares_of
from hushrec.site.cluster.connection import Cluster, quietly, release, succeeded

_RETRIES = 3


def spread(
    cluster: Cluster, node: int, terms: Terms, pages: Iterable[list[bytes]], read: Reader
) -> NDArray[np.int64]:
    width = terms.notice.width
    total = np.zeros(width * (width + 1) // 2, np.int64)
    with cluster.connected() as client:
        tasks = _Tasks(cluster, client, node, terms, read)
        for result in tasks.results(chain.from_iterable(pages), block_rows(width)):
            total += result
            total %= terms.modulus
    return total


class _Tasks:
    """Only their tickets wait here. The parts of a lost task are read and sent again."""

    def __init__(self, cluster: Cluster, client: Any, node: int, terms: Terms, read: Reader):
        self._cluster, self._client, self._read = cluster, client, read
        self._terms = node, terms.notice.encoded, terms.modulus
        self._turns = count()

    def results(self, tickets: Iterator[bytes], size: int) -> Iterator[NDArray[np.int64]]:
        """One for each `size` tickets. Every worker has a task, and one more is on its way."""
        running: deque[tuple[list[bytes], Any]] = deque()
        while some := list(islice(tickets, size)):
            while len(running) > len(self._cluster.workers(self._client)):
                yield self._result(*running.popleft())
            running.append((some, self._submit(some)))
        while running:
            yield self._result(*running.popleft())

    def _result(self, tickets: list[bytes], task: Any) -> NDArray[np.int64]:
        for retries in reversed(range(_RETRIES + 1)):
            with suppress(UnavailableError), self._cluster.reported():
                if task:
                    return np.asarray(succeeded(task.result()))
            task = self._submit(tickets) if retries else None
        raise UnavailableError("a task keeps failing on its cluster; the workers' logs say why")

    def _submit(self, tickets: list[bytes]) -> Any:
        """None, if the worker is lost on the way."""
        workers, client = self._cluster.workers(self._client), self._client
        worker, name = workers[next(self._turns) % len(workers)], f"parts-{secrets.token_hex(16)}"
        batches = [msgspec.msgpack.encode(parts) for parts in self._read(tickets)]
        with suppress(UnavailableError), self._cluster.reported():
            sent = client.scatter({name: batches}, workers=[worker], timeout=1)[name]
            return client.submit(quietly, release(), _add_up, *self._terms, sent, pure=False)
        return None


def _add_up(node: int, encoded: bytes, modulus: int, batches: list[bytes]) -> NDArray[np.int64]:
    notice = msgspec.json.decode(encoded, type=Notice)
    tally = Tally(node, notice, modulus)
    for batch in batches:
        parts = msgspec.msgpack.decode(batch, type=list[Part])
        tally.add([part.ticket for part in parts], shares_of(node, notice, parts))
    return tally.total()
