"""The models whose lists a device mixes for itself."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.models import file
from hushrec.models.model import Explainer, Model
from hushrec.models.scoring import MOST_CAUSES, PEOPLE, POPULAR, Floats, Positions
from hushrec.models.voters import VOTERS, top_share
from hushrec.modes.cohorts.arrays import from_arrays
from hushrec.protocols.cohorts import hyrec, tree
from hushrec.protocols.cohorts.mix import Mix

GRAPH = "neighbours"


class MixingModel(Model):
    """A damaged one raises ValueError or KeyError."""

    def __init__(self, contents: file.Contents) -> None:
        super().__init__(contents)
        self._top_share = top_share(self.weights.popularity)

    def _mix(self, seen: Positions, interest: Floats) -> Mix:
        raise NotImplementedError

    def _weigh(self, seen: Positions, interest: Floats) -> tuple[Floats, Explainer]:
        scores, by_text = super()._weigh(seen, interest)
        if not len(seen):
            return scores, by_text
        mix = self._mix(seen, interest)
        votes = np.maximum(mix.weights @ mix.rows, 0)
        votes *= interest.sum() * self._top_share / max(votes.max(), 1e-30)
        return scores + votes.astype(np.float32), partial(_credit, by_text, mix, seen, votes > 0)


def _credit(
    by_text: Explainer,
    mix: Mix,
    seen: Positions,
    voted: NDArray[np.bool_],
    chosen: Positions,
    scores: Floats,
) -> Positions:
    """Where text did not do most, the causes are the history items that added most to the vote."""
    reasons = by_text(chosen, scores)
    rows = np.flatnonzero((reasons[:, 0] == POPULAR) & voted[chosen])
    if len(rows):
        pull = mix.rows[:, chosen[rows]].T @ mix.shares()
        hardest = np.argsort(-pull, axis=1, kind="stable")[:, :MOST_CAUSES]
        causes = np.where(np.take_along_axis(pull, hardest, axis=1) > 0, seen[hardest], -1)
        reasons[rows, 0], reasons[rows, 1 : 1 + causes.shape[1]] = PEOPLE, causes
    return reasons


class TreeModel(MixingModel):
    def __init__(self, contents: file.Contents) -> None:
        super().__init__(contents)
        self.cohorts = from_arrays(contents.evidence, len(self.catalog))
        self._tree = tree.Tree(self.cohorts)

    def _mix(self, seen: Positions, interest: Floats) -> Mix:
        return self._tree.mix(seen, interest)


class HyrecModel(MixingModel):
    """A history plays a new member's device, for its first rounds."""

    holds_histories = True

    def __init__(self, contents: file.Contents) -> None:
        super().__init__(contents)
        histories = file.matrix_from(contents.evidence, VOTERS, len(self.catalog))
        graph = contents.evidence[GRAPH].reshape(histories.shape[0], hyrec.NEIGHBOURS)
        if graph.dtype != np.int32 or not ((graph >= -1) & (graph < len(graph))).all():
            raise ValueError("a neighbour is no member")
        self._circle = hyrec.Circle(histories, graph)

    def _mix(self, seen: Positions, interest: Floats) -> Mix:
        random, found = np.random.default_rng(0), np.empty(0, np.intp)  # a list can be repeated
        for _ in range(hyrec.ROUNDS):
            found, neighbours = self._circle.round(seen, interest, found, random)
        return hyrec.mix(neighbours, seen, interest)


class NeighboursModel(MixingModel):
    """On a member's device: the neighbours that it picked, beside the site's catalog."""

    holds_histories = True

    def __init__(self, contents: file.Contents, neighbours: csr_array) -> None:
        super().__init__(contents)
        self._neighbours = neighbours

    def _mix(self, seen: Positions, interest: Floats) -> Mix:
        return hyrec.mix(self._neighbours, seen, interest)
