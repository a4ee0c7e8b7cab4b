"""Arithmetic modulo the Mersenne prime 2⁶¹ − 1, for use inside compiled loops.

Every argument and result lies in [0, PRIME), unless a function says otherwise.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from hushrec.compiled import compiled

PRIME = 2**61 - 1


@intrinsic
def _folded_product(_context: Any, _left: Any, _right: Any) -> Any:
    """The 128-bit product's low 61 bits plus the rest, since 2⁶¹ ≡ 1. numba has no int128."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(argument, wide) for argument in arguments))
        folded = builder.add(builder.and_(product, wide(PRIME)), builder.lshr(product, wide(61)))
        return builder.trunc(folded, ir.IntType(64))

    return types.int64(types.int64, types.int64), emit


@compiled
def lift(value: int) -> int:
    """Bring a value from [−PRIME, PRIME) into the field, without branching on it."""
    return value + ((value >> 63) & PRIME)


@compiled
def add(left: int, right: int) -> int:
    return lift(left + right - PRIME)


@compiled
def subtract(left: int, right: int) -> int:
    return lift(left - right)


@compiled
def multiply(left: int, right: int) -> int:
    return lift(_folded_product(left, right) - PRIME)  # type: ignore[call-arg]
