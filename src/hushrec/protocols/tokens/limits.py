"""Tickets, and the limit on what one person's exchanges add in a day.

To refuse a repeat, someone must remember a person's items. The device does, on a card that only
the vendor can write. The vendor remembers one number for each person, in memory, so that no older
card can be shown again. The cards' key is never stored, and is replaced each day.
"""

import base64
import threading
from typing import Literal

from hushrec.crypto.boxes import lock, unlock
from hushrec.crypto.streams import derive, fresh_seed
from hushrec.errors import DeniedError, VerificationError

DAY = 86_400  # seconds
EXCHANGES_A_DAY = 50
_MARK_BYTES = 4

Verdict = Literal["counted", "repeat", "limit", "old card"]


class Tickets:
    """Computed, not stored. Only this vendor can tell that two are one person's."""

    def __init__(self, secret: bytes) -> None:
        self._naming, self._key = derive(secret, b"token people"), derive(secret, b"token tickets")

    def issue(self, user: str, now: float) -> str:
        plain = int(now + DAY).to_bytes(8) + derive(self._naming, user.encode())
        return "1." + base64.urlsafe_b64encode(lock(self._key, plain)).decode()

    def verify(self, ticket: str, now: float) -> bytes:
        """Return the person's pseudonym."""
        try:
            plain = unlock(self._key, base64.urlsafe_b64decode(ticket.removeprefix("1.")))
        except (ValueError, VerificationError):
            raise DeniedError("forged: this vendor did not issue this ticket") from None
        if now >= int.from_bytes(plain[:8]):
            raise DeniedError("this ticket is over a day old; get another")
        return plain[8:]


class Cards:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._day, self._key = 0, fresh_seed()
        self._used: dict[bytes, int] = {}

    def punch(self, person: bytes, card: bytes, item: str, now: float) -> tuple[Verdict, bytes]:
        """Whether an exchange counts, and the card to show next time. All cards are one size."""
        with self._turn:
            name = self._name(person, now)
            marks, used = self._marks(card, name), self._used.get(name, 0)
            mark = derive(self._key, name, item.encode())[:_MARK_BYTES]
            if used >= EXCHANGES_A_DAY:
                return "limit", card
            if len(marks) != used:
                return "old card", card
            if mark in marks:
                return "repeat", card
            self._used[name] = used + 1
            plain = bytes([used + 1]) + b"".join([*marks, mark])
            return "counted", lock(self._key, plain.ljust(1 + EXCHANGES_A_DAY * _MARK_BYTES), name)

    def take_back(self, person: bytes, now: float) -> None:
        """The last punch, whose exchange failed, so that the person's card stays good."""
        with self._turn:
            if self._used.get(name := self._name(person, now)):
                self._used[name] -= 1

    def count(self, person: bytes, now: float) -> Verdict:
        """For a person whose collection the vendor holds, where a repeat shows without a card."""
        with self._turn:
            name = self._name(person, now)
            self._used[name] = self._used.get(name, 0) + 1
            return "counted" if self._used[name] <= EXCHANGES_A_DAY else "limit"

    def close(self, person: bytes, now: float) -> None:
        """Their collection was begun or filled anew, so the rest of the day could hold repeats."""
        with self._turn:
            if (name := self._name(person, now)) in self._used:
                self._used[name] = EXCHANGES_A_DAY

    def turn_day(self, now: float) -> None:
        with self._turn:
            self._name(b"", now)

    def _name(self, person: bytes, now: float) -> bytes:
        if (day := int(now // DAY)) > self._day:
            self._day, self._key, self._used = day, fresh_seed(), {}
        return derive(self._key, person)

    def _marks(self, card: bytes, name: bytes) -> list[bytes]:
        try:
            plain = unlock(self._key, card, name)
        except VerificationError:  # none, or another day's
            return []
        return [plain[1 + k * _MARK_BYTES :][:_MARK_BYTES] for k in range(plain[0])]
