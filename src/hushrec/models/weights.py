"""The one shape that every fitted model takes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Weights:
    """Item-to-item weights over a catalog, all float32.

    For a history h, item j scores `Σ_i h_i (people[i, j] + text[i, j] + lean[i] popularity[j])`.
    """

    people: csr_array  # learnt from other people's choices
    text: csr_array  # from the catalog's text, already scaled for the blend
    lean: NDArray[np.float32]  # how far each history item leans on popularity
    popularity: NDArray[np.float32]  # at least 0; also orders the fill and the popular list
