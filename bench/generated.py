"""Seeded histories with the shape of real ones: a long tail of items, and people with tastes."""

import numpy as np
from scipy.sparse import csr_array


def generate(
    people: int,
    items: int,
    per_person: float = 30,
    *,
    skew: float = 0.9,
    tastes: int = 40,
    loyalty: float = 0.7,
    seed: int = 0,
) -> csr_array:
    """Who chose what, as a people × items matrix of ones.

    Popularity follows Zipf's law with exponent `skew`, in an order unrelated to the columns'.
    Each item belongs to one of `tastes`, and each person has two of them. A share `loyalty` of
    choices is made within those: at 0, popularity is all there is to learn. A person makes a
    log-normal number of choices, `per_person` on average, of which repeats count once.
    """
    rng = np.random.default_rng(seed)
    appeal = (rng.permutation(items) + 10.0) ** -skew  # the offset flattens the very top
    lengths = np.ceil(rng.lognormal(np.log(per_person) - 0.5, 1, people)).astype(int)
    chooser = np.repeat(np.arange(people), lengths)

    # Items lie along [0, 1), each as wide as its appeal, and a taste is one stretch of that line.
    favourites = rng.integers(tastes, size=(people, 2))
    taste = favourites[chooser, rng.integers(2, size=len(chooser))]
    point = rng.random(len(chooser))
    point = np.where(rng.random(len(chooser)) < loyalty, (taste + point) / tastes, point)
    chosen = np.searchsorted(np.cumsum(appeal)[:-1] / appeal.sum(), point)

    column = rng.permutation(items)[chosen]
    interest = csr_array((np.ones(len(chosen), np.float32), (chooser, column)), (people, items))
    interest.data[:] = 1
    return interest
