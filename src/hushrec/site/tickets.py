"""One ticket for each person in each round, under a pseudonym that changes with the round.

A ticket is computed, not stored. So the site keeps no list of people, and no crash or restore can
give anyone a second one. Nodes see only the pseudonym, and cannot link two of them.
"""

import hmac
import re

from hushrec.crypto.streams import derive
from hushrec.errors import DeniedError

_TICKET = re.compile(r"([0-9]{1,18})\.([0-9a-f]{32})\.([0-9a-f]{32})")


class Tickets:
    def __init__(self, secret: bytes, number: int, notice: bytes) -> None:
        self._number, self._key = number, derive(secret, b"tickets", notice)

    def issue(self, user: str) -> str:
        return self._ticket(derive(self._key, b"pseudonym", user.encode()))

    def verify(self, ticket: str) -> bytes:
        """Return its pseudonym."""
        number, pseudonym = read_ticket(ticket)
        if number != self._number:
            raise DeniedError(f"a ticket for round {number} is no good in round {self._number}")
        if not hmac.compare_digest(ticket, self._ticket(pseudonym)):
            raise DeniedError("forged: this site did not issue this ticket")
        return pseudonym

    def _ticket(self, pseudonym: bytes) -> str:
        return f"{self._number}.{pseudonym.hex()}.{derive(self._key, b'tag', pseudonym).hex()}"


def read_ticket(ticket: str) -> tuple[int, bytes]:
    """The round and the pseudonym, unverified."""
    if not (found := _TICKET.fullmatch(ticket)):
        raise DeniedError("forged: this is not a ticket; get one from the site")
    return int(found[1]), bytes.fromhex(found[2])
