"""Seeds, and the pseudo-random streams that they expand to (AES-128 in counter mode)."""

import hashlib
import hmac
import secrets
from collections.abc import Sequence

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, CipherContext, algorithms, modes
from numpy.typing import NDArray

SEED_BYTES = 16
_ZEROS = memoryview(bytes(1 << 17))
_FROM_ZERO = modes.CTR(bytes(16))  # a seed keys one stream only, so the counter can start at zero


def fresh_seed() -> bytes:
    return secrets.token_bytes(SEED_BYTES)


def fresh_seeds(count: int) -> list[bytes]:
    drawn = secrets.token_bytes(count * SEED_BYTES)
    return [drawn[start : start + SEED_BYTES] for start in range(0, len(drawn), SEED_BYTES)]


def digest(*fields: bytes) -> bytes:
    """SHA-256 over length-prefixed fields, so that no two lists of fields hash alike."""
    return hashlib.sha256(b"".join([len(f).to_bytes(8) + f for f in fields])).digest()


def derive(key: bytes, *context: bytes) -> bytes:
    """A seed that only holders of `key` can compute, and that differs for each context."""
    return hmac.digest(key, digest(*context), "sha256")[:SEED_BYTES]


def _keystream(seed: bytes) -> CipherContext:
    return Cipher(algorithms.AES128(seed), _FROM_ZERO).encryptor()


def expand(seeds: Sequence[bytes], count: int) -> NDArray[np.int64]:
    """Each seed's first `count` little-endian 64-bit words, one row for each seed."""
    words = np.empty((len(seeds), count), "<i8")
    zeros = bytes(8 * count)
    for seed, row in zip(seeds, words.view(np.uint8), strict=True):
        _keystream(seed).update_into(zeros, row.data)
    return words


class Stream:
    """An endless run of random numbers, from the operating system's seed unless given one."""

    def __init__(self, seed: bytes | None = None) -> None:
        self._keystream = _keystream(fresh_seed() if seed is None else seed)

    def words(self, count: int) -> NDArray[np.int64]:
        words = np.empty(count, "<i8")
        buffer = words.view(np.uint8).data
        for start in range(0, len(buffer), len(_ZEROS)):
            self._keystream.update_into(_ZEROS[: len(buffer) - start], buffer[start:])
        return words

    def below(self, bound: int, count: int) -> NDArray[np.int64]:
        """Exactly uniform integers in [0, bound), by rejection."""
        values = self.words(count)
        values &= (1 << (bound - 1).bit_length()) - 1
        rejected = np.flatnonzero(values >= bound)
        if len(rejected):
            values[rejected] = self.below(bound, len(rejected))
        return values
