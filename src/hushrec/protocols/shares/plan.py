"""How to spend a budget, from public figures only.

The shape: one census for each of `census_fractions`, then one pairs round on the rest. The first
census covers the catalog in `slice_count` slices. A second, if there is one, covers the
`shortlist_size` most popular items so far, in one slice. The pairs round covers the top
`working_set_size`.

`sigma` (σ) is the noise SD in opened totals at sensitivity 1, had one round the whole budget.
"""

import math

LARGEST_SLICE = 16_384
LARGEST_WORKING_SET = 4_000


def slice_count(items: int) -> int:
    return max(1, math.ceil(items / LARGEST_SLICE))


def census_fraction(items: int, people: int, sigma: float) -> float:
    return min(max(2.5 * sigma * math.sqrt(items) / max(people, 1), 0.04), 0.5)


def census_fractions(items: int, people: int, sigma: float) -> list[float]:
    first = census_fraction(items, people, sigma)
    return [first] if slice_count(items) == 1 else [0.2, 0.1]


def shortlist_size(items: int, working_set: int) -> int:
    return min(items, LARGEST_SLICE, 4 * working_set)


def working_set_size(people: int, sigma_of_pairs: float, cap: int = LARGEST_WORKING_SET) -> int:
    return min(max(round(6.5 * math.sqrt(people / sigma_of_pairs)), 25), cap)
