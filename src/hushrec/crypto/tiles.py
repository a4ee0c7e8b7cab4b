"""The product of two small matrices of residues, exactly, in 16-bit arithmetic.

A processor multiplies four times as many 16-bit integers a cycle as 64-bit floats, and BLAS has no
routine for them. Centred residues of a factor just under 2¹⁴ are below 2¹³, so 32 of their products
add up exactly in 32 bits, with room for what `_emit_fold` leaves of the sum so far.

A matrix has DEPTH rows, and its columns go in panels of PANEL. Two rows share each word, so its
shape is (panels, DEPTH / 2, PANEL, 2).
"""

from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from hushrec.compiled import compiled

Residues = NDArray[np.int16]  # centred

DEPTH, PANEL = 256, 16
BAND = 4  # a tile is BAND × PANEL: as many sums as fit in registers
_EXACT_PAIRS = 16  # of rows, between one fold and the next
_FOLDS = DEPTH // (2 * _EXACT_PAIRS)
_LOST = 2**15  # by each fold
_LANES = 8
_WORD = ir.IntType(32)
_VECTOR = ir.VectorType(_WORD, _LANES)
_variable: Any = cgutils.alloca_once_value


@compiled
def multiply(left: Residues, right: Residues, factor: int, out: Residues) -> None:
    """Fill `out` with the first rows of leftᵀ·right."""
    sums, carry = np.empty((PANEL, out.shape[1]), np.int32), 2**16 % factor
    for first in range(0, len(out), PANEL):
        rows, own = out[first : first + PANEL], left[first // PANEL].ctypes.data
        for panel in range(len(right)):
            for band in range(0, len(rows), BAND):
                tile = sums[band].ctypes.data + 4 * PANEL * panel
                other = right[panel].ctypes.data
                _multiply_tile(own + 4 * band, other, tile, sums.strides[0], carry)
        for i in range(len(rows)):
            for j in range(rows.shape[1]):
                rows[i, j] = centred(np.float32(sums[i, j]) + np.float32(_LOST * _FOLDS), factor)


@compiled
def centred(value: np.float32, factor: int) -> np.int32:
    """The residue nearest zero of an integer below 2²²."""
    whole = np.float32(factor)
    return np.int32(value - np.rint(value / whole) * whole)


def _typed(_typing: Any, left: Any, right: Any, tile: Any, stride: Any, carry: Any) -> Any:
    """tile[i, j] ≡ Σ left[:, i]·right[:, j] − _LOST·_FOLDS, given the three addresses.

    It is spelt out in vectors, since the compiler will not keep a plain loop's sums in registers.
    """
    return types.void(left, right, tile, stride, carry), _emit_tile


_multiply_tile: Any = intrinsic(_typed)


def _emit_tile(_context: Any, code: Any, _signature: Any, arguments: Any) -> None:
    left, right, tile, stride, carry = arguments
    number = stride.type

    def pointer(address: Any, words: int, kind: Any) -> Any:
        return code.inttoptr(code.add(address, number(4 * words)), kind.as_pointer())

    def beyond(start: Any, steps: Any, length: Any) -> Any:
        return code.add(start, code.mul(steps, length))

    weights = _emit_spread(code, code.or_(code.shl(code.trunc(carry, _WORD), _WORD(16)), _WORD(1)))
    places = product(range(BAND), range(0, PANEL, _LANES))
    sums = {place: _variable(code, _VECTOR(None)) for place in places}
    with cgutils.for_range(code, number(_FOLDS)) as fold:
        with cgutils.for_range(code, number(_EXACT_PAIRS)) as step:
            pair = beyond(step.index, fold.index, number(_EXACT_PAIRS))
            own, other = (beyond(start, pair, number(4 * PANEL)) for start in (left, right))
            for (i, j), total in sums.items():
                one = _emit_spread(code, code.load(pointer(own, i, _WORD)))
                many = code.load(pointer(other, j, _VECTOR), align=4)
                code.store(code.add(code.load(total), _emit_products(code, one, many)), total)
        for total in sums.values():
            code.store(_emit_fold(code, code.load(total), weights), total)
    for (i, j), total in sums.items():
        code.store(code.load(total), pointer(beyond(tile, number(i), stride), j, _VECTOR), align=4)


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
