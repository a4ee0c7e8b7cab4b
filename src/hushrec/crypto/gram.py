"""Exact Gram matrices of 60-bit integers, modulo a product of three factors just under 2¹⁴.

Each factor has an a and a b with a² + b² ≡ −1. They serve twice:
- Adding the rows a·x and b·x takes the row x out of the sum again.
- Four rows x, y, u, v give two pairs of rows: (x, y) ± (a·u + b·v, a·v − b·u). The product of one
  pair with the other, plus its transpose, is twice the Gram matrix of the four (after Dumas, Pernet
  and Sedoglavic 2020). So a Gram matrix is a plain product of half as many rows, for `strassen`.
"""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from hushrec.blas import thread_count
from hushrec.compiled import compiled
from hushrec.crypto.strassen import add_product
from hushrec.crypto.tiles import BAND, DEPTH, PANEL, Residues, centred

FACTORS = 16383, 16381, 16379  # no two have a common factor
TILED_MODULUS = math.prod(FACTORS)
_ROOTS = (181, 181, 373), (2, 0, 91)  # each factor's a, and its b
# Each is a half modulo its own factor, and 0 modulo the others.
_HALVES = tuple(TILED_MODULUS // f * pow(2 * TILED_MODULUS // f, -1, f) for f in FACTORS)
_WIDEST_GROUP = 640  # columns: halving a narrower one saves less than its additions cost


def block_rows(width: int) -> int:
    """How many rows are multiplied at a time. Fewer take as long."""
    return 2 * DEPTH << _halvings(width)


class TiledGram:
    """The sum of each row's outer product with itself."""

    def __init__(self, width: int) -> None:
        self._width, halvings = width, _halvings(width)
        self._side = BAND * -(-width // (BAND << halvings))  # the columns in one group
        panels, quarters = -(-self._side // PANEL), (4,) * halvings
        # For each group of rows and each of columns, its place among the quarters of quarters.
        places = np.arange(4**halvings).reshape((2, 2) * halvings)
        places = places.transpose(*range(0, places.ndim, 2), *range(1, places.ndim, 2))
        self._places = places.reshape(2**halvings, -1).copy()
        self._sums = np.zeros((len(FACTORS), *quarters, self._side, panels * PANEL), np.int16)
        self._operands = np.empty((2, *quarters, panels, DEPTH // 2, PANEL, 2), np.int16)
        columns = (self._side << halvings) + PANEL
        self._block = np.zeros((len(FACTORS), block_rows(width), columns), np.int16)
        self._waiting = 0  # rows in the block

    def add(self, rows: NDArray[np.int64], sign: int) -> None:
        """Add or subtract the first `width` columns of each row."""
        for scales in [(1, 1, 1)] if sign > 0 else _ROOTS:
            rest = rows
            while len(rest):
                taken, rest = np.split(rest, [self._block.shape[1] - self._waiting])
                _write_residues(self._block, self._waiting, taken, self._width, scales)
                self._waiting += len(taken)
                if self._waiting == self._block.shape[1]:
                    self._multiply_block()

    def total(self) -> NDArray[np.int64]:
        """The upper triangle, row by row, in [0, TILED_MODULUS)."""
        if self._waiting:
            self._block[:, self._waiting :] = 0
            self._multiply_block()
        triangle = np.empty(self._width * (self._width + 1) // 2, np.int64)
        sums = self._sums.reshape(len(FACTORS), self._places.size, self._side, -1)
        _combine(sums, self._places, self._width, triangle)
        return triangle

    def _multiply_block(self) -> None:
        left, right = self._operands
        words = self._operands.view(np.int32).reshape(2, self._places.size, -1, DEPTH // 2, PANEL)
        with ThreadPoolExecutor(thread_count(self._width)) as pool:
            for which, factor in enumerate(FACTORS):
                _pair_up(self._block, which, self._places, self._side, words)
                add_product(self._sums[which], left, right, factor, pool.map)
        self._waiting = 0


def _halvings(width: int) -> int:
    return max(math.ceil(math.log2(width / _WIDEST_GROUP)), 1)


@compiled
def _write_residues(
    block: Residues, start: int, rows: NDArray[np.int64], width: int, scales: tuple[int, int, int]
) -> None:
    """In floating point, which vectorises: every value on the way is an integer below 2⁴⁵."""
    for i in range(len(rows)):
        row = rows[i]
        for which, factor in enumerate(FACTORS):
            residues, inverse = block[which, start + i], 1 / factor
            low, high = float(scales[which]), float(2**31 * scales[which] % factor)
            for j in range(width):
                folded = np.int32(row[j] >> 31) * high + np.int32(row[j] & (2**31 - 1)) * low
                residues[j] = np.int32(folded - np.rint(folded * inverse) * factor)


@compiled
def _pair_up(
    block: Residues, which: int, places: NDArray[np.int64], side: int, words: NDArray[np.int32]
) -> None:
    """Turn one factor's rows into both operands. A word holds one column of a pair of rows."""
    rows, factor, pair = block[which], FACTORS[which], np.empty(block.shape[2], np.int32)
    for four in range(len(rows) // 4):
        x, y, u, v = rows[4 * four], rows[4 * four + 1], rows[4 * four + 2], rows[4 * four + 3]
        for operand, sign in enumerate((1, -1)):
            a, b = np.float32(sign * _ROOTS[0][which]), np.float32(sign * _ROOTS[1][which])
            for j in range(len(pair)):
                low = centred(x[j] + a * u[j] + b * v[j], factor)
                pair[j] = centred(y[j] + a * v[j] - b * u[j], factor) << 16 | low & 0xFFFF
            for group, place in enumerate(places[four // (DEPTH // 2)]):
                own, panels = pair[group * side :], words[operand, place]
                for panel in range(len(panels)):
                    for j in range(PANEL):
                        panels[panel, four % (DEPTH // 2), j] = own[panel * PANEL + j]


@compiled
def _combine(
    sums: Residues, places: NDArray[np.int64], width: int, triangle: NDArray[np.int64]
) -> None:
    """Half of the product plus its transpose, by the Chinese remainder theorem."""
    place, side = 0, sums.shape[2]
    for i in range(width):
        row_group, row = divmod(i, side)
        for j in range(i, width):
            group, column = divmod(j, side)
            above, below, value = places[row_group, group], places[group, row_group], 0
            for which, half in enumerate(_HALVES):  # three terms below 2⁵⁶
                value += half * (sums[which, above, row, column] + sums[which, below, column, row])
            triangle[place] = value % TILED_MODULUS
            place += 1
