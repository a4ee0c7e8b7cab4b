"""What a node needs at a million people: a tenth of each case for real, and the rest extrapolated.

With HUSHREC_SCALE_PART=1 everyone is uploaded, which takes half an hour or more, and 40 GB of disk.

The node is `hushrec serve` in its own process, on SQLite and behind TLS. It is node 0, which with
node 1 has the most to do. This process plays the devices, the site and the two peers. The peers
check every upload, but skip their own sums and the opening, so the totals mean nothing.
"""

import os
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from generated import generate
from msgspec.structs import replace

from hushrec.client.transport import Transport
from hushrec.crypto.streams import fresh_seeds
from hushrec.data.histories import Histories
from hushrec.modes.shares.devices import uploads
from hushrec.modes.shares.node import room
from hushrec.privacy.budget import Budget
from hushrec.protocols.calls import Link
from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares import plan, sealing
from hushrec.protocols.shares.driver import Driver
from hushrec.protocols.shares.node import Node
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.records import MemoryRecords
from hushrec.protocols.shares.tally import OPENED_NOISE
from hushrec.protocols.shares.weighting import CENTRE_SCALE
from hushrec.service.trial import NODE_NAMES, Trial, free_ports

CATALOG = 300_000
PART = int(os.environ.get("HUSHREC_SCALE_PART", "10"))  # one person in so many is really uploaded
_TOTALS = "measured" if PART == 1 else "extrapolated"
_RELAYED = 8 << 20  # bytes of uploads, which a busy site relays at a time
_ONE_BY_ONE = 3000  # uploads


class Cost(NamedTuple):
    opening: float  # CPU-seconds
    uploads: float
    closing: float
    disk: int  # bytes, just before the close


def measure(_data: Path | None, scratch: Path) -> Iterator[tuple[str, str]]:
    ids = [f"item-{k}" for k in range(CATALOG)]
    sigma = OPENED_NOISE * Budget.for_people(8, 1_000_000).sigma()
    shortlist = plan.shortlist_size(CATALOG, 4000)
    first = plan.slice_count(CATALOG, 1_000_000, sigma)
    second = plan.shortlist_slices(shortlist, 1_000_000, sigma)
    cycle = {
        "census": _notice("census", ids, [len(range(k, CATALOG, first)) for k in range(first)]),
        "shortlist": _notice(
            "census", ids[:shortlist], [len(range(k, shortlist, second)) for k in range(second)]
        ),
        "pairs": _notice("pairs", ids[:4000], [4000]),
    }
    wide = {"pairs": _notice("pairs", ids[:10_000], [10_000])}
    needed = room.bytes_needed(0, wide["pairs"], 0, 480_000 // PART)
    if shutil.disk_usage(scratch).free < needed:
        yield "not measured", f"it wants {needed / 1e9:.0f} GB of free disk in {scratch}"
        return
    roster = None  # the CPU-seconds that one person adds to a close
    for people, notices in (1_000_000, cycle), (480_000, wide):
        real, case = people // PART, f"{people:,} × {notices['pairs'].width:,}"
        costs, memory = _run(scratch / str(people), real, list(notices.values()), ids, _RELAYED)
        # A close has a fixed part, the noise, and one for each person, the roster. All of the
        # shortlist's close is taken as the second kind, which errs on the high side.
        roster = roster or costs[1].closing / real
        minutes = [
            (cost.opening + PART * cost.uploads + cost.closing + roster * (people - real)) / 60
            for cost in costs
        ]
        for name, cost, whole in zip(notices, costs, minutes, strict=True):
            yield (
                f"{case}, {name}: measured on {real:,}",
                f"{cost.opening + cost.uploads:.1f} CPU-s, then {cost.closing:.1f} to close;"
                f" {cost.disk / 1e9:.2f} GB of disk. For all, {_TOTALS}: {whole:.1f} CPU-min",
            )
        disk = PART * max(cost.disk for cost in costs)
        yield f"{case}: peak memory, measured on {real:,}", f"{memory / 1e9:.2f} GB"
        yield f"{case}: in all, {_TOTALS}", f"{sum(minutes):.1f} CPU-min; {disk / 1e9:.0f} GB"
    (alone,), _ = _run(scratch / "quiet", _ONE_BY_ONE, [cycle["pairs"]], ids, 1)
    yield (
        "an upload over 4,000 items, relayed alone",
        f"{alone.uploads / _ONE_BY_ONE * 1e3:.1f} CPU-ms",
    )


def _notice(kind: str, items: list[str], sizes: list[int]) -> Notice:
    centre = [CENTRE_SCALE // (1 + k // 10) for k in range(len(items))] if kind == "pairs" else []
    return Notice(1, kind, 0, 0.25, items, sizes, centre=centre)


def _run(
    folder: Path, people: int, notices: list[Notice], ids: list[str], relayed: int
) -> tuple[list[Cost], int]:
    """Each round's cost, and the node's peak memory."""
    histories = Histories(list(map(str, range(people))), ids, generate(people, CATALOG))
    try:
        with Trial(folder) as trial:
            for name, port in zip([*NODE_NAMES, "site"], free_ports(4), strict=True):
                trial.add(name, "site" if name == "site" else "node", port)
            trial.join(people)
            trial.start(NODE_NAMES[0])
            with closing(Rig(trial, relayed)) as rig:
                costs = [
                    rig.round(replace(n, number=k), histories) for k, n in enumerate(notices, 1)
                ]
                return costs, rig.peak_memory()
    finally:
        shutil.rmtree(folder)


class Rig:
    """The real node, its two stand-in peers, and the site between them."""

    def __init__(self, trial: Trial, relayed: int = _RELAYED) -> None:
        self._batch_bytes = relayed
        self._site, self._home = trial.homes["site"], trial.homes[NODE_NAMES[0]]
        self._network, self._pid = self._site.network, trial.processes[NODE_NAMES[0]].pid
        self._transport = Transport(self._home.party.url, self._home.party.certificate)
        self._link = Link(self._network.id, self._site.keys, self._home.party)
        self.peers, steps = [], [self._call]
        for name in NODE_NAMES[1:]:
            mailroom = sealing.Mailroom(trial.homes[name].keys, self._network)
            node = Node(mailroom.node_keys(), self._network.budget, time.time, _no_sum)
            self.peers.append(MemoryRecords(keep_parts=False))
            steps.append(partial(_stand_in, node, self.peers[-1], mailroom))
        self._threads = ThreadPoolExecutor(4)  # so that the node seldom waits for this process
        self.driver = Driver(steps, self._threads.map)

    def round(self, notice: Notice, histories: Histories) -> Cost:
        notice, start = replace(notice, network=self._network.id), self.cpu_seconds()
        self.driver.open(notice)
        opened, relayed = self.cpu_seconds(), self._relayed(notice, histories)
        coming = self._threads.submit(next, relayed)
        while batch := coming.result():
            coming = self._threads.submit(next, relayed, None)
            if any(refusals := self.driver.submit(notice.number, batch)):
                raise RuntimeError(max(refusals))
        uploaded = self.cpu_seconds()
        disk = sum(path.stat().st_size for path in self._home.folder.iterdir())
        if sum(self.driver.close(notice.number)[0].release.people) != len(histories.users):
            raise RuntimeError("the node did not count everyone")
        return Cost(opened - start, uploaded - opened, self.cpu_seconds() - uploaded, disk)

    def cpu_seconds(self) -> float:
        """In user and system code, on all threads."""
        fields = Path(f"/proc/{self._pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_memory(self) -> int:
        status = Path(f"/proc/{self._pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])

    def close(self) -> None:
        self._threads.shutdown()
        self._transport.close()

    def _sealed(self, notice: Notice, own: say.Part, *others: say.Part) -> tuple[say.Part, ...]:
        """The peers get their parts as they would be after unsealing."""
        box = sealing.seal_part(self._network.nodes[0], "site", notice, own)
        scoped = (replace(part, ticket=part.ticket + b"/site") for part in others)
        return replace(own, first=box, second=b""), *scoped

    def _relayed(self, notice: Notice, histories: Histories) -> Iterator[list]:
        made = chain.from_iterable(uploads(notice, histories, fresh_seeds(len(histories.users))))
        size = -(-self._batch_bytes // sum(sealing.sealed_sizes(notice)))
        return iter(lambda: [self._sealed(notice, *upload) for upload in islice(made, size)], [])

    def _call(self, letters: list[say.Letter]) -> list[say.Letter]:
        body = sealing.encode_letters(letters)
        headers = self._link.headers(self._site.party.name, body)
        reply = self._transport.send("POST", "/v1/step", content=body, headers=headers)
        return sealing.decode_letters(reply.content)


def _no_sum(_node: int, terms, *_: object) -> np.ndarray:
    return np.zeros(terms.notice.width * (terms.notice.width + 1) // 2, np.int64)


def _stand_in(
    node: Node, records: MemoryRecords, mailroom: sealing.Mailroom, letters: list[say.Letter]
) -> list[say.Letter]:
    first = letters[0]
    if first.sender != say.SITE and records.answer():
        return [say.Letter(mailroom.node, say.SITE, say.Opened(first.body.round, None))]
    opened = [mailroom.unseal(x) if isinstance(x.body, sealing.Sealed) else x for x in letters]
    return [mailroom.seal(x) if x.to == 0 else x for x in node.step(records, opened)]
