"""The five-member floor: an item or a pair counts only when five members stand behind it.

Members are counted, not their weights or their baskets, so nobody reaches the floor alone.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.compiled import compiled
from hushrec.models.scoring import Floats, Positions, Rows, rows_of
from hushrec.models.sparse import compact, scaled

FLOOR = 5


def common_items(interest: csr_array) -> csr_array:
    """The members' interest, less the items that too few of them have."""
    interest = compact(interest.copy())
    holders = np.bincount(interest.indices, minlength=interest.shape[1])
    return compact(scaled(interest, columns=(holders >= FLOOR).astype(np.float32)))


def common_counts(counts: csr_array) -> csr_array:
    """Counts of members, less those that are too small."""
    return compact(counts.multiply(counts >= FLOOR))


def common_pairs(interest: csr_array) -> NDArray[np.bool_]:
    """Whether enough members have both of two items."""
    has = interest.sign()
    return np.asarray((has.T @ has).toarray() >= FLOOR)


def common_product(
    left: csr_array, right: csr_array, keep: int, owners: Positions | None = None
) -> csr_array:
    """`strongest_of_product`, among the entries to which enough members add.

    Each row of `right` is one member's, unless `owners` gives them, in rising order.
    """
    owners = np.arange(right.shape[0]) if owners is None else owners
    shape = left.shape[0], right.shape[1]
    factors = rows_of(compact(left)), rows_of(compact(right))
    return compact(csr_array(_product(*factors, owners, shape[1], keep, FLOOR), shape=shape))


@compiled
def _product(
    left: Rows, right: Rows, owners: Positions, size: int, keep: int, floor: int
) -> tuple[Floats, NDArray[np.int32], Positions]:
    starts = np.zeros(len(left[0]), np.intp)
    room = np.count_nonzero(np.diff(left[0])) * min(keep, size)
    values, columns = np.empty(room, np.float32), np.empty(room, np.int32)
    sums, tallies = np.zeros(size, np.float32), np.zeros((3, size), np.intp)
    for row in range(len(starts) - 1):
        met = _add_row(left, right, owners, row, sums, tallies)
        common = met[tallies[0][met] >= floor]
        kept = common[np.argsort(-sums[common])[:keep]]
        start = starts[row]
        starts[row + 1] = end = start + len(kept)
        values[start:end], columns[start:end] = sums[kept], kept
        sums[met], tallies[0][met] = 0, 0
    return values[: starts[-1]], columns[: starts[-1]], starts


@compiled
def _add_row(
    left: Rows, right: Rows, owners: Positions, row: int, sums: Floats, tallies: Positions
) -> Positions:
    """Add up one row of the product, count the members behind each column, and list those met."""
    members, latest, met, count = tallies[0], tallies[1], tallies[2], 0
    for step in range(left[0][row], left[0][row + 1]):
        via, weight = left[1][step], left[2][step]
        for entry in range(right[0][via], right[0][via + 1]):
            column = right[1][entry]
            if not members[column]:
                met[count], count = column, count + 1
            members[column] += not members[column] or latest[column] != owners[via]
            latest[column] = owners[via]
            sums[column] += weight * right[2][entry]
    return tallies[2, :count]
