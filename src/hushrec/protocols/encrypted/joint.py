"""Computing on values that two servers hold as shares, which add up modulo a prime.

Both servers run the same generators in step. Each `yield` sends a message, which may be empty, and
receives the partner's. Neither learns anything from the steps here: all that it decrypts is
uniform, whatever the values.
"""

from collections.abc import Generator
from typing import TypeVar

import numpy as np

from hushrec.crypto.homomorphic.scheme import Message, Product, Residues, Scheme
from hushrec.crypto.streams import Stream

T = TypeVar("T")
Steps = Generator[Message, Message, T]

NARROW = 2**16 + 1  # the modulus of all that is compared
_BITS = NARROW.bit_length()


class Side:
    """One server's part. The provider leads."""

    def __init__(self, scheme: Scheme, *, leads: bool) -> None:
        self.scheme, self.leads = scheme, leads

    def public(self, value: int) -> int:
        """This side's share of a number that both know."""
        return value if self.leads else 0

    def times(self, vectors: Residues, matrix: Residues, modulus: int) -> Steps[Residues]:
        """Shares of `vectors @ matrix`. Each side encrypts its vectors for the other's matrix."""
        result = _dot(vectors, matrix)
        step = max(self.scheme.most_entries // matrix.shape[1], 1)
        for start in range(0, len(matrix), step):
            part = matrix[start : start + step]
            product = Product(len(vectors), len(part), part.shape[1], modulus, modulus, True)
            message, decrypt = self.scheme.encrypt(product, vectors[:, start : start + step])
            masks = _uniform(modulus, product.groups, product.outer)
            reply = self.scheme.multiply(product, (yield message), part[None], masks)
            result += decrypt((yield reply)) - masks
        return result % modulus

    def not_negative(self, values: Residues, modulus: int) -> Steps[Residues]:
        """Shares, modulo `modulus`, of 1 for each value that is 0 or more, and else of 0.

        The values are shared modulo NARROW, and lie within half of it on either side of zero. Twice
        such a value has an even residue exactly when it is not negative. That residue is the sum
        of two shares, less the odd modulus if they reach it.
        """
        doubled = (2 * values % NARROW).ravel()
        reached = yield from self._greater(doubled if self.leads else NARROW - 1 - doubled)
        own = (doubled + reached + self.public(1)) & 1  # the result is the two sides' exclusive or
        both = yield from self._both(own, modulus)
        return ((own - 2 * both) % modulus).reshape(values.shape)

    def _greater(self, numbers: Residues) -> Steps[Residues]:
        """Bits whose exclusive or says whether the leader's number is the greater."""
        bits = (numbers[:, None] >> np.arange(_BITS) & 1).astype(np.int32)
        product = Product(len(bits), _BITS, _BITS + 1, NARROW, 2, one_matrix=False)
        if self.leads:
            tests = yield from self._ask(product, bits)
            return np.asarray((tests == 0).any(axis=1), np.int64)
        turned = _uniform(2, len(bits))
        yield from self._serve(product, *_tests(bits, turned))
        return turned

    def _both(self, bits: Residues, modulus: int) -> Steps[Residues]:
        """Shares of the product of the two sides' bits."""
        product = Product(len(bits), 1, 1, modulus, 2, one_matrix=False)
        if self.leads:
            return (yield from self._ask(product, bits[:, None]))[:, 0] - bits
        masks = _uniform(modulus, len(bits))
        # One is added, and taken off above, since multiplying by zero would show in the timing.
        yield from self._serve(product, bits[:, None, None] + 1, masks[:, None])
        return -masks

    def _ask(self, product: Product, vectors: Residues) -> Steps[Residues]:
        message, decrypt = self.scheme.encrypt(product, vectors)
        yield message
        return decrypt((yield []))

    def _serve(self, product: Product, matrices: Residues, offsets: Residues) -> Steps[None]:
        yield self.scheme.multiply(product, (yield []), matrices, offsets)


def _tests(bits: Residues, turned: Residues) -> tuple[Residues, Residues]:
    """The comparison of Damgård, Geisler and Krøigaard, as a matrix and offsets for each number.

    With the leader's bits a and these bits b, test i is aᵢ − bᵢ − 1 + 3·Σ_{j>i} aⱼ⊕bⱼ. One is zero
    if a > b. `turned` hides the outcome by asking for a ≤ b instead, for which the last test finds
    equality. A random factor and a random rotation hide all but whether any is zero.
    """
    count, tests = len(bits), _BITS + 1
    order = (np.arange(tests) + _uniform(tests, count, 1)) % tests
    factors = (1 + _uniform(NARROW - 1, count, tests)).astype(np.int32)
    higher = np.column_stack([3 * np.tri(_BITS, k=-1), np.full(_BITS, 3)]).astype(np.int32)
    own = np.eye(_BITS, tests, dtype=np.int32)
    # a⊕b is b + a·(1 − 2b)
    matrices = higher.T[order] * (1 - 2 * bits)[:, None, :] + own.T[order]
    constants = np.column_stack([2 * turned[:, None] - 1 - bits, 1 - turned]) + bits @ higher
    offsets = np.take_along_axis(constants, order, axis=1) * factors % NARROW
    return (matrices * factors[:, :, None] % NARROW).transpose(0, 2, 1), offsets


def _uniform(bound: int, *shape: int) -> Residues:
    return Stream().below(bound, int(np.prod(shape))).reshape(shape)


def _dot(vectors: Residues, matrix: Residues) -> Residues:
    """Exact in floating point: 128 products of residues under 2²³ stay under 2⁵³."""
    total = np.zeros((len(vectors), matrix.shape[1]), np.int64)
    for start in range(0, len(matrix), 128):
        some = slice(start, start + 128)
        total += (vectors[:, some].astype(float) @ matrix[some].astype(float)).astype(np.int64)
    return total
