"""Exact Gram matrices of 60-bit integers, modulo TILED_MODULUS, in 16-bit arithmetic.

A processor multiplies four times as many 16-bit integers a cycle as 64-bit floats, and BLAS has no
routine for them. The modulus is a product of three numbers just under 2¹⁴. Centred residues are
below 2¹³, so 32 of their products add up exactly in 32 bits, with room for what `_emit_fold` leaves
of the sum so far.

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

FACTORS = 16383, 16381, 16379  # no two have a common factor
TILED_MODULUS = math.prod(FACTORS)
# Each is 1 modulo its own factor, and 0 modulo the others.
_UNITS = tuple(TILED_MODULUS // f * pow(TILED_MODULUS // f, -1, f) for f in FACTORS)
_BLOCK_ROWS = 512
_EXACT_PAIRS = 16  # of rows, between one fold and the next
_LOST = 2**15  # by each fold
_SIDE, _LANES, _BAND = 16, 8, 4  # a tile's side; a register's sums; the rows that fit in registers
_STRIP = 16  # panels that stay in the processor's cache while all others pass by
_WORD = ir.IntType(32)
_VECTOR = ir.VectorType(_WORD, _LANES)
_variable: Any = cgutils.alloca_once_value


class TiledGram:
    """The sum of each row's outer product with itself."""

    def __init__(self, width: int) -> None:
        self._width, panels = width, -(-width // _SIDE)
        self._sums = np.zeros((len(FACTORS), panels * (panels + 1) // 2, _SIDE**2), np.int32)
        self._block = np.zeros((len(FACTORS), _BLOCK_ROWS, panels * _SIDE), np.int16)
        self._panels = np.empty((len(FACTORS), panels, _BLOCK_ROWS // 2, _SIDE), np.int32)
        self._waiting = 0  # rows in the block, all of one sign
        self._sign = 1

    def add(self, rows: NDArray[np.int64], sign: int) -> None:
        """Add or subtract the first `width` columns of each row."""
        while len(rows):
            if sign != self._sign or self._waiting == _BLOCK_ROWS:
                self._multiply_block()
                self._sign = sign
            taken, rows = np.split(rows, [_BLOCK_ROWS - self._waiting])
            _write_residues(self._block, self._waiting, taken, self._width)
            self._waiting += len(taken)

    def total(self) -> NDArray[np.int64]:
        """The upper triangle, row by row, in [0, TILED_MODULUS)."""
        self._multiply_block()
        triangle = np.empty(self._width * (self._width + 1) // 2, np.int64)
        _combine(self._sums, self._width, triangle)
        return triangle

    def _multiply_block(self) -> None:
        if not self._waiting:
            return
        folds = -(-self._waiting // (2 * _EXACT_PAIRS))
        self._block[:, self._waiting : 2 * _EXACT_PAIRS * folds] = 0
        _pack(self._block, _EXACT_PAIRS * folds, self._panels)

        def multiply(job: tuple[int, int]) -> None:
            first, which = job
            own = self._panels[which], self._sums[which], FACTORS[which]
            _multiply_strip(*own, first, folds, self._sign)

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
    folds: int,
    sign: int,
) -> None:
    """A sum is only roughly reduced, to within `factor` of zero: that leaves room enough."""
    last, inverse = min(first + _STRIP, len(panels)), np.float32(1 / factor)
    tile = np.empty(_SIDE**2, np.int32)
    for i in range(last):
        for j in range(max(first, i), last):
            left, right = panels[i].ctypes.data, panels[j].ctypes.data
            _multiply_panels(left, right, folds, 2**16 % factor, tile.ctypes.data)
            total = sums[j * (j + 1) // 2 + i]
            for k in range(len(total)):
                value = np.int32(total[k] + sign * (tile[k] + _LOST * folds))
                total[k] = value - np.int32(np.float32(value) * inverse) * factor


@compiled
def _combine(sums: NDArray[np.int32], width: int, triangle: NDArray[np.int64]) -> None:
    """The Chinese remainder theorem. Three terms below 2⁵⁷ fit in 64 bits."""
    place = 0
    for i in range(width):
        for j in range(i, width):
            tile, within = j // _SIDE * (j // _SIDE + 1) // 2 + i // _SIDE, i % _SIDE * _SIDE
            value = 0
            for which in range(len(_UNITS)):
                value += sums[which, tile, within + j % _SIDE] * _UNITS[which]
            triangle[place] = value % TILED_MODULUS
            place += 1


def _typed(_typing: Any, left: Any, right: Any, folds: Any, carry: Any, tile: Any) -> Any:
    """tile[i, j] ≡ Σ left[:, i]·right[:, j] − _LOST·folds, given the three addresses.

    It is spelt out in vectors, since the compiler will not keep a plain loop's sums in registers.
    """
    return types.void(left, right, folds, carry, tile), _emit_tile


_multiply_panels: Any = intrinsic(_typed)


def _emit_tile(_context: Any, code: Any, _signature: Any, arguments: Any) -> None:
    left, right, folds, carry, tile = arguments
    number = folds.type

    def pointer(address: Any, words: int, kind: Any) -> Any:
        return code.inttoptr(code.add(address, number(4 * words)), kind.as_pointer())

    weights = _emit_spread(code, code.or_(code.shl(code.trunc(carry, _WORD), _WORD(16)), _WORD(1)))
    for band in range(0, _SIDE, _BAND):
        places = product(range(band, band + _BAND), range(0, _SIDE, _LANES))
        sums = {place: _variable(code, _VECTOR(None)) for place in places}
        with cgutils.for_range(code, folds) as fold:
            with cgutils.for_range(code, number(_EXACT_PAIRS)) as step:
                pair = code.add(code.mul(fold.index, number(_EXACT_PAIRS)), step.index)
                own, other = (code.add(a, code.mul(pair, number(4 * _SIDE))) for a in (left, right))
                for (i, j), total in sums.items():
                    one = _emit_spread(code, code.load(pointer(own, i, _WORD)))
                    many = code.load(pointer(other, j, _VECTOR), align=4)
                    code.store(code.add(code.load(total), _emit_products(code, one, many)), total)
            for total in sums.values():
                code.store(_emit_fold(code, code.load(total), weights), total)
        for (i, j), total in sums.items():
            code.store(code.load(total), pointer(tile, i * _SIDE + j, _VECTOR), align=4)


def _emit_fold(code: Any, sums: Any, weights: Any) -> Any:
    """Shrink each sum to low + high·(2¹⁶ mod the factor). Giving low a sign takes _LOST off it."""
    return _emit_products(code, code.xor(sums, _VECTOR([_LOST] * _LANES)), weights)


def _emit_spread(code: Any, word: Any) -> Any:
    first = code.insert_element(_VECTOR(None), word, _WORD(0))
    return code.shuffle_vector(first, first, _VECTOR(None))


def _emit_products(code: Any, *operands: Any) -> Any:
    """In each word, low·low + high·high. On x86 that becomes one instruction, pmaddwd."""
    halves, words = (ir.VectorType(ir.IntType(bits), 2 * _LANES) for bits in (16, 32))
    products = code.mul(*(code.sext(code.bitcast(each, halves), words) for each in operands))
    lanes = (_VECTOR(list(range(half, 2 * _LANES, 2))) for half in (0, 1))
    return code.add(*(code.shuffle_vector(products, products, picked) for picked in lanes))
