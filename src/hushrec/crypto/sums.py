"""Exact sums and Gram matrices of 60-bit integers, modulo an odd number.

`Gram` works modulo MODULUS, a product of two primes just under 2²¹, with BLAS. Centred residues are
below 2²⁰, so 8,192 of their products add up exactly in a float64. It serves the rounds that were
opened under that modulus. New ones take the faster `gram.TiledGram`.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dsyrk

from hushrec.blas import threads_for
from hushrec.compiled import compiled

FIRST_PRIME, SECOND_PRIME = 2097143, 2097133
MODULUS = FIRST_PRIME * SECOND_PRIME
_FIRST_INVERSE = pow(FIRST_PRIME, -1, SECOND_PRIME)
_EXACT_ROWS = 8192


class RowSums:
    """The sum of the rows in each of several groups."""

    def __init__(self, groups: int, width: int, modulus: int = MODULUS) -> None:
        self._modulus = modulus
        self._digits = np.zeros((2, groups, width), np.int64)  # of 31 bits: room for 2³² rows

    def add(self, rows: NDArray[np.int64], groups: NDArray[np.int64], sign: int) -> None:
        """Add or subtract the first `width` columns of each row."""
        _add_rows(self._digits, rows, groups, sign)

    def total(self) -> NDArray[np.int64]:
        low, high = self._digits
        return np.asarray(((high.astype(object) << 31) + low) % self._modulus, np.int64)


class Gram:
    """The sum of each row's outer product with itself."""

    def __init__(self, width: int) -> None:
        self._sums = np.zeros((2, width, width))  # one upper triangle for each prime
        # BLAS threads spin for a while after each call, so wide matrices get few, large blocks.
        self._rows = 1024 if width < 2048 else 2048
        self._block = np.empty((2, self._rows, width))
        self._waiting = 0  # rows in the block, all of one sign
        self._sign = 1
        self._unreduced = 0

    def add(self, rows: NDArray[np.int64], sign: int) -> None:
        """Add or subtract the first `width` columns of each row."""
        while len(rows):
            if sign != self._sign or self._waiting == self._rows:
                self._multiply_block()
                self._sign = sign
            taken, rows = np.split(rows, [self._rows - self._waiting])
            _write_residues(self._block, self._waiting, taken)
            self._waiting += len(taken)

    def total(self) -> NDArray[np.int64]:
        """The upper triangle, row by row, in [0, MODULUS)."""
        self._multiply_block()
        width = self._sums.shape[1]
        return _combine_triangles(self._sums, np.empty(width * (width + 1) // 2, np.int64))

    def _multiply_block(self) -> None:
        if not self._waiting:
            return
        if self._unreduced + self._waiting > _EXACT_ROWS:
            _reduce_triangles(self._sums)
            self._unreduced = 0
        with threads_for(self._sums.shape[1]):
            for sums, block in zip(self._sums, self._block[:, : self._waiting], strict=True):
                # The transposes are in Fortran order, so BLAS works in place.
                dsyrk(self._sign, block.T, beta=1, c=sums.T, lower=True, overwrite_c=True)
        self._unreduced += self._waiting
        self._waiting = 0


def halve(values: NDArray[np.int64], modulus: int = MODULUS) -> NDArray[np.int64]:
    """Divide by two modulo an odd number."""
    halves = values & 1
    halves *= modulus
    halves += values
    halves >>= 1
    return halves


@compiled
def _residue(value: int, modulus: int) -> int:
    """The residue nearest zero of a value above −2⁶¹. Unsigned division is the faster kind."""
    half = modulus // 2
    shifted = np.uint64(value + half + (2**61 // modulus + 1) * modulus)
    return int(np.int64(shifted % np.uint64(modulus))) - half


@compiled
def _add_rows(
    digits: NDArray[np.int64], rows: NDArray[np.int64], groups: NDArray[np.int64], sign: int
) -> None:
    for i in range(len(rows)):
        row, low, high = rows[i], digits[0, groups[i]], digits[1, groups[i]]
        for j in range(len(low)):
            low[j] += sign * (row[j] & (2**31 - 1))
            high[j] += sign * (row[j] >> 31)


@compiled
def _write_residues(block: NDArray[np.float64], start: int, rows: NDArray[np.int64]) -> None:
    """In floating point, which vectorises: every value on the way is an integer below 2⁵²."""
    for i in range(len(rows)):
        row = rows[i]
        for which, prime in enumerate((FIRST_PRIME, SECOND_PRIME)):
            residues, carry, inverse = block[which, start + i], float(2**31 % prime), 1 / prime
            for j in range(len(residues)):
                folded = np.int32(row[j] >> 31) * carry + np.int32(row[j] & (2**31 - 1))
                residues[j] = folded - np.rint(folded * inverse) * prime


@compiled
def _reduce_triangles(sums: NDArray[np.float64]) -> None:
    for i in range(sums.shape[1]):
        for j in range(i, sums.shape[1]):
            sums[0, i, j] = _residue(int(sums[0, i, j]), FIRST_PRIME)
            sums[1, i, j] = _residue(int(sums[1, i, j]), SECOND_PRIME)


@compiled
def _combine_triangles(sums: NDArray[np.float64], triangle: NDArray[np.int64]) -> NDArray[np.int64]:
    """Garner's form of the Chinese remainder theorem."""
    width = sums.shape[1]
    place = 0
    for i in range(width):
        for j in range(i, width):
            first = int(sums[0, i, j]) % FIRST_PRIME
            gap = _residue(int(sums[1, i, j]) - first, SECOND_PRIME)
            triangle[place] = first + FIRST_PRIME * (gap * _FIRST_INVERSE % SECOND_PRIME)
            place += 1
    return triangle
