"""What a token is, how it travels and how one is minted."""

from collections.abc import Container, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hushrec.crypto.streams import derive, fresh_seed

Tokens = NDArray[np.uint32]
Rows = NDArray[np.int32]

TOKEN_BYTES = 3
BLANK = 0  # pads a message. Random padding would be counted, and would mark whoever showed it
SHOWN = 16  # tokens in an exchange
KEPT = 256  # tokens in a collection
FLOOR = 3  # a smaller count never leaves the server that made it
CONTRIBUTORS = 20  # different people between one edition and the next


class Lookup(NamedTuple):
    """From tokens to rows of a table."""

    tokens: Tokens  # rising
    rows: Rows

    @classmethod
    def of(cls, tokens: Tokens, rows: NDArray[np.integer]) -> "Lookup":
        """Where a token comes twice, its first row stands."""
        distinct, first = np.unique(tokens, return_index=True)
        return cls(distinct, rows[first].astype(np.int32))

    def find(self, tokens: Tokens) -> Rows:
        """−1 for a token that is not here."""
        if not len(self.tokens):
            return np.full(len(tokens), -1, np.int32)
        places = self.tokens.searchsorted(tokens)
        rows = self.rows.take(places, mode="clip")
        rows[self.tokens.take(places, mode="clip") != tokens] = -1
        return rows


def pack(tokens: Iterable[int], size: int) -> bytes:
    """Sorted, so that they do not show in which order they were got, and padded to `size`."""
    packed = b"".join(token.to_bytes(TOKEN_BYTES) for token in sorted(tokens))
    return packed.ljust(size * TOKEN_BYTES, b"\0")


def unpack(packed: bytes) -> Tokens:
    """Each token once, and no blanks."""
    digits = np.frombuffer(packed, np.uint8).reshape(-1, TOKEN_BYTES).astype(np.uint32)
    tokens = np.unique(digits[:, 0] << 16 | digits[:, 1] << 8 | digits[:, 2])
    return np.asarray(tokens[tokens != BLANK])


def mint(key: bytes | None, item: str, taken: Container[int]) -> int:
    """A keyed hash of the id, or without a key a random token. No two items get the same."""
    seed = fresh_seed() if key is None else derive(key, b"token", item.encode())
    while (token := int.from_bytes(seed[:TOKEN_BYTES])) == BLANK or token in taken:
        seed = derive(seed, b"again")
    return token
