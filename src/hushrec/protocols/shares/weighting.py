"""How a device scales its history, so that no person's vector is longer than RADIUS."""

import numpy as np
from numpy.typing import NDArray

RADIUS = 256  # R
# fmt: off
WEIGHTS = np.array([
    256, 181, 147, 128, 114, 104, 96, 90, 85, 80, 77, 73, 68, 64, 60, 57, 53, 50, 47, 44, 41, 38,
    36, 34, 32, 30, 28, 26, 24, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6,
    5, 4,
])
# fmt: on
CAPS = RADIUS**2 // WEIGHTS**2  # how many items may carry each weight
LONGEST_HISTORY = int(CAPS.max())


def weight_classes(counts: NDArray[np.integer]) -> NDArray[np.intp]:
    """For each history length, the place in WEIGHTS that keeps the most of the history."""
    kept: NDArray[np.integer] = WEIGHTS * np.minimum(counts[:, None], CAPS)
    return kept.argmax(axis=1)  # type: ignore[no-any-return]
