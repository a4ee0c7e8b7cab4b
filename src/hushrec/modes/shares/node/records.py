"""A node's records, in its database. The `live_` tables are left out of backups."""

from functools import cached_property

import msgspec
import sqlalchemy as sql

from hushrec.protocols.shares.messages import Answer, Part, Round
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.records import WITHDRAWN, Entry
from hushrec.store import facts, scrubbing
from hushrec.store.database import Transaction, delete_rows, put_rows, rows_by_key, table_of

_encode, _decode = msgspec.msgpack.encode, msgspec.msgpack.decode
_BYTES = sql.LargeBinary

rounds = table_of("node_rounds", number=sql.BigInteger, line=_BYTES)
entries = table_of("live_entries", ticket=_BYTES, upload=_BYTES, content=_BYTES)
parts = table_of("live_parts", ticket=_BYTES, upload=_BYTES, first=_BYTES, second=_BYTES)
answers = table_of("live_answers", number=sql.BigInteger, answer=_BYTES)


class StoredRecords:
    """Set `tx` before each step. It caches the notice, so drop it if a transaction fails."""

    tx: Transaction

    def rounds(self) -> list[Round]:
        lines = self.tx.scalars(sql.select(rounds.c.line).order_by(rounds.c.number))
        return [_decode(line, type=Round) for line in lines]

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

    def entries(self, tickets: list[bytes] | None = None) -> dict[bytes, Entry]:
        tx = self.tx
        rows = (
            tx.execute(entries.select()) if tickets is None else rows_by_key(tx, entries, tickets)
        )
        return {ticket: Entry(upload, content) for ticket, upload, content in rows}

    def keep(self, new: list[Part], contents: list[bytes]) -> None:
        put_rows(self.tx, parts, [msgspec.structs.asdict(part) for part in new])
        rows = [
            {"ticket": part.ticket, "upload": part.upload, "content": content}
            for part, content in zip(new, contents, strict=True)
        ]
        put_rows(self.tx, entries, rows)

    def parts(self, tickets: list[bytes]) -> list[Part]:
        return [Part(*row) for row in rows_by_key(self.tx, parts, tickets)]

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

    @cached_property
    def _notice(self) -> Notice | None:
        stored = facts.get(self.tx, "notice")
        return None if stored is None else _decode(stored, type=Notice)


def holds_shares(tx: Transaction) -> bool:
    return tx.scalar(sql.select(parts.c.ticket).limit(1)) is not None
