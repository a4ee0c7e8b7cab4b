"""Exact Gram matrices of 60-bit integers, modulo WIDE_MODULUS, in 16-bit arithmetic.

A processor multiplies four times as many 16-bit integers a cycle as 64-bit floats, and BLAS has no
routine for them. WIDE_MODULUS is a product of four numbers just under 2¹². Centred residues are
below 2¹¹, so 512 of their products add up exactly in 32 bits.

Columns go in panels of 16, and the matrix in tiles of 16 × 16: the tile of panels i ≤ j has the
place j(j+1)/2 + i.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from hushrec.blas import thread_count
from hushrec.compiled import compiled

FACTORS = 4095, 4093, 4091, 4087  # no two have a common factor
WIDE_MODULUS = math.prod(FACTORS)
# Each is 1 modulo its own factor, and 0 modulo the others.
_UNITS = tuple(WIDE_MODULUS // f * pow(WIDE_MODULUS // f, -1, f) for f in FACTORS)
_EXACT_ROWS = 512
_SIDE, _LANES, _BAND = 16, 8, 4  # a tile's side; a register's sums; the rows that fit in registers
_STRIP = 16  # panels that stay in the processor's cache while all others pass by


class TiledGram:
    """The sum of each row's outer product with itself."""

    def __init__(self, width: int) -> None:
        self._width, panels = width, -(-width // _SIDE)
        self._sums = np.zeros((len(FACTORS), panels * (panels + 1) // 2, _SIDE**2), np.int32)
        self._block = np.zeros((len(FACTORS), _EXACT_ROWS, panels * _SIDE), np.int16)
        self._panels = np.empty((len(FACTORS), panels, _EXACT_ROWS // 2, _SIDE), np.int32)
        self._waiting = 0  # rows in the block, all of one sign
        self._sign = 1

    def add(self, rows: NDArray[np.int64], sign: int) -> None:
        """Add or subtract the first `width` columns of each row."""
        while len(rows):
            if sign != self._sign or self._waiting == _EXACT_ROWS:
                self._multiply_block()
                self._sign = sign
            taken, rows = np.split(rows, [_EXACT_ROWS - self._waiting])
            _write_residues(self._block, self._waiting, taken, self._width)
            self._waiting += len(taken)

    def total(self) -> NDArray[np.int64]:
        """The upper triangle, row by row, in [0, WIDE_MODULUS)."""
        self._multiply_block()
        triangle = np.empty(self._width * (self._width + 1) // 2, np.int64)
        _combine(self._sums, self._width, triangle)
        return triangle

    def _multiply_block(self) -> None:
        if not self._waiting:
            return
        pairs = -(-self._waiting // 2)
        self._block[:, self._waiting : 2 * pairs] = 0
        _pack(self._block, pairs, self._panels)

        def multiply(job: tuple[int, int]) -> None:
            first, which = job
            own = self._panels[which], self._sums[which], FACTORS[which]
            _multiply_strip(*own, first, pairs, self._sign)

        strips = reversed(range(0, self._panels.shape[1], _STRIP))  # the longest first
        with ThreadPoolExecutor(thread_count(self._width)) as pool:
            list(pool.map(multiply, product(strips, range(len(FACTORS)))))
        self._waiting = 0


@compiled
def _write_residues(
    block: NDArray[np.int16], start: int, rows: NDArray[np.int64], width: int
) -> None:
    """In floating point, which vectorises: every value on the way is an integer below 2⁴⁵."""
    for i in range(len(rows)):
        row = rows[i]
        for which, factor in enumerate(FACTORS):
            residues, carry, inverse = block[which, start + i], float(2**31 % factor), 1 / factor
            for j in range(width):
                folded = np.int32(row[j] >> 31) * carry + np.int32(row[j] & (2**31 - 1))
                residues[j] = np.int32(folded - np.rint(folded * inverse) * factor)


@compiled
def _pack(block: NDArray[np.int16], pairs: int, panels: NDArray[np.int32]) -> None:
    """Each word of a panel holds one column of two rows."""
    for which in range(len(block)):
        for pair in range(pairs):
            low, high = block[which, 2 * pair], block[which, 2 * pair + 1]
            for panel in range(panels.shape[1]):
                for j in range(_SIDE):
                    column = np.uint64(panel * _SIDE + j)
                    panels[which, panel, pair, j] = high[column] << 16 | low[column] & 0xFFFF


@compiled
def _multiply_strip(
    panels: NDArray[np.int32],
    sums: NDArray[np.int32],
    factor: int,
    first: int,
    pairs: int,
    sign: int,
) -> None:
    """A sum is only roughly reduced, to within `factor` of zero: that leaves room enough."""
    last, inverse = min(first + _STRIP, len(panels)), np.float32(1 / factor)
    tile = np.empty(_SIDE**2, np.int32)
    for i in range(last):
        for j in range(max(first, i), last):
            _multiply_panels(panels[i].ctypes.data, panels[j].ctypes.data, pairs, tile.ctypes.data)
            total = sums[j * (j + 1) // 2 + i]
            for k in range(len(total)):
                value = np.int32(total[k] + sign * tile[k])
                total[k] = value - np.int32(np.float32(value) * inverse) * factor


@compiled
def _combine(sums: NDArray[np.int32], width: int, triangle: NDArray[np.int64]) -> None:
    """The Chinese remainder theorem. Four terms below 2⁶⁰ fit in 64 bits."""
    place = 0
    for i in range(width):
        for j in range(i, width):
            tile, within = j // _SIDE * (j // _SIDE + 1) // 2 + i // _SIDE, i % _SIDE * _SIDE
            value = 0
            for which in range(len(_UNITS)):
                value += sums[which, tile, within + j % _SIDE] * _UNITS[which]
            triangle[place] = value % WIDE_MODULUS
            place += 1


@intrinsic  # type: ignore[untyped-decorator]
def _multiply_panels(_typing: Any, left: Any, right: Any, pairs: Any, tile: Any) -> Any:
    """tile[i, j] = Σ left[:, i]·right[:, j], given the three addresses.

    It is spelt out in vectors, since the compiler will not keep a plain loop's sums in registers.
    """
    return types.void(left, right, pairs, tile), _emit_tile


def _emit_tile(_context: Any, code: Any, _signature: Any, arguments: Any) -> None:
    left, right, pairs, tile = arguments
    word = ir.IntType(32)
    vector = ir.VectorType(word, _LANES)

    def pointer(address: Any, words: int, kind: Any) -> Any:
        return code.inttoptr(code.add(address, address.type(4 * words)), kind.as_pointer())

    for band in range(0, _SIDE, _BAND):
        places = product(range(band, band + _BAND), range(0, _SIDE, _LANES))
        sums = {place: cgutils.alloca_once_value(code, vector(None)) for place in places}
        with cgutils.for_range(code, pairs) as loop:
            offset = code.mul(loop.index, pairs.type(4 * _SIDE))
            own, other = code.add(left, offset), code.add(right, offset)
            for (i, j), total in sums.items():
                one = code.insert_element(vector(None), code.load(pointer(own, i, word)), word(0))
                spread = code.shuffle_vector(one, one, vector(None))
                many = code.load(pointer(other, j, vector), align=4)
                code.store(code.add(code.load(total), _emit_products(code, spread, many)), total)
        for (i, j), total in sums.items():
            code.store(code.load(total), pointer(tile, i * _SIDE + j, vector), align=4)


def _emit_products(code: Any, *operands: Any) -> Any:
    """In each word, low·low + high·high. On x86 that becomes one instruction, pmaddwd."""
    halves, words = (ir.VectorType(ir.IntType(bits), 2 * _LANES) for bits in (16, 32))
    products = code.mul(*(code.sext(code.bitcast(each, halves), words) for each in operands))
    lanes = (operands[0].type(list(range(half, 2 * _LANES, 2))) for half in (0, 1))
    return code.add(*(code.shuffle_vector(products, products, picked) for picked in lanes))
