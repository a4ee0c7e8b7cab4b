"""What a node must remember. It is committed before the node's letters are sent."""

from bisect import bisect
from itertools import islice
from typing import NamedTuple, Protocol

from hushrec.protocols.shares.messages import Answer, Part, Round
from hushrec.protocols.shares.notice import Notice


class Entry(NamedTuple):
    """A ticket that has been used in the current round."""

    upload: bytes  # empty once withdrawn
    content: bytes


WITHDRAWN = Entry(b"", b"")


class Records(Protocol):
    """Every round's line, and the notice, entries, parts and answer of the latest round."""

    def rounds(self) -> list[Round]:
        """In order of number."""

    def put_round(self, round_: Round) -> None: ...

    def begin(self, notice: Notice) -> None:
        """Make this the latest round, and forget the entries, parts and answer of the last."""

    def notice(self) -> Notice | None: ...

    def entries(self, tickets: list[bytes]) -> dict[bytes, Entry]:
        """The entries of these tickets, where they have one."""

    def roster(self, after: bytes, most: int) -> dict[bytes, bytes]:
        """The first tickets beyond `after` that are not withdrawn, in order, with upload ids."""

    def people(self) -> int:
        """How many tickets the whole roster has."""

    def require_room(self, notice: Notice, held: int, coming: int | None) -> None:
        """Refuse unless so many more uploads fit, or with None, all that a round may expect."""

    def keep(self, parts: list[Part], contents: list[bytes], /) -> None:
        """Store these parts, in place of any under the same tickets."""

    def parts(self, tickets: list[bytes]) -> list[Part]:
        """The parts of these tickets, where they have one."""

    def withdraw(self, tickets: list[bytes]) -> None:
        """Delete these tickets' parts and mark them WITHDRAWN, whether used yet or not."""

    def answer(self) -> Answer | None: ...

    def put_answer(self, answer: Answer) -> None: ...

    def delete_parts(self) -> None: ...


class MemoryRecords:
    """Records for a node that lives as long as its process.

    Parts are needed again only to withdraw them. Without `keep_parts`, memory does not grow
    with people × items.
    """

    def __init__(self, *, keep_parts: bool) -> None:
        self._keep_parts = keep_parts
        self._rounds: dict[int, Round] = {}
        self.begin(None)

    def rounds(self) -> list[Round]:
        return [self._rounds[number] for number in sorted(self._rounds)]

    def put_round(self, round_: Round) -> None:
        self._rounds[round_.number] = round_

    def begin(self, notice: Notice | None) -> None:
        self._notice = notice
        self._answer: Answer | None = None
        self._entries: dict[bytes, Entry] = {}
        self._parts: dict[bytes, Part] = {}
        self._ordered: list[bytes] = []

    def notice(self) -> Notice | None:
        return self._notice

    def entries(self, tickets: list[bytes]) -> dict[bytes, Entry]:
        return {ticket: self._entries[ticket] for ticket in tickets if ticket in self._entries}

    def roster(self, after: bytes, most: int) -> dict[bytes, bytes]:
        if len(self._ordered) != len(self._entries):  # a round's entries are never deleted
            self._ordered = sorted(self._entries)
        later = islice(self._ordered, bisect(self._ordered, after), None)
        held = ((ticket, upload) for ticket in later if (upload := self._entries[ticket].upload))
        return dict(islice(held, most))

    def people(self) -> int:
        return sum(entry != WITHDRAWN for entry in self._entries.values())

    def require_room(self, notice: Notice, held: int, coming: int | None) -> None:
        pass

    def keep(self, parts: list[Part], contents: list[bytes]) -> None:
        for part, content in zip(parts, contents, strict=True):
            self._entries[part.ticket] = Entry(part.upload, content)
            if self._keep_parts:
                self._parts[part.ticket] = part

    def parts(self, tickets: list[bytes]) -> list[Part]:
        return [self._parts[ticket] for ticket in tickets if ticket in self._parts]

    def withdraw(self, tickets: list[bytes]) -> None:
        for ticket in tickets:
            self._entries[ticket] = WITHDRAWN
            self._parts.pop(ticket, None)

    def answer(self) -> Answer | None:
        return self._answer

    def put_answer(self, answer: Answer) -> None:
        self._answer = answer

    def delete_parts(self) -> None:
        self._parts.clear()
