"""How to spend a budget, from public figures only.

The shape: one census for each of `census_fractions`, then one pairs round on the rest.
1. The first census covers the catalog, in `slice_count` slices.
2. A sliced catalog gets a second, over the `shortlist_size` most popular items so far.
   Only one person in `slice_count` has reported on an item by then: too few to rank by.
3. The pairs round covers the `working_set_size` most popular items.

`sigma` (σ) is the noise SD in opened totals at sensitivity 1, had one round the whole budget.
"""

import math

import numpy as np

from hushrec.protocols.shares.release import Release

LARGEST_SLICE = 16_384
_SMALLEST_SLICE = 1024
LARGEST_WORKING_SET = 4_000
CENTRED_REACH = 1.3  # times as many items, where devices centre their histories


def slice_count(items: int, people: int, sigma: float) -> int:
    """Into how many slices, about equal and drawn at random, the first census cuts a catalog."""
    fewest = max(1, math.ceil(items / LARGEST_SLICE))
    return max(fewest, _affordable(items, people / 15_000, sigma)) if fewest > 1 else 1


def shortlist_slices(items: int, people: int, sigma: float) -> int:
    """It settles the working set, so each of its slices needs more people."""
    return max(1, _affordable(items, people / 80_000, sigma))


def _affordable(items: int, groups: float, sigma: float) -> int:
    """A node's work and disk go with a slice's width, so many people get many narrow slices."""
    return min(int(groups / max(sigma, 0.8)), items // _SMALLEST_SLICE)


def census_fraction(items: int, people: int, sigma: float) -> float:
    """The first census's part of the budget."""
    slices = slice_count(items, people, sigma)
    # Slices bring a long tail of rare items, of which ever more look popular by luck.
    need = 2.5 * sigma * math.sqrt(items) * slices**1.5 / max(people, 1)
    if need > 1 and slices == 1:  # pairs would show nothing, so popularity gets nearly all
        return 0.9
    return min(max(need, 0.04), 0.4 if slices == 1 else 0.5)


def census_fractions(items: int, people: int, sigma: float) -> list[float]:
    """Each census's part of the budget. The pairs round takes what is left."""
    first = census_fraction(items, people, sigma)
    return [first] if items <= LARGEST_SLICE else [first, 0.3 * first]


def shortlist_size(items: int, working_set: int) -> int:
    """How many items the second census covers."""
    return min(items, LARGEST_SLICE, 10 * working_set)


def worth_centring(census: Release) -> bool:
    """Whether enough of a history's length lies along popularity to pay for taking it out."""
    people = np.maximum(np.repeat(census.people, census.sizes), 1)
    along = ((census.totals.astype(float) ** 2 - census.noise**2) / people**2).sum()
    return bool(along / len(census.sizes) > 0.06)


def working_set_size(people: int, sigma_of_pairs: float, cap: int = LARGEST_WORKING_SET) -> int:
    """m. More items reach further into the catalog, but spread each person's weight thinner."""
    reach = people / sigma_of_pairs
    least = min(max(reach / 2, 25), 70)  # room for a list beyond a history, once pairs show at all
    return min(round(max(2.5 * reach**0.6, least)), cap)
