"""Pearson's neighbours, found by comparing members on a few items only: the anchors.

Each item stands for the anchor that is most like it, and a member's ratings are averaged for each
anchor. Short profiles are quick to compare, and are dense where histories barely overlap.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.errors import InputError
from hushrec.models import file, voting
from hushrec.models.floor import common_items, common_product
from hushrec.models.pearson import PearsonModel, fit_pearson
from hushrec.models.ratings import Raters, deviations_of
from hushrec.models.scoring import Floats, Positions, rows_of
from hushrec.models.sparse import compact, scaled
from hushrec.models.voters import VOTERS, moments

ANCHORS = 100
_DOUBT = 25  # an item's variance counts as if this many more members had all agreed on it


def fit_projection(
    interest: csr_array, ratings: csr_array | None, count: int, *, controversial: bool = False
) -> file.Arrays:
    """The anchors are the `count` most popular items, or those whose ratings differ most."""
    deviations = deviations_of(
        compact(interest.shape) if ratings is None else common_items(ratings)
    )
    merit = _disagreement(deviations) if controversial else interest.sign().sum(axis=0)
    if controversial and not merit.any():
        raise InputError(
            "no item's ratings differ, so none is controversial; use --model projection"
        )
    anchors = np.argsort(-merit, kind="stable")[: max(min(count, np.count_nonzero(merit)), 1)]
    return fit_pearson(interest, ratings) | {
        "anchors": anchors.astype(np.int32),
        "anchor.by_interest": _likest(interest, anchors),
        "anchor.by_rating": _likest(deviations, anchors),
    }


class ProjectionModel(PearsonModel):
    def __init__(self, contents: file.Contents) -> None:
        super().__init__(contents)
        self._onto = self._projection("anchor.by_interest")
        voters = file.matrix_from(contents.evidence, VOTERS, len(self.catalog))
        profiles = compact(voters @ self._onto).sqrt()
        self._by_anchor, self._anchor_moments = rows_of(profiles.T.tocsr()), moments(profiles)

    def _raters_of(self, ratings: csr_array) -> Raters:
        return Raters(ratings, self._projection("anchor.by_rating"))

    def _nearest(self, seen: Positions, interest: Floats) -> tuple[Positions, Floats]:
        profile = np.sqrt(interest @ self._onto[seen])
        anchors = np.flatnonzero(profile)
        return voting.nearest(self._by_anchor, *self._anchor_moments, anchors, profile[anchors])

    def _projection(self, name: str) -> csr_array:
        """Items × anchors, with a 1 for each item's own."""
        evidence = self.contents.evidence
        anchor = evidence[name].reshape(len(self.catalog))
        items = np.flatnonzero(anchor >= 0)
        shape = len(anchor), len(evidence["anchors"])
        return compact(csr_array((np.ones(len(items)), (items, anchor[items])), shape=shape))


def _disagreement(deviations: csr_array) -> NDArray[np.float64]:
    raters = np.bincount(deviations.indices, minlength=deviations.shape[1])
    spread = deviations.power(2).sum(axis=0) - deviations.sum(axis=0) ** 2 / np.maximum(raters, 1)
    return np.asarray(np.maximum(spread, 0) / (raters + _DOUBT))


def _likest(members: csr_array, anchors: Positions) -> NDArray[np.int32]:
    """For each item, the anchor with the largest cosine that enough members stand behind, or −1."""
    unit = scaled(members, columns=(members.power(2).sum(axis=0) + 1e-12) ** -0.5)
    best = common_product(unit.T.tocsr(), unit[:, anchors], keep=1).tocoo()
    likest = np.full(members.shape[1], -1, np.int32)
    likest[best.row[best.data > 0]] = best.col[best.data > 0]
    return likest
