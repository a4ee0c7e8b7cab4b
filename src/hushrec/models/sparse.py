"""Keeping only each item's strongest weights, since a list takes time in proportion to them."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix, sparray

WEIGHTS_PER_ITEM = 250
_BLOCK = 512  # rows at a time, to bound the scratch memory


def compact(matrix: sparray | tuple[int, int]) -> csr_array:
    """The matrix (or an empty one of that shape) as float32 with sorted int32 indices."""
    rows = csr_array(matrix, dtype=np.float32)
    rows.eliminate_zeros()
    rows.sort_indices()
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    return rows


def strongest(dense: NDArray[np.float32], keep: int = WEIGHTS_PER_ITEM) -> csr_array:
    """Each row's `keep` entries of largest magnitude."""
    if dense.shape[1] <= keep:
        return compact(dense)
    columns = np.empty((len(dense), keep), np.int32)
    for start in range(0, len(dense), _BLOCK):
        block = np.abs(dense[start : start + _BLOCK])
        columns[start : start + _BLOCK] = block.argpartition(-keep, axis=1)[:, -keep:]
    values = np.take_along_axis(dense, columns, axis=1)
    starts = np.arange(len(dense) + 1) * keep
    return compact(csr_array((values.ravel(), columns.ravel(), starts), shape=dense.shape))


def strongest_of_product(left: csr_array, right: csr_array, keep: int) -> csr_array:
    """Each row's `keep` largest entries of `left @ right`, without ever holding the rest."""
    from sparse_dot_topn import sp_matmul_topn  # slow to import, and not every fit needs it

    if not (left.nnz and right.nnz):
        return compact((left.shape[0], right.shape[1]))
    return compact(sp_matmul_topn(csr_matrix(compact(left)), csr_matrix(compact(right)), keep))


def scaled(
    matrix: csr_array,
    rows: NDArray[np.floating] | None = None,
    columns: NDArray[np.floating] | None = None,
) -> csr_array:
    """The matrix with each row, and each column, multiplied by its own factor."""
    result = matrix.astype(np.float32)
    if rows is not None:
        result.data *= np.repeat(rows, np.diff(result.indptr))
    if columns is not None:
        result.data *= columns[result.indices]
    return result


def without_diagonal(matrix: csr_array) -> csr_array:
    """No item recommends itself."""
    entries = matrix.tocoo(copy=True)
    entries.data[entries.row == entries.col] = 0
    return compact(entries)


def spread(matrix: csr_array, positions: NDArray[np.intp], size: int) -> csr_array:
    """Weights among the items at `positions`, placed in a catalog of `size` items."""
    entries = matrix.tocoo()
    where = positions[entries.row], positions[entries.col]
    return compact(csr_array((entries.data, where), shape=(size, size)))


def largest_in_rows(
    matrix: csr_array, keep: int, by: NDArray[np.floating] | None = None
) -> csr_array:
    """Each row's `keep` largest entries, by their value or else by a key for each stored entry."""
    result = matrix.copy()
    keys = matrix.data if by is None else by
    for row in np.flatnonzero(np.diff(matrix.indptr) > keep):
        start, end = matrix.indptr[row : row + 2]
        result.data[start + keys[start:end].argpartition(-keep)[:-keep]] = 0
    return compact(result)
