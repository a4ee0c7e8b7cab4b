"""The ledger's rows. An entry is written in the same transaction as the thing that it records."""

import time
from collections.abc import Iterable, Mapping

import msgspec
import sqlalchemy as sql

from hushrec.ledger import merkle
from hushrec.ledger.merkle import Run
from hushrec.store.database import Transaction, metadata

entries = sql.Table(
    "ledger_entries",
    metadata,
    sql.Column("position", sql.BigInteger, primary_key=True, autoincrement=False),
    sql.Column("entry", sql.Text, nullable=False),
)
hashes = sql.Table(
    "ledger_hashes",
    metadata,
    sql.Column("start", sql.BigInteger, primary_key=True),
    sql.Column("stop", sql.BigInteger, primary_key=True),
    sql.Column("hash", sql.LargeBinary, nullable=False),
)


def append(tx: Transaction, new: Iterable[Mapping[str, object]]) -> None:
    """Each entry says `what` happened. The ledger is public, so none may hold personal data."""
    tree, now = frontier(tx), int(time.time())
    rows, completed = [], dict[Run, bytes]()
    for fields in new:
        entry = msgspec.json.encode({"time": now, **fields})
        rows.append({"position": tree.size, "entry": entry.decode()})
        completed |= tree.add(entry)
    tx.execute(entries.insert(), rows)
    tx.execute(
        hashes.insert(), [{"start": a, "stop": b, "hash": h} for (a, b), h in completed.items()]
    )


def size(tx: Transaction) -> int:
    return int(tx.scalar(sql.select(sql.func.coalesce(sql.func.max(hashes.c.start) + 1, 0))) or 0)


def frontier(tx: Transaction) -> merkle.Frontier:
    count = size(tx)
    return merkle.Frontier(count, proof(tx, merkle.complete_runs(0, count)))


def proof(tx: Transaction, runs: Iterable[Run]) -> list[bytes]:
    def stored(run: Run) -> bytes:
        found = sql.select(hashes.c.hash).where(hashes.c.start == run[0], hashes.c.stop == run[1])
        return bytes(tx.execute(found).scalar_one())

    return [merkle.run_hash(run, stored) for run in runs]


def read(tx: Transaction, start: int, count: int) -> list[str]:
    wanted = sql.select(entries.c.entry).where(entries.c.position >= start)
    return list(tx.scalars(wanted.order_by(entries.c.position).limit(count)))
