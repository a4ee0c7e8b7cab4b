"""Holding back part of each history, so that a model can be asked to find it."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.data.histories import Histories
from hushrec.errors import InputError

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


def split_by_time(histories: Histories) -> tuple[Histories, Histories] | None:
    """Hold out about the latest fifth of each user's items. None if nobody's have two times.

    Items of one moment stay together, or a list would only have to complete an order. So a user
    with one order has nothing held out. An item without a time counts as the earliest.
    """
    if histories.times is None or not histories.interest.nnz:
        return None
    starts, lengths = histories.interest.indptr, np.diff(histories.interest.indptr)
    users = np.repeat(np.arange(len(lengths)), lengths)
    times = np.nan_to_num(histories.times[users, histories.interest.indices], nan=-np.inf)
    order = np.lexsort((times, users))
    times = times[order]
    cuts = 1 + np.flatnonzero((users[1:] == users[:-1]) & (times[1:] > times[:-1]))
    if not len(cuts):
        return None
    owners = users[cuts]
    miss = np.abs(starts[owners + 1] - cuts - HELD_OUT * lengths[owners])
    least = np.full(len(lengths), np.inf)
    np.minimum.at(least, owners, miss)
    first_held, nearest = starts[1:].astype(np.intp), miss == least[owners]
    np.minimum.at(first_held, owners[nearest], cuts[nearest])
    held = np.empty(len(users), bool)
    held[order] = np.arange(len(users)) >= first_held[users]
    return _part(histories, ~held), _part(histories, held)


def split_as(how: str | None, histories: Histories, seed: int) -> tuple[str, Histories, Histories]:
    """Which split was made, and its two parts. None asks for one by time where that can be."""
    if how not in (None, "time", "random"):
        raise InputError(f"there is no split {how!r}; choose time or random")
    if seed < 0:
        raise InputError(f"the seed is {seed}: give a whole number, 0 or more")
    if how != "random" and (parts := split_by_time(histories)):
        return "time", *parts
    if how == "time":
        raise InputError(
            "a split by time needs a user with items at two different times; name the column with"
            " --time-column, or use --split random"
        )
    return "random", *split(histories, seed)


def sample(test: Histories, count: int, seed: int = 0) -> Histories:
    """So many of the users with held-out items, spread evenly from the fewest items to the most.

    Quality depends much on that number, so this varies less than a plain random sample.
    """
    random, lengths = np.random.default_rng(seed), np.diff(test.interest.indptr)
    order = np.argsort(lengths + random.random(len(lengths)))[(lengths == 0).sum() :]
    count = min(count, len(order))
    picks = ((np.arange(count) + random.random()) * len(order) / max(count, 1)).astype(np.intp)
    return only(test, {test.users[row] for row in order[picks]})


def only(histories: Histories, users: Collection[str]) -> Histories:
    rows = [row for row, user in enumerate(histories.users) if user in users]
    declined = histories.declined
    return Histories(
        [histories.users[row] for row in rows],
        histories.items,
        histories.interest[rows],
        {place: declined[row] for place, row in enumerate(rows) if row in declined},
        lambda: None if histories.ratings is None else histories.ratings[rows],
        lambda: None if histories.times is None else histories.times[rows],
    )


def _part(histories: Histories, kept: NDArray[np.bool_]) -> Histories:
    interest = histories.interest.copy()
    interest.data[~kept] = 0
    interest.eliminate_zeros()

    def own(name: str) -> csr_array | None:
        whole = getattr(histories, name)
        return None if whole is None else whole.multiply(interest.astype(bool))

    return replace(
        histories, interest=interest, ratings=partial(own, "ratings"), times=partial(own, "times")
    )
