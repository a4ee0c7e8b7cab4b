"""What a device makes a list from, whether of cohorts or of neighbours."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Numbers = NDArray[np.floating[Any]]


class Mix(NamedTuple):
    """The items' votes are `weights @ rows`."""

    rows: csr_array  # cohorts or neighbours × items
    weights: Numbers
    shares: Callable[[], Numbers]  # rows × history: each item's part in each weight, for reasons
