"""Spare entries that bring a vector to an exact length, which servers can check unseen."""

import numpy as np
from numpy.typing import NDArray

SPARE = 8  # taking the largest square each time, no remainder under 13 million needs more


def pad(vectors: NDArray[np.int64], length: int) -> NDArray[np.int64]:
    """Fill the last SPARE entries of each row, which are zero, and return the same array."""
    left = length**2 - np.einsum("ij,ij->i", vectors, vectors)
    for place in range(-SPARE, 0):
        vectors[:, place] = np.sqrt(left)
        left -= vectors[:, place] ** 2
    return vectors
