"""The check that each upload in a batch is a valid vector, which reveals nothing else about it.

1. Each node checks its part's lengths and range.
2. Each pair of nodes compares hashes of the piece that both hold. Node 2 never sees a hash of c,
   with which it could test guesses.
3. The nodes draw a joint challenge, and each takes that random combination of the constraints on
   its share, modulo 2⁶¹ − 1. The primes of the sum would not do: a value that is 0 modulo one of
   them and w modulo the other would pass.
4. Each adds a fresh share of zero, without which its value would confirm a guessed history, and
   opens it. Only a total of zero is accepted.
"""

import hashlib
from collections.abc import Iterator, Mapping
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from hushrec.compiled import compiled
from hushrec.crypto.field import LOW, LOW_BITS, PRIME, add, join, lift, multiply, subtract
from hushrec.crypto.streams import Stream, derive, digest, fresh_seed
from hushrec.errors import RefusedError
from hushrec.protocols.shares.keys import NodeKeys
from hushrec.protocols.shares.messages import NODES, Fingerprints, Part, Verdicts
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.records import WITHDRAWN, Entry
from hushrec.protocols.shares.upload import shares_of, well_formed
from hushrec.protocols.shares.weighting import CAPS, WEIGHTS

SECOND_UPLOAD = "a second upload: this ticket was already used in this round"
WAS_WITHDRAWN = "withdrawn: this ticket cannot be used again in this round"
MALFORMED = "malformed: a part has the wrong seal or length, or a value out of range"
DISAGREE = "the parts of the upload disagree"
INVALID = "invalid: not one weight on an allowed number of items"
_HALF = (PRIME + 1) // 2


def content_of(part: Part) -> bytes:
    """The hashes of a part's two pieces. A peer may see only that of the piece it holds too."""
    return hashlib.sha256(part.first).digest() + hashlib.sha256(part.second).digest()


class Check:
    """One node's side of the check on one batch. Its methods are called once each, in order."""

    def __init__(
        self, keys: NodeKeys, notice: Notice, parts: list[Part], used: Mapping[bytes, Entry]
    ) -> None:
        self.notice, self.parts = notice, parts
        self._keys = keys
        self._batch = digest(notice.digest, *(f for p in parts for f in (p.ticket, p.upload)))
        self._nonce = fresh_seed()
        self.contents = [content_of(part) for part in parts]
        # The first piece is shared with the lower-numbered peer, the second with the higher.
        low, high = sorted(keys.shared)
        self._hashes = {low: [c[:32] for c in self.contents], high: [c[32:] for c in self.contents]}
        self._held = [used[part.ticket].upload if part.ticket in used else b"" for part in parts]
        self._objections = list(self._first_objections(used))
        self._own: Verdicts | None = None

    def fingerprints(self, peer: int) -> Fingerprints:
        return Fingerprints(self.notice.number, self._batch, self._nonce, self._hashes[peer])

    def verdicts(self, peers: Mapping[int, Fingerprints]) -> Verdicts:
        if self._own is not None or any(theirs.batch != self._batch for theirs in peers.values()):
            raise RefusedError("the nodes are not checking the same batch: submit it again")
        for peer, theirs in peers.items():
            for place, pair in enumerate(zip(theirs.hashes, self._hashes[peer], strict=True)):
                if pair[0] != pair[1]:
                    self._objections[place] = self._objections[place] or DISAGREE
        nonces = (peers[node].nonce if node in peers else self._nonce for node in NODES)
        challenge = digest(self._batch, *nonces)
        values = self._keys.masked(self._combine(challenge), PRIME, b"check", challenge)
        self._own = Verdicts(
            self.notice.number, challenge, self._objections, self._held, values.tobytes()
        )
        return self._own

    def refusals(self, peers: Mapping[int, Verdicts]) -> list[str]:
        """For each upload, why it does not count, or "". Every node gets the same list."""
        own = self._own
        if own is None or any(theirs.challenge != own.challenge for theirs in peers.values()):
            raise RefusedError("the nodes drew different challenges: submit the batch again")
        verdicts = [peers.get(node, own) for node in NODES]
        totals = sum(np.frombuffer(verdict.values, "<i8") for verdict in verdicts) % PRIME
        invalid = [INVALID if total else "" for total in np.asarray(totals).tolist()]
        # An earlier upload stands only if all three hold it. Otherwise it never counted.
        second = [
            SECOND_UPLOAD if len(set(held)) == 1 and held[0] not in (b"", part.upload) else ""
            for part, *held in zip(self.parts, *(v.held for v in verdicts), strict=True)
        ]
        reasons = zip(*(verdict.objections for verdict in verdicts), second, invalid, strict=True)
        return [next(filter(None, found), "") for found in reasons]

    def shares(self, wanted: list[bool]) -> NDArray[np.int64]:
        """The shares of the wanted uploads, to none of which this node objected."""
        rows = list(compress(wanted, self._sound))
        return self._shares if all(rows) else self._shares[rows]

    def _first_objections(self, used: Mapping[bytes, Entry]) -> Iterator[str]:
        seen = set()
        for part, content in zip(self.parts, self.contents, strict=True):
            earlier = used.get(part.ticket)
            if earlier == WITHDRAWN:
                yield WAS_WITHDRAWN
            elif not part.upload or not well_formed(self._keys.node, self.notice, part):
                yield MALFORMED
            elif part.ticket in seen or (
                earlier and earlier.upload == part.upload and earlier.content != content
            ):
                yield SECOND_UPLOAD
            else:
                yield ""
            seen.add(part.ticket)

    def _combine(self, challenge: bytes) -> NDArray[np.int64]:
        node = self._keys.node
        self._sound = [not objection for objection in self._objections]
        self._shares = shares_of(node, self.notice, list(compress(self.parts, self._sound)))
        factors = Stream(derive(challenge, b"factors")).below(PRIME, self._shares.shape[1] + 2)
        # The constant 1 has shares (1, 1, 0), and products recombine with (½, ½, −1).
        one, scale = (0, PRIME - 1) if node == 2 else (1, _HALF)
        combined = _combine_constraints(self._shares, self.notice.width, factors, one, scale)
        # Noise stands in for an upload objected to: its total must tell the peers nothing.
        values = Stream().below(PRIME, len(self.parts))
        values[self._sound] = combined
        return values


@compiled
def _combine_constraints(
    shares: NDArray[np.int64], width: int, factors: NDArray[np.int64], one: int, scale: int
) -> NDArray[np.int64]:
    values = np.empty(len(shares), np.int64)
    for person in range(len(shares)):
        z = shares[person]
        total = weight = classes = allowed = slack = 0
        for k in range(len(z) - width):  # t(t − 1) for each class and slack bit
            bit = lift(z[width + k])
            total = add(total, multiply(factors[width + k], multiply(bit, subtract(bit, one))))
            if k < len(WEIGHTS):
                classes = add(classes, bit)
                weight = add(weight, multiply(bit, WEIGHTS[k]))
                allowed = add(allowed, multiply(bit, WEIGHTS[k] * CAPS[k]))
            else:
                slack = add(slack, multiply(bit, 1 << (k - len(WEIGHTS))))
        mass, items = _item_sums(z[:width], factors, weight)
        total = add(total, items)
        one_class = one * subtract(classes, 1)  # Σe − 1
        within_cap = add(one * subtract(mass, allowed), multiply(weight, slack))
        total = add(total, add(multiply(factors[-2], one_class), multiply(factors[-1], within_cap)))
        values[person] = multiply(total, scale)
    return values


@compiled
def _item_sums(
    share: NDArray[np.int64], factors: NDArray[np.int64], weight: int
) -> tuple[int, int]:
    """Σx, and the combination of each x(x − w). Adding digit by digit needs no reductions."""
    mass_high = mass_low = high = low = 0
    for i in range(len(share)):
        x = lift(share[i])
        term = multiply(factors[i], multiply(x, subtract(x, weight)))
        mass_high, mass_low = mass_high + (x >> LOW_BITS), mass_low + (x & LOW)
        high, low = high + (term >> LOW_BITS), low + (term & LOW)
    return join(mass_high, mass_low), join(high, low)
