"""How well a model's lists find held-out items, and how near it comes to held-out ratings."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from hushrec.data.histories import Histories
from hushrec.errors import InputError
from hushrec.evaluation.splits import only
from hushrec.models.model import Model
from hushrec.models.query import Query


class Quality(msgspec.Struct, frozen=True):
    """Means over the users who have held-out items. Every such item counts alike."""

    ndcg: float
    recall: float
    items_shown: int  # how many different items the lists hold between them
    users: int


class Scores(NamedTuple):
    """One figure for each user who has held-out items, in the order of their ids."""

    ndcg: NDArray[np.float64]
    recall: NDArray[np.float64]
    items_shown: int


def measure(model: Model, train: Histories, test: Histories, n: int) -> Quality:
    ndcg, recall, shown = score(model, train, test, n)
    return Quality(float(ndcg.mean()), float(recall.mean()), shown, len(ndcg))


def score(model: Model, train: Histories, test: Histories, n: int) -> Scores:
    """Rank for each user's `train` history. One who has none gets the popular list."""
    relevant = _items_by_user(test)
    if not relevant:
        raise InputError("nothing to test on: no user has two or more items; give --test EVENTS")
    lists = defaultdict(list)
    for user, item, _, _ in model.list_rows(only(train, relevant), Query(n)):
        lists[user].append(item)
    popular = [result.item for result in model.recommend([], n)]
    lists.update(dict.fromkeys(relevant.keys() - set(train.users), popular))
    discounts = (1 / np.log2(np.arange(min(n, len(model.catalog) + len(test.items))) + 2)).tolist()
    ndcg, recall = [], []
    for user, items in relevant.items():
        gains = [gain for gain, item in zip(discounts, lists[user], strict=False) if item in items]
        ndcg.append(sum(gains) / sum(discounts[: len(items)]))
        recall.append(len(gains) / len(items))
    shown = {item for user in relevant for item in lists[user]}
    return Scores(np.array(ndcg), np.array(recall), len(shown))


def rating_error(model: Model, train: Histories, test: Histories) -> float | None:
    """The mean absolute error over every held-out rating, if the model predicts and there are any.

    Where it has no prediction, the user's mean stands in, or for a new user everyone's.
    """
    if not model.predicts_ratings or train.ratings is None:
        return None
    known, overall = _ratings_by_user(train), float(train.ratings.data.mean())
    errors: list[float] = []
    for user, held in _ratings_by_user(test).items():
        own = known.get(user, {})
        usual = fmean(own.values()) if own else overall
        guesses = (
            usual if guess is None else guess
            for guess in model.for_user(user).predict(own, list(held))
        )
        errors += (abs(a - b) for a, b in zip(guesses, held.values(), strict=True))
    return fmean(errors) if errors else None


def _ratings_by_user(histories: Histories) -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = defaultdict(dict)
    if histories.ratings is not None:
        entries = histories.ratings.tocoo()
        for user, item, rating in zip(entries.row, entries.col, entries.data.tolist(), strict=True):
            found[histories.users[user]][histories.items[item]] = rating
    return found


def _items_by_user(histories: Histories) -> dict[str, set[str]]:
    rows = np.split(histories.interest.indices, histories.interest.indptr[1:-1])
    return {
        user: {histories.items[item] for item in row.tolist()}
        for user, row in zip(histories.users, rows, strict=True)
        if len(row)
    }
