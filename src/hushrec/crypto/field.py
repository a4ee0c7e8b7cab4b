"""Arithmetic modulo the Mersenne prime 2⁶¹ − 1, for use inside compiled loops.

Every argument and result lies in [0, PRIME), unless a function says otherwise. There are no
branches and no products of more than 32 bits by 32, so a loop over these becomes vector code.
"""

import numpy as np

from hushrec.compiled import compiled

PRIME = 2**61 - 1
LOW_BITS = 31
LOW = 2**LOW_BITS - 1


@compiled
def lift(value: int) -> int:
    """Bring a value from [−PRIME, PRIME) into the field."""
    return value + ((value >> 63) & PRIME)


@compiled
def add(left: int, right: int) -> int:
    return lift(left + right - PRIME)


@compiled
def subtract(left: int, right: int) -> int:
    return lift(left - right)


@compiled
def multiply(left: int, right: int) -> int:
    """Long multiplication in two digits of 31 bits, where 2⁶¹ ≡ 1 folds the top back down."""
    a, b = (left >> LOW_BITS) & LOW, left & LOW
    c, d = (right >> LOW_BITS) & LOW, right & LOW
    middle = a * d + b * c
    total = np.uint64(2 * a * c + (middle >> 30) + ((middle << LOW_BITS) & PRIME)) + np.uint64(
        b * d
    )
    return lift(int(np.int64((total & np.uint64(PRIME)) + (total >> np.uint64(61)))) - PRIME)


@compiled
def join(high: int, low: int) -> int:
    """The sum of under 2³⁰ elements, from the sums of their two digits."""
    return add(multiply(high, 1 << LOW_BITS), low)
