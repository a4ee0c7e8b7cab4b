"""A member's profile, how a device splits it in two, and how the servers check it unseen.

A profile is one block of integers for taste and, if the terms say so, one for ratings. A few spare
entries make the squares of each block add up to exactly SCALE². That is all that the servers check,
and all that they need: no such profile can move an answer further than an honest one can.

The privacy provider gets a seed, and the provider the profile x plus that seed's masks. To prove
the norm, the device also shares a random vector a and the product a·x. The servers pick a secret t
for each block, open e = t·x − a, which is uniform, and test that e·x + a·x = Σt·SCALE². A false
proof passes with a chance of 2⁻¹²⁷. The field is so large that no sum of squares wraps around.
"""

import math
from collections.abc import Sequence
from operator import mul
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hushrec.crypto.streams import SEED_BYTES, Stream, derive, fresh_seed
from hushrec.protocols.padding import SPARE, pad

SCALE = 127
FIELD = 2**127 - 1
_MASK_BITS, _ELEMENT_BYTES = 55, 16

Integers = NDArray[np.int64]
Floats = NDArray[np.floating]


def profile_of(interest: Floats, ratings: Floats | None = None) -> Integers:
    """One row for each block. `ratings` are 0 where there is none, and count from their mean."""
    blocks = [interest]
    if ratings is not None:
        rated = ratings > 0
        blocks.append(np.where(rated, ratings - ratings.sum() / max(rated.sum(), 1), 0))
    return pad(np.pad([_scaled(block) for block in blocks], [(0, 0), (0, SPARE)]), SCALE)


def _scaled(block: Floats) -> Integers:
    norm = math.sqrt(np.square(block, dtype=np.float64).sum())
    factor = SCALE / norm if norm > 1e-4 else 0
    return np.trunc(block.astype(np.float64) * factor).astype(np.int64)


class Half(NamedTuple):
    """One server's shares of a profile, of the vector a, and of a·x."""

    profile: Integers
    blinds: list[int]
    proof: int

    def opening(self, factors: Sequence[int]) -> list[int]:
        """This server's share of e."""
        each = (factor for factor in factors for _ in range(self.profile.shape[1]))
        terms = zip(each, self.profile.ravel().tolist(), self.blinds, strict=True)
        return [(factor * entry - blind) % FIELD for factor, entry, blind in terms]

    def verdict(self, own: list[int], theirs: list[int]) -> int:
        """This server's share of e·x + a·x."""
        opened = map(sum, zip(own, theirs, strict=True))
        return int(sum(map(mul, opened, self.profile.ravel().tolist())) + self.proof) % FIELD


def split(profile: Integers, seeds: tuple[bytes, bytes] | None = None) -> tuple[bytes, bytes]:
    """For the provider, and for the privacy provider. Only a test has reason to give `seeds`."""
    first, second = seeds or (fresh_seed(), fresh_seed())
    other = seeded_half(second, profile.shape)
    blinds = map(sum, zip(_drawn(Stream(first), profile.size), other.blinds, strict=True))
    proof = (sum(map(mul, blinds, profile.ravel().tolist())) - other.proof) % FIELD
    return first + written([proof]) + (profile - other.profile).astype("<i8").tobytes(), second


def masked_size(shape: tuple[int, ...]) -> int:
    return SEED_BYTES + _ELEMENT_BYTES + 8 * math.prod(shape)


def masked_share(part: bytes, blocks: int) -> Integers:
    return np.frombuffer(part, "<i8", offset=SEED_BYTES + _ELEMENT_BYTES).reshape(blocks, -1)


def in_range(share: Integers) -> bool:
    return bool(share.min() >= -SCALE and share.max() < 2**_MASK_BITS + SCALE)


def masked_half(part: bytes, blocks: int) -> Half:
    share = masked_share(part, blocks)
    proof = elements(part[SEED_BYTES : SEED_BYTES + _ELEMENT_BYTES])[0]
    return Half(share, _drawn(Stream(part[:SEED_BYTES]), share.size), proof)


def seeded_share(seed: bytes, shape: tuple[int, ...]) -> Integers:
    return _negated_masks(Stream(seed), shape)


def seeded_half(seed: bytes, shape: tuple[int, ...]) -> Half:
    share = _negated_masks(stream := Stream(seed), shape)
    *blinds, proof = _drawn(stream, share.size + 1)
    return Half(share, blinds, proof)


def factors_for(secret: bytes, upload: bytes, blocks: int) -> list[int]:
    """The same each time that an upload is checked: two openings would give the profile away."""
    return _drawn(Stream(derive(secret, b"factors", upload)), blocks)


def is_valid(factors: Sequence[int], *verdicts: int) -> bool:
    return (sum(verdicts) - sum(factors) * SCALE**2) % FIELD == 0


def written(values: Sequence[int]) -> bytes:
    return b"".join(value.to_bytes(_ELEMENT_BYTES, "little") for value in values)


def elements(data: bytes) -> list[int]:
    starts = range(0, len(data), _ELEMENT_BYTES)
    return [int.from_bytes(data[start : start + _ELEMENT_BYTES], "little") for start in starts]


def _drawn(stream: Stream, count: int) -> list[int]:
    return elements(stream.words(2 * count).tobytes())


def _negated_masks(stream: Stream, shape: tuple[int, ...]) -> Integers:
    words = stream.words(math.prod(shape))
    words &= 2**_MASK_BITS - 1
    return -words.reshape(shape)
