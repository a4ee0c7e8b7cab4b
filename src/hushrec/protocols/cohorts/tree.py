"""The device's side of the tree: it walks to the cohorts nearest its history, and combines them.

Every device has the whole tree, so the walk asks the site nothing. client/web/cohorts/tree.js is
the twin of this file.
"""

import heapq

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.sparse import csr_array

from hushrec.blas import threads_for
from hushrec.models.scoring import Floats, Positions
from hushrec.protocols.cohorts.grouping import Cohorts
from hushrec.protocols.cohorts.mix import Mix, Numbers

MOST_GROUPS = 128  # where a walk ends
_RARE = 0.02  # items that a smaller share of members has are all about as telling


class Tree:
    """A node is a run of leaves, and its children are that run's two halves."""

    def __init__(self, cohorts: Cohorts) -> None:
        sizes, self._counts = cohorts
        runs, self._first_child = _nodes(len(sizes))
        self._leaves = np.array([stop - start for start, stop in runs])
        self._means = np.zeros((len(runs), len(sizes)))  # from leaves' counts to nodes' averages
        for node, (start, stop) in enumerate(runs):
            self._means[node, start:stop] = 1 / max(sizes[start:stop].sum(), 1)
        counts = self._counts.astype(np.float64)
        telling = (counts.sum(axis=0) / max(sizes.sum(), 1) + _RARE) ** -0.5
        self._by_item = csr_array(counts.multiply(telling).T)
        among_leaves = (counts @ self._by_item).toarray()
        with threads_for(len(runs)):
            self._gram = self._means @ among_leaves @ self._means.T
        self._lengths = np.sqrt(self._gram.diagonal()) + 1e-12
        # In units of a leaf's mean squared length. More leaves can fit more of a history's noise.
        squares = (among_leaves.diagonal() / sizes**2.0).sum()
        self._ridge = squares / max(len(sizes), 1) * len(sizes) ** (1 / 3) / 7 + 1e-12

    def mix(self, seen: Positions, interest: Floats) -> Mix:
        """The ridge regression of the history on the averages of the groups that the walk met."""
        own = self._by_item[seen]
        with threads_for(MOST_GROUPS):
            overlap = self._means @ (interest @ own)
            groups = self.walk(overlap / self._lengths)
            # A larger group's average is surer, so it is held back less.
            held_back = np.diag(self._ridge / np.maximum(self._leaves[groups], 1))
            factor = cho_factor(self._gram[np.ix_(groups, groups)] + held_back, check_finite=False)
            means = self._means[groups]
            weights = cho_solve(factor, overlap[groups], check_finite=False) @ means

        def shares() -> Numbers:
            with threads_for(MOST_GROUPS):
                return np.asarray(means.T @ cho_solve(factor, (own @ means.T).T) * interest)

        return Mix(self._counts, weights, shares)

    def walk(self, likeness: Numbers) -> list[int]:
        """Open the likest node again and again. Near cohorts end up single, and far ones merged."""
        distance, closed, reached = (-likeness).tolist(), [(0.0, 0)], list[int]()
        while closed and len(closed) + len(reached) < MOST_GROUPS:
            _, node = heapq.heappop(closed)
            if child := self._first_child[node]:
                heapq.heappush(closed, (distance[child], child))
                heapq.heappush(closed, (distance[child + 1], child + 1))
            else:
                reached.append(node)
        return reached + [node for _, node in closed]


def _nodes(leaves: int) -> tuple[list[tuple[int, int]], list[int]]:
    """From the root down: each node's run, and its first child, or 0 for a leaf."""
    runs, first_child = [(0, leaves)], []
    for start, stop in runs:
        middle = (start + stop) // 2
        first_child.append(len(runs) if middle > start else 0)
        if middle > start:
            runs.extend([(start, middle), (middle, stop)])
    return runs, first_child
