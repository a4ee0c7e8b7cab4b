"""The ledger's rows. An entry is written in the same transaction as the thing that it records."""

import time
from collections.abc import Iterable, Mapping

import msgspec
import sqlalchemy as sql

from hushrec.ledger import merkle
from hushrec.ledger.merkle import Run
from hushrec.store.database import Transaction, table_of

entries = table_of("ledger_entries", position=sql.BigInteger, entry=sql.Text)
hashes = table_of(
    "ledger_hashes", 2, start=sql.BigInteger, stop=sql.BigInteger, hash=sql.LargeBinary
)
_SIZE = sql.select(sql.func.max(hashes.c.start) + 1)
_AMONG = hashes.select().where(
    hashes.c.start.in_(sql.bindparam("starts", expanding=True)),
    hashes.c.stop.in_(sql.bindparam("stops", expanding=True)),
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
    return tx.scalar(_SIZE) or 0


def frontier(tx: Transaction) -> merkle.Frontier:
    count = size(tx)
    return merkle.Frontier(count, proof(tx, merkle.complete_runs(0, count)))


def proof(tx: Transaction, runs: Iterable[Run]) -> list[bytes]:
    runs = list(runs)
    needed = [part for run in runs for part in merkle.complete_runs(*run)]
    found = tx.execute(_AMONG, {"starts": [a for a, _ in needed], "stops": [b for _, b in needed]})
    stored = {(start, stop): hash_ for start, stop, hash_ in found}
    return [merkle.run_hash(run, stored.__getitem__) for run in runs]


def read(tx: Transaction, start: int, count: int) -> list[str]:
    wanted = sql.select(entries.c.entry).where(entries.c.position >= start)
    return list(tx.scalars(wanted.order_by(entries.c.position).limit(count)))
