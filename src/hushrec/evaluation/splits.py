"""Holding back part of each history, so that a model can be asked to find it."""

from dataclasses import replace

import numpy as np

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
    train, test = interest.copy(), interest.copy()
    train.data[held] = 0
    test.data[~held] = 0
    train.eliminate_zeros()
    test.eliminate_zeros()
    return replace(histories, interest=train), replace(histories, interest=test)
