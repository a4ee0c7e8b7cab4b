"""The noisy count above which an item may be named although its id is not public.

One person can bring items that nobody else has, and naming any would show that they took part.
The threshold keeps the chance of that under δ.
"""

import math
from statistics import NormalDist


def naming_threshold(sigma: float, delta: float, most_items: int) -> float:
    """For a person who brings at most `most_items` items, in a vector of length at most 1.

    The vector gives k of them 1/√k each at the most, and half of δ covers those, by a union
    bound. The other half covers the rest, which count as 0 and still get noise.
    """
    quantile = NormalDist(0, sigma).inv_cdf
    return max(1 / math.sqrt(k) - quantile(delta / (2 * k)) for k in range(1, most_items + 1))
