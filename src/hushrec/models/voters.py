"""A model whose lists are voted on when they are asked for: by members, or by classes of them."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from hushrec.data.catalog import Catalog
from hushrec.models import content, file, voting
from hushrec.models.model import Explainer, Model
from hushrec.models.popular import fit_popular
from hushrec.models.scoring import Floats, Positions, rows_of
from hushrec.models.weights import Weights

VOTERS = "voters"


def beside_votes(interest: csr_array, catalog: Catalog) -> Weights:
    """What goes with the votes: popularity to fill a list, and text for the items without any."""
    weights = content.blend(fit_popular(interest), catalog)
    return replace(weights, lean=np.zeros_like(weights.lean))


def top_share(popularity: Floats) -> float:
    """The best vote's worth. Text is scaled against shares of popularity, so votes are too."""
    return float(popularity.max(initial=0) / max(popularity.sum(), 1e-9))


class VotingModel(Model):
    """The evidence holds a voters × items matrix. A damaged one raises ValueError or KeyError."""

    quorum: int  # how many of the nearest voters must have an item
    sharpness: int  # the power of a voter's correlation that is its weight

    def __init__(self, contents: file.Contents) -> None:
        super().__init__(contents)
        voters = file.matrix_from(contents.evidence, VOTERS, len(self.catalog))
        if not ((voters.data > 0) & (voters.data <= 1)).all():
            raise ValueError("a vote is not in (0, 1]")
        self._voters, self._by_item = rows_of(voters), rows_of(voters.T.tocsr())
        self._moments = moments(voters)
        popularity = self.weights.popularity
        self._rarity = (np.maximum(popularity, 1) ** -0.5).astype(np.float32)
        self._top_share = top_share(popularity)

    def _nearest(self, seen: Positions, interest: Floats) -> tuple[Positions, Floats]:
        return voting.nearest(self._by_item, *self._moments, seen, interest)

    def _weigh(self, seen: Positions, interest: Floats) -> tuple[Floats, Explainer]:
        scores, by_text = super()._weigh(seen, interest)
        voters, likeness = self._nearest(seen, interest)
        if len(voters) < self.quorum:
            return scores, by_text
        # The `quorum` nearest weigh the same, so that a history cannot pick one to speak alone.
        weights = np.minimum(likeness / likeness[self.quorum - 1], 1) ** self.sharpness
        votes, backers = voting.vote(self._voters, voters, weights, len(scores), self.quorum)
        scores += votes * (interest.sum() * self._top_share / max(votes.max(), 1e-9))
        return scores, partial(self._credit, by_text, backers, seen, interest)

    def _credit(
        self,
        by_text: Explainer,
        backers: voting.Backers,
        seen: Positions,
        interest: Floats,
        chosen: Positions,
        scores: Floats,
    ) -> Positions:
        reasons = by_text(chosen, scores)
        voting.credit(reasons, chosen, backers, self.quorum, seen, interest * self._rarity[seen])
        return reasons


def moments(voters: csr_array) -> tuple[Floats, Floats]:
    """Each voter's mean over all the items, and its distance from that mean."""
    sums, squares = voters.sum(axis=1), voters.power(2).sum(axis=1)
    means = sums / (voters.shape[1] + 1)  # one item more, so that a voter who has them all varies
    spreads = np.sqrt(np.maximum(squares - sums * means, 1e-9))
    return means.astype(np.float32), spreads.astype(np.float32)
