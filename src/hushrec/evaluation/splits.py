"""Holding back part of each history, so that a model can be asked to find it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.data.histories import Histories

HELD_OUT = 0.2


def split(histories: Histories, seed: int = 0) -> tuple[Histories, Histories]:
    """Hold out a random fifth, and at least one, of the items of each user who has two or more.

    Histories are sorted by id, so the split depends on the seed but not on the order of rows.
    """
    interest = histories.interest
    lengths = np.diff(interest.indptr)
    users = np.repeat(np.arange(len(lengths)), lengths)
    shuffled = np.argsort(users + np.random.default_rng(seed).random(len(users)))
    wanted = np.where(lengths > 1, np.maximum(np.rint(HELD_OUT * lengths), 1), 0)
    held = np.empty(len(users), bool)
    held[shuffled] = np.arange(len(users)) - interest.indptr[users] < wanted[users]
    return _part(histories, ~held), _part(histories, held)


def _part(histories: Histories, kept: NDArray[np.bool_]) -> Histories:
    interest = histories.interest.copy()
    interest.data[~kept] = 0
    interest.eliminate_zeros()

    def ratings() -> csr_array | None:
        return None if histories.ratings is None else histories.ratings.multiply(interest.sign())

    return replace(histories, interest=interest, ratings=ratings)
