"""A node's records, in its database and share file. No backup has that, or the `live_` tables."""

from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sql

from hushrec.modes.shares.node import room
from hushrec.modes.shares.node.share_file import TAG_BYTES, ShareFile
from hushrec.protocols.shares.messages import Answer, Part, Round
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.records import WITHDRAWN, Entry
from hushrec.protocols.shares.upload import first_bytes
from hushrec.store import facts, scrubbing
from hushrec.store.database import Transaction, delete_rows, put_rows, rows_by_key, table_of

_encode, _decode = msgspec.msgpack.encode, msgspec.msgpack.decode
_BYTES = sql.LargeBinary

rounds = table_of("node_rounds", number=sql.BigInteger, line=_BYTES)
entries = table_of("live_entries", ticket=_BYTES, upload=_BYTES, content=_BYTES)
parts = table_of("live_parts", ticket=_BYTES, upload=_BYTES, first=_BYTES, second=_BYTES)
# Where a part has a place in the share file, `first` is the key to the piece that lies there.
parts.append_column(sql.Column("place", sql.BigInteger))
answers = table_of("live_answers", number=sql.BigInteger, answer=_BYTES)
_LINES = sql.select(rounds.c.line).order_by(rounds.c.number)
_HELD = entries.c.upload != WITHDRAWN.upload


class StoredRecords:
    """Set `tx` before each step. It caches the notice, so drop it if a transaction fails."""

    tx: Transaction

    def __init__(self, folder: Path, node: int, expected: int) -> None:
        self._folder, self._node, self._expected = folder, node, expected
        self._file = ShareFile(folder)

    def rounds(self) -> list[Round]:
        return [_decode(line, type=Round) for line in self.tx.scalars(_LINES)]

    def put_round(self, round_: Round) -> None:
        put_rows(self.tx, rounds, [{"number": round_.number, "line": _encode(round_)}])

    def begin(self, notice: Notice) -> None:
        facts.put(self.tx, "notice", _encode(notice))
        self._notice = notice
        self.tx.execute(entries.delete())
        self.tx.execute(answers.delete())
        if holds_shares(self.tx):
            self.delete_parts()

    def notice(self) -> Notice | None:
        return self._notice

    def entries(self, tickets: list[bytes]) -> dict[bytes, Entry]:
        rows = rows_by_key(self.tx, entries, tickets)
        return {ticket: Entry(upload, content) for ticket, upload, content in rows}

    def roster(self, after: bytes, most: int) -> dict[bytes, bytes]:
        later = sql.select(entries.c.ticket, entries.c.upload).where(entries.c.ticket > after)
        return dict(
            self.tx.execute(later.where(_HELD).order_by(entries.c.ticket).limit(most)).all()
        )

    def people(self) -> int:
        return self.tx.scalar(sql.select(sql.func.count()).where(_HELD)) or 0

    def require_room(self, notice: Notice, held: int, coming: int | None) -> None:
        free = room.free_bytes(self._folder)
        if coming is None:
            needed = room.bytes_needed(self._node, notice, held, self._expected)
            if needed > (free := free + self._file.size):  # a new round deletes the file
                raise room.too_small(notice, self._expected, needed, free)
        elif room.bytes_needed(self._node, notice, held, coming) > free:
            raise room.nearly_full()

    def keep(self, new: list[Part], contents: list[bytes]) -> None:
        stored: list[dict[str, Any]] = [
            msgspec.structs.asdict(part) | {"place": None} for part in new
        ]
        # A piece that a peer has from an earlier release has another length, and stays in its row.
        if large := [
            r for r in stored if room.LARGEST_IN_ROW < len(r["first"]) == self._piece_bytes
        ]:
            filed = self._file.append([row["first"] for row in large])
            for row, (place, key) in zip(large, filed, strict=True):
                row.update(first=key, place=place)
        put_rows(self.tx, parts, stored)
        rows = [
            {"ticket": part.ticket, "upload": part.upload, "content": content}
            for part, content in zip(new, contents, strict=True)
        ]
        put_rows(self.tx, entries, rows)

    def parts(self, tickets: list[bytes]) -> list[Part]:
        found = []
        for ticket, upload, first, second, place in rows_by_key(self.tx, parts, tickets):
            piece = first if place is None else self._file.read(place, first, self._piece_bytes)
            found.append(Part(ticket, upload, piece, second))
        return found

    def withdraw(self, tickets: list[bytes]) -> None:
        delete_rows(self.tx, parts, tickets)
        put_rows(self.tx, entries, [{"ticket": t, **WITHDRAWN._asdict()} for t in set(tickets)])

    def answer(self) -> Answer | None:
        stored = self.tx.scalar(sql.select(answers.c.answer))
        return None if stored is None else _decode(stored, type=Answer)

    def put_answer(self, answer: Answer) -> None:
        put_rows(self.tx, answers, [{"number": answer.round, "answer": _encode(answer)}])

    def delete_parts(self) -> None:
        self.tx.execute(parts.delete())
        scrubbing.owe(self.tx, parts)

    def forget_lost(self) -> None:
        """Forget the uploads whose pieces the file lacks, so that the peers send them again."""
        if self._notice is None or self.tx.scalar(sql.select(answers.c.number)) is not None:
            return
        lost = parts.c.place > self._file.size - self._piece_bytes - TAG_BYTES
        tickets = sql.select(parts.c.ticket).where(lost)
        if self.tx.execute(entries.delete().where(entries.c.ticket.in_(tickets))).rowcount:
            self.tx.execute(parts.delete().where(lost))

    def tidy(self) -> None:
        """Call it between steps: the file must outlast a deletion that may yet be rolled back."""
        if not holds_shares(self.tx):
            self._file.delete()

    @property
    def _piece_bytes(self) -> int:
        assert self._notice is not None
        return first_bytes(self._node, self._notice)

    @cached_property
    def _notice(self) -> Notice | None:
        stored = facts.get(self.tx, "notice")
        return None if stored is None else _decode(stored, type=Notice)


def holds_shares(tx: Transaction) -> bool:
    return tx.scalar(sql.select(parts.c.ticket).limit(1)) is not None
