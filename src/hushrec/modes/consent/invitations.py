"""A company's ticket for one customer to join with.

It carries the purchases that the company offers to bring, encrypted, so the site stores nothing
about a customer who never accepts.
"""

from base64 import urlsafe_b64decode, urlsafe_b64encode

import msgspec

from hushrec.crypto.boxes import lock, unlock
from hushrec.crypto.streams import derive, fresh_seed
from hushrec.errors import DeniedError, InputError, VerificationError
from hushrec.modes.consent.forms import Invitation, NewEvent

GOOD_FOR = 30 * 86_400  # seconds
_LARGEST = 500_000  # bytes, so that a request to join has room for the ticket
TO_GUESTS = Invitation(
    "Join, through your account at this shop, to get lists of your own and to earn points. Nothing"
    " is kept about you unless you do.",
    {
        "personal": "Use my history to make my own lists.",
        "pool": "Use my history, with other members', for everyone's lists. This earns points.",
        "collect": "Let the shops whose invitations I accept add what I do there to my history.",
    },
)


class Invited(msgspec.Struct, array_like=True):
    id: bytes
    company: str
    customer: bytes  # a pseudonym
    expires: int
    events: list[NewEvent]


class Invitations:
    def __init__(self, secret: bytes) -> None:
        self._key, self._names = derive(secret, b"invitations"), derive(secret, b"customers")

    def pseudonym(self, company: str, customer: str) -> bytes:
        return derive(self._names, company.encode(), customer.encode())

    def issue(self, company: str, customer: str, events: list[NewEvent], now: int) -> str:
        invited = Invited(
            fresh_seed(), company, self.pseudonym(company, customer), now + GOOD_FOR, events
        )
        if len(plain := msgspec.msgpack.encode(invited)) > _LARGEST:
            raise InputError("these events are too much for a ticket; send the rest once accepted")
        return urlsafe_b64encode(lock(self._key, plain)).decode()

    def verify(self, ticket: str, now: int) -> Invited:
        try:
            plain = unlock(self._key, urlsafe_b64decode(ticket))
        except (ValueError, VerificationError):
            raise DeniedError(
                "forged: joining needs a ticket from a company's invitation"
            ) from None
        invited = msgspec.msgpack.decode(plain, type=Invited)
        if invited.expires < now:
            raise DeniedError("this invitation is over 30 days old; ask the company for another")
        return invited
