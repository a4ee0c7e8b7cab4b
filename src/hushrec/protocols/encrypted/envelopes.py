"""What is sealed: a profile's halves to the two servers, and an answer's halves to the member.

An upload's seals are bound to the account and to the member's key. So the provider, which relays
the privacy provider's half, cannot have the answer sealed to a key of its own.
"""

from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta

from hushrec.crypto.homomorphic.scheme import Residues
from hushrec.crypto.identity import Key, PublicKeys, SecretKeys, statement
from hushrec.protocols.encrypted.profile import Integers, split
from hushrec.protocols.encrypted.request import added_up
from hushrec.protocols.padding import SPARE
from hushrec.protocols.pair import Pair


class Label(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What both servers know of a profile, besides whose it is."""

    key: Key | None  # the member's own, or None if they want no answers
    edition: Annotated[int, Meta(ge=1, le=2**53)]
    width: Annotated[int, Meta(ge=1, le=10_000)]
    blocks: Literal[1, 2]

    @property
    def shape(self) -> tuple[int, int]:
        return self.blocks, self.width + SPARE

    def context(self, pair: Pair, account: bytes) -> bytes:
        numbers = (number.to_bytes(8) for number in (self.edition, self.width, self.blocks))
        return statement(b"profile", pair.id, account, self.key or b"", *numbers)


class Answer(msgspec.Struct, frozen=True):
    round: int
    edition: int
    halves: list[bytes] = []  # none, once the member has withdrawn

    def with_share(self, pair: Pair, account: bytes, key: bytes, share: Residues) -> "Answer":
        member = PublicKeys(key, key, key)  # a member has only a sealing key
        half = member.seal(share.astype("<i4").tobytes(), self._context(pair, account))
        return Answer(self.round, self.edition, [half])

    def joined(self, other: "Answer | None") -> "Answer":
        """Blank, unless these are the two halves of one round's answer."""
        halves = self.halves + other.halves if other and other.round == self.round else []
        return Answer(self.round, self.edition, halves if len(halves) == 2 else [])

    def opened(self, pair: Pair, account: bytes, keys: SecretKeys) -> Integers:
        """The neighbours' sum, and then their count."""
        context = self._context(pair, account)
        first, second = (np.frombuffer(keys.unseal(half, context), "<i4") for half in self.halves)
        return added_up(first, second)

    def _context(self, pair: Pair, account: bytes) -> bytes:
        numbers = self.round.to_bytes(8), self.edition.to_bytes(8)
        return statement(b"answer", pair.id, account, *numbers)


def seal_profile(pair: Pair, account: bytes, label: Label, profile: Integers) -> list[bytes]:
    context = label.context(pair, account)
    halves = zip(pair.parties, split(profile), strict=True)
    return [party.keys.seal(half, context) for party, half in halves]
