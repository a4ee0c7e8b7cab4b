"""One node's whole work in a pairs round, and the noise sampler beside OpenDP's."""

import time
from collections.abc import Iterator
from pathlib import Path

import opendp.prelude as dp
from generated import generate

from hushrec.crypto.streams import Stream
from hushrec.data.histories import Histories
from hushrec.modes.shares.devices import run_round
from hushrec.privacy.budget import Budget
from hushrec.privacy.noise import discrete_gaussian
from hushrec.protocols.shares.driver import Driver, Step
from hushrec.protocols.shares.keys import NodeKeys
from hushrec.protocols.shares.messages import Letter
from hushrec.protocols.shares.node import Node
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.records import MemoryRecords


def measure(_data: Path | None, _scratch: Path) -> Iterator[tuple[str, str]]:
    _node_seconds(10, 10)  # loads the compiled code
    for people, items in (6040, 700), (6040, 3260):
        yield (
            f"the slowest node, {people:,} × {items:,}",
            f"{_node_seconds(people, items):.2f} CPU-s",
        )
    dp.enable_features("contrib")
    space = dp.vector_domain(dp.atom_domain(T="i64")), dp.l2_distance(T="i64")
    theirs = dp.m.make_gaussian(*space, scale=30_000.0)
    start = time.process_time()
    discrete_gaussian(30_000, 5_000_000, Stream())
    middle = time.process_time()
    theirs([0] * 100_000)
    rates = 5_000_000 / (middle - start), 100_000 / (time.process_time() - middle)
    yield "noise samples a CPU-second", "{:,.0f}; OpenDP {:,.0f}".format(*rates)


def _node_seconds(people: int, items: int) -> float:
    """CPU time, on all threads, for check, sum, noise, mask and opening."""
    spent = [0.0] * 3

    def timed(keys: NodeKeys) -> Step:
        node, records = Node(keys, Budget(8.0, 1e-6), time.time), MemoryRecords(keep_parts=False)

        def step(letters: list[Letter]) -> list[Letter]:
            start = time.process_time()
            sent = node.step(records, letters)
            spent[keys.node] += time.process_time() - start
            return sent

        return step

    interest, ids = generate(people, items, 130), list(map(str, range(items)))
    histories = Histories(list(map(str, range(people))), ids, interest)
    notice = Notice(1, "pairs", 0, 1.0, ids, [items])
    run_round(Driver([timed(keys) for keys in NodeKeys.fresh_set()]), notice, histories)
    return max(spent)
