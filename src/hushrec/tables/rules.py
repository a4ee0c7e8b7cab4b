"""A small decision tree, held as the rules that its leaves stand for."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hushrec.data.labels import Floats, Mask
from hushrec.tables.extra import library

MOST_RULES = 16
_TRUST_IN_GUIDE = 200  # a leaf of this many customers weighs its own outcomes as much as the guide
_PHRASES = {
    "recency": "last came {} days ago",
    "tenure": "first came {} days ago",
    "spend": "spend of {}",
    "active_days": "days with a visit: {}",
    "items": "different items: {}",
}


@dataclass(frozen=True)
class Leaf:
    ranges: dict[str, tuple[float, float]]  # by feature: at least the first, and under the second
    probability: float

    def holds(self, features: pd.DataFrame) -> Mask:
        inside = np.ones(len(features), bool)
        for name, (low, high) in self.ranges.items():
            values = features[name].to_numpy()
            inside &= (values >= low) & (values < high)
        return inside

    def in_words(self) -> str:
        parts = [
            _PHRASES.get(name, name + ": {}").format(span(low, high, whole=name != "spend"))
            for name, (low, high) in self.ranges.items()
        ]
        return "; ".join(parts) or "everyone"


def span(low: float, high: float, *, whole: bool = True) -> str:
    """At least `low` and under `high`, as a person would say it."""
    if high == math.inf:
        return "any number" if low == -math.inf else f"{low:,.0f} or more"
    if not whole:
        return f"under {high:,.0f}" if low == -math.inf else f"{low:,.0f} to under {high:,.0f}"
    low = max(low, 0)
    return f"{low:,.0f}" if low == high - 1 else f"{low:,.0f} to {high - 1:,.0f}"


def grow(features: pd.DataFrame, returned: Mask, smallest: int) -> list[Leaf]:
    """Leaves that cover everyone, each with at least `smallest` of these customers.

    A tree fitted to yes and no spends its few splits on luck. This one is fitted to the smoother
    probabilities of two larger models, and then corrected by what its leaves' customers did.
    """
    values = _rounded_down(features.to_numpy().clip(0))
    guide = _guide(values, returned)
    tree = library("sklearn.tree").DecisionTreeRegressor(
        max_leaf_nodes=MOST_RULES, min_samples_leaf=max(smallest, len(values) // 50), random_state=0
    )
    nodes = tree.fit(values, guide).tree_

    def leaves(node: int, rows: Mask, ranges: dict[str, tuple[float, float]]) -> list[Leaf]:
        if nodes.children_left[node] < 0:
            expected = returned[rows].sum() + _TRUST_IN_GUIDE * guide[rows].mean()
            return [Leaf(ranges, float(expected / (rows.sum() + _TRUST_IN_GUIDE)))]
        name, column = features.columns[nodes.feature[node]], values[:, nodes.feature[node]]
        above = column > nodes.threshold[node]
        cut = float(column[rows & above].min())
        low, high = ranges.get(name, (-math.inf, math.inf))
        return [
            *leaves(nodes.children_left[node], rows & ~above, ranges | {name: (low, cut)}),
            *leaves(nodes.children_right[node], rows & above, ranges | {name: (cut, high)}),
        ]

    found = leaves(0, np.ones(len(values), bool), {})
    return sorted(found, key=lambda leaf: -leaf.probability)


def leaf_of(leaves: list[Leaf], features: pd.DataFrame) -> list[int]:
    places: list[int] = np.argmax([leaf.holds(features) for leaf in leaves], axis=0).tolist()
    return places


def _rounded_down(values: Floats) -> Floats:
    """Whole numbers of two significant digits, so that no rule quotes one customer's spend."""
    unit = 10 ** (np.floor(np.log10(values.clip(10))) - 1)
    return np.asarray(values // unit * unit)


def _guide(values: Floats, returned: Mask) -> Floats:
    if returned.all() or not returned.any():
        return returned.astype(float)
    logs = np.log1p(values)
    logs = (logs - logs.mean(axis=0)) / logs.std(axis=0).clip(1e-9)
    line = library("sklearn.linear_model").LogisticRegression().fit(logs, returned)
    sample = min(len(values), 20_000)
    forest = library("sklearn.ensemble").RandomForestClassifier(
        40, min_samples_leaf=max(5, sample // 100), max_samples=sample, random_state=0
    )
    both = line.predict_proba(logs) + forest.fit(values, returned).predict_proba(values)
    return np.asarray(both[:, 1] / 2)
