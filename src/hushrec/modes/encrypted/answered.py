"""From an opened answer to lists and ratings. All of this happens on the member's device."""

import math
from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial
from typing import NamedTuple

import numpy as np

from hushrec.data.catalog import Catalog
from hushrec.models import content
from hushrec.models.card import Card, Guarantee
from hushrec.models.file import Contents
from hushrec.models.model import Explainer, Model
from hushrec.models.popular import from_popularity
from hushrec.models.scoring import PEOPLE, Floats, Positions
from hushrec.protocols.encrypted.profile import Integers
from hushrec.protocols.encrypted.request import Noise
from hushrec.protocols.pair import Terms

_AGAINST_TEXT = 0.03  # what one SD of noise in the sum is worth, against the catalog's text
_USUAL_OFFSET = 0.45  # an item's true mean among the neighbours, in SDs of a member's ratings


def public_contents(catalog: Catalog, terms: Terms) -> Contents:
    """What the provider serves to everyone: the catalog's text, and its public popularity."""
    epsilon, delta = terms.budget.epsilon, terms.budget.delta
    statement = (
        f"Each answer is differentially private at ε={epsilon:.3g}, δ={delta:.2g}, and neither"
        " server sees a profile unless they collude. Many answers together protect less."
    )
    card = Card(
        "encrypted",
        "ratings" if terms.ratings else "neighbours",
        Guarantee(statement, epsilon, delta),
    )
    popularity = np.array([item.popularity or 0 for item in catalog], np.float32)
    weights = content.blend(from_popularity(popularity), catalog, untested=0.7)
    return Contents(card, catalog, weights, {})


class Tally(NamedTuple):
    """What the neighbours added up to, by the catalog's positions, in SDs of the noise."""

    tastes: Floats
    ratings: Floats | None
    rating_scale: float  # one SD of the ratings' noise, in SDs of the tastes'

    @classmethod
    def of(cls, totals: Integers, items: Sequence[str], catalog: Catalog, terms: Terms) -> "Tally":
        """`items` names the columns, with "" for one that no longer counts."""
        scales = np.array(Noise.under(terms).in_answer)
        blocks = totals[:-1].reshape(len(scales), -1) / scales[:, None]
        places = np.array([catalog.positions.get(id_, -1) for id_ in items[: blocks.shape[1]]])
        known = np.flatnonzero(places >= 0)
        spread = np.zeros((len(scales), len(catalog)), np.float32)
        spread[:, places[known]] = blocks[:, known]
        ratings = spread[1] if terms.ratings else None
        return cls(spread[0], ratings, scales[-1] / scales[0])


class AnsweredModel(Model):
    """The public model, and one member's tally if they have one."""

    tally: Tally | None = None

    def holding(self, tally: Tally | None) -> Model:
        own = copy(self)
        own.tally = tally
        return own

    def predict(self, ratings: Mapping[str, float], items: Sequence[str]) -> list[float | None]:
        """The member's own mean, moved by how the neighbours rated against theirs."""
        tally, own = self.tally, np.array(list(ratings.values()))
        if tally is None or tally.ratings is None or not len(own):
            return super().predict(ratings, items)
        weight, scale = np.maximum(tally.tastes, 0), tally.rating_scale
        offsets = scale * tally.ratings * weight / (weight**2 + (scale / _USUAL_OFFSET) ** 2)
        predicted = np.clip(own.mean() + own.std() * offsets, own.min(), own.max()).tolist()
        places = (self.catalog.positions.get(str(id_)) for id_ in items)
        return [None if place is None else predicted[place] for place in places]

    def _weigh(self, seen: Positions, interest: Floats) -> tuple[Floats, Explainer]:
        scores, by_text = super()._weigh(seen, interest)
        if self.tally is None:
            return scores, by_text
        votes = np.maximum(self.tally.tastes - 1, 0)
        votes *= _AGAINST_TEXT * math.sqrt(interest.sum())
        return scores + votes, partial(_credit, by_text, votes)


def _credit(by_text: Explainer, votes: Floats, chosen: Positions, scores: Floats) -> Positions:
    """A sum does not say which history item caused a vote, so such a result names none."""
    reasons, voted = by_text(chosen, scores - votes[chosen]), 2 * votes[chosen] > scores
    reasons[voted] = -1
    reasons[voted, 0] = PEOPLE
    return reasons
