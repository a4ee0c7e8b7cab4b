"""From a table's columns to the numbers that the forest and the network take.

A category becomes the rate of yes among its rows, which needs no room for each of a million ids
and gives one that was never seen the average. The commonest also get a column of their own.
"""

from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from hushrec.data.labels import Floats, Labels
from hushrec.tables.examples import Values

Matrix = NDArray[np.float32]
Count = Annotated[int, Meta(ge=0, le=2**53)]

SKETCH = 500
MOST_CATEGORIES = 100_000
_COMMONEST = 12
_PRIOR_ROWS = 20
_FOLDS = 5
_LARGEST = 1e30  # fits float32 with room to subtract


class Numbers(msgspec.Struct, frozen=True, tag="number", forbid_unknown_fields=True):
    quantiles: list[Annotated[float, Meta(ge=-_LARGEST, le=_LARGEST)]]  # none if all were empty
    empty: Annotated[float, Meta(ge=0, le=1)]  # the fraction of rows

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> "Numbers":
        filled = ~np.isnan(values)
        if not filled.any():
            return cls([], 1.0)
        levels = (np.arange(SKETCH) + 0.5) / SKETCH
        found = np.quantile(values[filled], levels, weights=weights[filled], method="inverted_cdf")
        empty = weights[~filled].sum() / weights.sum()
        return cls(found.clip(-_LARGEST, _LARGEST).tolist(), float(empty))

    @property
    def width(self) -> int:
        return 1 + (self.empty > 0)

    def encode(self, values: Floats) -> list[NDArray[Any]]:
        empty, middle = np.isnan(values), np.median(self.quantiles or [0])
        return [np.where(empty, middle, values).clip(-_LARGEST, _LARGEST), empty][: self.width]

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        drawn = rng.choice(self.quantiles or [0.0], count)
        return np.where(rng.random(count) < self.empty, np.nan, drawn)


class Categories(msgspec.Struct, frozen=True, tag="category", forbid_unknown_fields=True):
    counts: dict[str, tuple[Count, Count]]  # rows and yeses, the commonest first
    rows: Annotated[int, Meta(ge=1, le=2**53)]
    yeses: Count

    @classmethod
    def of(cls, labels: Labels, outcomes: Floats, earlier: "Categories | None") -> "Categories":
        """A value that came once is forgotten: it is likely an id, and it says next to nothing."""
        counts = dict(earlier.counts) if earlier else {}
        rows, yeses = (np.bincount(labels.codes, w).astype(int).tolist() for w in (None, outcomes))
        for value, more, more_yeses in zip(labels.values, rows, yeses, strict=True):
            had = counts.get(value, (0, 0))
            if had[0] + more > 1:
                counts[value] = had[0] + more, had[1] + more_yeses
        kept = dict(sorted(counts.items(), key=lambda pair: -pair[1][0])[:MOST_CATEGORIES])
        before = (earlier.rows, earlier.yeses) if earlier else (0, 0)
        return cls(kept, before[0] + sum(rows), before[1] + sum(yeses))

    @property
    def width(self) -> int:
        return 1 + len(self._commonest())

    def _commonest(self) -> list[str]:
        first = zip(range(_COMMONEST), self.counts.items(), strict=False)
        return [value for _, (value, (rows, _)) in first if rows >= max(10, self.rows / 100)]

    def encode(self, labels: Labels, own: Floats | None = None) -> list[NDArray[Any]]:
        """Rows that were counted come with their `own` outcomes, to be left out of their rate."""
        counts = np.array([self.counts.get(value, (0, 0)) for value in labels.values], float)
        rows, yeses = counts[labels.codes].T
        if own is not None:
            # Leaving out only the row itself would show its outcome in the rate that is left.
            fold = np.random.default_rng(0).integers(_FOLDS, size=len(own))
            group, known = labels.codes.astype(np.int64) * _FOLDS + fold, rows > 0
            rows = rows - known * np.bincount(group)[group]
            yeses = yeses - known * np.bincount(group, own)[group]
        rate = (yeses + _PRIOR_ROWS * self.yeses / self.rows) / (rows + _PRIOR_ROWS)
        return [rate, *(labels.apply(value.__eq__) for value in self._commonest())]

    def draw(self, count: int, rng: np.random.Generator) -> Labels:
        rows = np.array([rows for rows, _ in self.counts.values()], float)
        rows = np.append(rows, max(self.rows - rows.sum(), 0))  # those that were forgotten
        return Labels.of([*self.counts, "\0"], rng.choice(len(rows), count, p=rows / rows.sum()))


Summary = Numbers | Categories


def encode(summaries: list[Summary], columns: list[Values], own: Floats | None = None) -> Matrix:
    found: list[NDArray[Any]] = []
    for summary, values in zip(summaries, columns, strict=True):
        if isinstance(summary, Numbers):
            assert not isinstance(values, Labels)
            found += summary.encode(values)
        else:
            assert isinstance(values, Labels)
            found += summary.encode(values, own)
    return np.stack(found, axis=1, dtype=np.float32)
