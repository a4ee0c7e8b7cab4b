"""What a node must remember. It is committed before the node's letters are sent."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Protocol

import msgspec

from hushrec.protocols.shares.messages import Answer, Part
from hushrec.protocols.shares.notice import Notice


class Round(msgspec.Struct, frozen=True):
    """One line of a node's account of the budget."""

    number: int
    notice: bytes  # its digest
    fraction: float
    booked: int  # by this node's own clock: a site could put any time in a notice
    stage: Literal["open", "closing", "answered"] = "open"


class Entry(NamedTuple):
    """A ticket that has been used in the current round."""

    upload: bytes  # empty once withdrawn
    content: bytes


WITHDRAWN = Entry(b"", b"")


class Records(Protocol):
    """Every round's line, and the notice, entries, parts and answer of the latest round."""

    def rounds(self) -> list[Round]: ...

    def put_round(self, round_: Round) -> None: ...

    def begin(self, notice: Notice) -> None:
        """Make this the latest round, and forget the entries, parts and answer of the last."""

    def notice(self) -> Notice: ...

    def entries(self, tickets: Iterable[bytes] | None = None) -> dict[bytes, Entry]:
        """The entries of these tickets, where they have one, or else all."""

    def keep(self, parts: list[Part], contents: list[bytes]) -> None: ...

    def parts(self, tickets: list[bytes]) -> list[Part]: ...

    def withdraw(self, tickets: list[bytes]) -> None:
        """Delete these tickets' parts and mark them WITHDRAWN, whether used yet or not."""

    def answer(self) -> Answer: ...

    def put_answer(self, answer: Answer) -> None:
        """Store the answer and delete every part."""


class MemoryRecords:
    """Records for a node that lives as long as its process.

    Parts are needed again only to withdraw them. Without `keep_parts`, memory does not grow
    with people × items.
    """

    def __init__(self, *, keep_parts: bool) -> None:
        self._keep_parts = keep_parts
        self._rounds: dict[int, Round] = {}

    def rounds(self) -> list[Round]:
        return list(self._rounds.values())

    def put_round(self, round_: Round) -> None:
        self._rounds[round_.number] = round_

    def begin(self, notice: Notice) -> None:
        self._notice = notice
        self._entries: dict[bytes, Entry] = {}
        self._parts: dict[bytes, Part] = {}

    def notice(self) -> Notice:
        return self._notice

    def entries(self, tickets: Iterable[bytes] | None = None) -> dict[bytes, Entry]:
        wanted = self._entries if tickets is None else tickets
        return {ticket: self._entries[ticket] for ticket in wanted if ticket in self._entries}

    def keep(self, parts: list[Part], contents: list[bytes]) -> None:
        for part, content in zip(parts, contents, strict=True):
            self._entries[part.ticket] = Entry(part.upload, content)
            if self._keep_parts:
                self._parts[part.ticket] = part

    def parts(self, tickets: list[bytes]) -> list[Part]:
        return [self._parts[ticket] for ticket in tickets]

    def withdraw(self, tickets: list[bytes]) -> None:
        for ticket in tickets:
            self._entries[ticket] = WITHDRAWN
            self._parts.pop(ticket, None)

    def answer(self) -> Answer:
        return self._answer

    def put_answer(self, answer: Answer) -> None:
        self._answer = answer
        self._parts.clear()
