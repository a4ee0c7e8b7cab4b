"""Neighbours by Pearson correlation: of 0/1 histories to rank, and of ratings to predict them.

Ranking by predicted rating would put first whatever a few people loved, and finds almost nothing.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse import csr_array

from hushrec.errors import InputError
from hushrec.models import file
from hushrec.models.floor import FLOOR, common_items
from hushrec.models.ratings import Raters
from hushrec.models.sparse import compact
from hushrec.models.voters import VOTERS, VotingModel

_RATINGS = "ratings"


def fit_pearson(interest: csr_array, ratings: csr_array | None) -> file.Arrays:
    """There is nothing to fit: the evidence is the histories themselves, without their names."""
    ratings = compact((0, interest.shape[1])) if ratings is None else common_items(ratings)
    return file.matrix_arrays(VOTERS, interest) | file.matrix_arrays(_RATINGS, ratings)


class PearsonModel(VotingModel):
    holds_histories = True
    quorum, sharpness = FLOOR, 2

    def __init__(self, contents: file.Contents) -> None:
        super().__init__(contents)
        ratings = file.matrix_from(contents.evidence, _RATINGS, len(self.catalog))
        self._raters, self.predicts_ratings = self._raters_of(ratings), bool(ratings.nnz)

    def _raters_of(self, ratings: csr_array) -> Raters:
        return Raters(ratings)

    def predict(self, ratings: Mapping[str, float], items: Sequence[str]) -> list[float | None]:
        if isinstance(items, str) or not all(map(math.isfinite, ratings.values())):
            raise InputError('give finite ratings by id and a list of ids: {"b1": 4}, ["b2"]')
        found = self._shelf.find_weighted(ratings)
        rated, values = np.array(list(found), np.intp), np.array(list(found.values()), np.float64)
        wanted = np.array([self.catalog.positions.get(str(id_), -1) for id_ in items], np.intp)
        predicted = self._raters.predict(rated, values, wanted).tolist()
        return [None if math.isnan(rating) else rating for rating in predicted]
