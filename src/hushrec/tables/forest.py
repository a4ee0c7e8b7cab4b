"""A random forest, grown by scikit-learn and then held as plain arrays, which need no pickle."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hushrec.compiled import compiled
from hushrec.data.labels import Codes, Floats
from hushrec.tables.encoding import Matrix
from hushrec.tables.extra import library

TREES = 200
_MOST_ROWS_A_TREE = 50_000


@dataclass(frozen=True)
class Forest:
    """A node's left child comes next after it. A leaf has feature -1 and a probability."""

    roots: Codes
    feature: Codes
    right: Codes
    value: Floats  # a row goes left if its feature is at most this

    @classmethod
    def fit(cls, rows: Matrix, outcomes: Floats, weights: Floats, seed: int) -> "Forest":
        drawn = min(round(weights.sum()), _MOST_ROWS_A_TREE)
        grown = library("sklearn.ensemble").RandomForestRegressor(
            TREES,
            min_samples_leaf=max(1, round(drawn**0.5 / 10)),
            max_features=0.3,
            max_samples=drawn,
            n_jobs=-1,
            random_state=seed,
        )
        trees = [tree.tree_ for tree in grown.fit(rows, outcomes, weights).estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        feature = np.concatenate([tree.feature for tree in trees]).clip(-1)
        right = np.concatenate([t.children_right + at for t, at in zip(trees, roots, strict=True)])
        value = [np.where(t.feature < 0, t.value.ravel().clip(0, 1), t.threshold) for t in trees]
        indices = (array.astype(np.int32) for array in (roots, feature, right))
        return cls(next(indices), next(indices), next(indices), np.concatenate(value))

    def check(self, width: int) -> None:
        """All that the compiled loop relies on: every step stays inside, and goes forward."""
        size, inner = len(self.value), np.flatnonzero(self.feature >= 0)
        leaves = self.value[self.feature < 0]
        if not (
            self.roots.dtype == self.feature.dtype == self.right.dtype == np.int32
            and self.value.dtype == np.float64
            and self.feature.shape == self.right.shape == self.value.shape == (size,)
            and self.roots.ndim == 1
            and 0 <= self.roots.min() <= self.roots.max() < size
            and self.feature.max() < width
            and ((self.right[inner] > inner + 1) & (self.right[inner] < size)).all()
            and ((leaves >= 0) & (leaves <= 1)).all()
        ):
            raise ValueError("the forest is malformed")

    def predict(self, rows: Matrix) -> Floats:
        return _walk(rows, self.roots, self.feature, self.right, self.value) / len(self.roots)


@compiled
def _walk(
    rows: Matrix, roots: Codes, feature: Codes, right: Codes, value: Floats
) -> NDArray[np.float64]:
    total = np.zeros(len(rows))
    for root in roots:
        for row in range(len(rows)):
            node = root
            while feature[node] >= 0:
                node = node + 1 if rows[row, feature[node]] <= value[node] else right[node]
            total[row] += value[node]
    return total
