"""The check that each upload in a batch is a valid vector, which reveals nothing else about it.

1. Each node checks its part's lengths and range.
2. Each pair of nodes compares hashes of the piece that both hold. Node 2 never sees a hash of c,
   with which it could test guesses.
3. Each adds up the squares of its share. Three such sums give the square of the vector's length.
   They are taken modulo three numbers whose product no sum can reach, so nothing wraps around.
4. Each adds a fresh share of zero, without which its value would confirm a guessed history, and
   opens it. Only a length of exactly R is accepted.
"""

import hashlib
from collections.abc import Iterator, Mapping
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from hushrec.compiled import compiled
from hushrec.crypto.streams import Stream, digest, fresh_seed
from hushrec.errors import RefusedError
from hushrec.protocols.shares.keys import NodeKeys
from hushrec.protocols.shares.messages import NODES, Fingerprints, Part, Verdicts
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.records import WITHDRAWN, Entry
from hushrec.protocols.shares.upload import shares_of, well_formed
from hushrec.protocols.shares.weighting import RADIUS

SECOND_UPLOAD = "a second upload: this ticket was already used in this round"
WAS_WITHDRAWN = "withdrawn: this ticket cannot be used again in this round"
MALFORMED = "malformed: a part has the wrong seal or length, or a value out of range"
DISAGREE = "the parts of the upload disagree"
INVALID = "invalid: the vector has the wrong length; reload the page, or upgrade"
MODULI = 2**61 - 1, 2**61 - 2, 2**61 - 3  # no two have a common factor
_DIGIT = 21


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
        values = b"".join(
            self._keys.masked(row, modulus, b"check", challenge, modulus.to_bytes(8)).tobytes()
            for row, modulus in zip(self._excess(), MODULI, strict=True)
        )
        self._own = Verdicts(self.notice.number, challenge, self._objections, self._held, values)
        return self._own

    def refusals(self, peers: Mapping[int, Verdicts]) -> list[str]:
        """For each upload, why it does not count, or "". Every node gets the same list."""
        own = self._own
        if own is None or any(theirs.challenge != own.challenge for theirs in peers.values()):
            raise RefusedError("the nodes drew different challenges: submit the batch again")
        verdicts = [peers.get(node, own) for node in NODES]
        totals = np.sum([np.frombuffer(verdict.values, "<i8") for verdict in verdicts], axis=0)
        excess = totals.reshape(len(MODULI), -1) % np.array(MODULI)[:, None]
        invalid = [INVALID if wrong else "" for wrong in excess.any(axis=0).tolist()]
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

    def _excess(self) -> NDArray[np.int64]:
        """For each modulus and upload, this node's term of 2·(‖z‖² − R²)."""
        node = self._keys.node
        self._sound = [not objection for objection in self._objections]
        self._shares = shares_of(node, self.notice, list(compress(self.parts, self._sound)))
        squares = squares_of(self._shares)
        terms = -2 * squares if node == 2 else squares - RADIUS**2
        # Noise stands in for an upload objected to: its total must tell the peers nothing.
        values = np.array([Stream().below(modulus, len(self.parts)) for modulus in MODULI])
        values[:, self._sound] = [terms % modulus for modulus in MODULI]
        return values


def squares_of(shares: NDArray[np.int64]) -> NDArray[np.object_]:
    """Each row's exact sum of squares."""
    places = np.array([1 << _DIGIT * place for place in range(5)], object)
    return np.asarray(_digit_products(shares).astype(object) @ places)


@compiled
def _digit_products(shares: NDArray[np.int64]) -> NDArray[np.int64]:
    """Long multiplication in three digits, whose products fit 64 bits for 2¹⁹ entries."""
    sums = np.empty((len(shares), 5), np.int64)
    for person in range(len(shares)):
        low = low_middle = middle = middle_high = high = 0
        for place in range(shares.shape[1]):  # by index, or the loop is not vectorised
            share = shares[person, place]
            a = int(np.int64(np.int32(share & (1 << _DIGIT) - 1)))
            b = int(np.int64(np.int32(share >> _DIGIT & (1 << _DIGIT) - 1)))
            c = int(np.int64(np.int32(share >> 2 * _DIGIT)))
            low, low_middle, middle = low + a * a, low_middle + a * b, middle + b * b + 2 * a * c
            middle_high, high = middle_high + b * c, high + c * c
        sums[person] = low, 2 * low_middle, middle, 2 * middle_high, high
    return sums
