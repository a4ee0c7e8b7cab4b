"""Products of large matrices of residues, with seven products of quarters in place of eight.

That is Strassen's method (1969), which loses nothing in exact arithmetic. A matrix is an array of
its four quarters, row by row, and each of those is too, down to the matrices of `tiles`.
"""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from hushrec.compiled import compiled
from hushrec.crypto import tiles
from hushrec.crypto.tiles import Residues

Signs = dict[int, int]  # by place; the first is 1
Each = Callable[[Callable[[int], None], range], Iterable[None]]

# The quarters that each of the seven products takes, and the products that each quarter takes.
_LEFT = {0: 1, 3: 1}, {1: 1, 3: 1}, {0: 1}, {3: 1}, {0: 1, 2: 1}, {1: 1, 0: -1}, {2: 1, 3: -1}
_RIGHT = {0: 1, 3: 1}, {0: 1}, {1: 1, 3: -1}, {2: 1, 0: -1}, {3: 1}, {0: 1, 1: 1}, {2: 1, 3: 1}
_JOINED = {0: 1, 3: 1, 4: -1, 6: 1}, {2: 1, 4: 1}, {1: 1, 3: 1}, {0: 1, 1: -1, 2: 1, 5: 1}


def add_product(sums: Residues, left: Residues, right: Residues, factor: int, each: Each) -> None:
    """Add leftᵀ·right to `sums`. `each` is `map`, or an executor's."""
    products = _products(left, right, factor, sums.shape[1:], each)
    for quarter, signs in zip(sums, _JOINED, strict=True):
        quarter[:] = _mixed([*products, quarter], signs | {len(products): 1}, factor)


def _products(
    left: Residues, right: Residues, factor: int, shape: tuple[int, ...], each: Each = map
) -> Residues:
    products = np.empty((len(_LEFT), *shape), np.int16)

    def fill(which: int) -> None:
        operands = _mixed(left, _LEFT[which], factor), _mixed(right, _RIGHT[which], factor)
        if len(shape) == 2:
            tiles.multiply(*operands, factor, products[which])
            return
        smaller = _products(*operands, factor, shape[1:])
        for quarter, signs in zip(products[which], _JOINED, strict=True):
            _mixed(smaller, signs, factor, quarter)

    list(each(fill, range(len(products))))
    return products


def _mixed(
    terms: Residues | Sequence[Residues], signs: Signs, factor: int, out: Residues | None = None
) -> Residues:
    first, *others = signs
    mixed: Residues = terms[first]
    for place in others:
        # Never in place: that would not be vectorised.
        target = out if out is not None and place == others[-1] else np.empty_like(mixed)
        _add(mixed.ravel(), terms[place].ravel(), signs[place], factor, target.ravel())
        mixed = target
    return mixed


@compiled
def _add(first: Residues, second: Residues, sign: int, factor: int, out: Residues) -> None:
    """With numpy's functions, since operators would widen each value to 64 bits."""
    half, whole = np.int16(factor // 2), np.int16(factor)
    for k in range(len(out)):
        value = np.add(first[k], np.multiply(np.int16(sign), second[k]))
        value = np.subtract(value, whole) if value > half else value
        out[k] = np.add(value, whole) if value < np.negative(half) else value
