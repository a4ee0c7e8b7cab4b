"""Which model suits histories held in the clear."""

import numpy as np
from scipy.sparse import csr_array

from hushrec.errors import InputError
from hushrec.models.ease import LARGEST_CATALOG

_LARGEST_EASE = 30_000  # the dense matrix alone takes 3.6 GB


def choose(asked: str | None, interest: csr_array, for_many_items: str) -> str:
    """The model asked for, or else EASE where it is quick. EASE is refused where it cannot fit."""
    used = np.count_nonzero(np.bincount(interest.indices))
    if asked == "ease" and used > _LARGEST_EASE:
        raise InputError(
            f"EASE takes at most {_LARGEST_EASE:,} items and these events have {used:,};"
            f" use --model {for_many_items}"
        )
    return asked or ("ease" if used <= LARGEST_CATALOG else for_many_items)
