"""Lists from a collection of tokens: the same code at a vendor and on a device."""

from collections.abc import Sequence
from copy import copy
from functools import partial

import numpy as np

from hushrec.compiled import compiled
from hushrec.data.catalog import Catalog
from hushrec.models import file, scoring
from hushrec.models.card import Card, Guarantee
from hushrec.models.model import Explainer, Model, Recommendation
from hushrec.models.popular import from_popularity
from hushrec.models.query import Query
from hushrec.models.ranking import rank
from hushrec.models.scoring import MOST_CAUSES, PEOPLE, POPULAR, Floats, Positions, note_causes
from hushrec.modes.tokens import parcels
from hushrec.protocols.tokens.tokens import CONTRIBUTORS, FLOOR, Tokens
from hushrec.protocols.tokens.weighing import Index

CARD = Card(
    "tokens",
    "tokens",
    Guarantee(
        f"Not differentially private: it holds no count under {FLOOR}, and at least {CONTRIBUTORS}"
        " people stand behind it, but someone with extra accounts can learn about others."
    ),
)
_FAINT = 1e-25  # below any weight. Ranking is slow where most scores are equal


class TokenModel(Model):
    def __init__(self, catalog: Catalog, index: Index, earlier: "TokenModel | None" = None) -> None:
        super().__init__(file.Contents(CARD, catalog, from_popularity(index.popularity), {}))
        if earlier is not None and earlier.catalog is catalog:
            self._shelf = copy(earlier._shelf)  # with its index of categories
            self._shelf.popularity = index.popularity
        self.index, self._matrix = index, scoring.rows_of(index.weights)
        self._faint = index.popularity * np.float32(_FAINT)

    def recommend_for(
        self, tokens: Tokens, query: Query, met: Sequence[tuple[int, str]] | None = None
    ) -> list[Recommendation]:
        """A device says in `met` at which item it got each token. A vendor reads its own."""
        rows = self.index.lookup.find(tokens).astype(np.intp)
        if met is None:
            rows = np.unique(rows)
            items = np.where(rows < len(self.catalog), rows, -1)
            seen = items[items >= 0]
        else:
            places = {token: self.catalog.positions.get(item, -1) for token, item in met}
            items = np.array([places.get(token, -1) for token in tokens.tolist()], np.intp)
            seen = self._shelf.find(item for _, item in met)
        allowed = self._shelf.allowed(query, seen)
        rows, items = rows[rows >= 0], items[rows >= 0]
        scores, explain = self._pull(rows, np.ones(len(rows), np.float32), items)
        return self._explained(*rank(self._shelf, scores, allowed, query), explain, query)

    def token_of(self, item: str) -> int | None:
        """As the editions have it."""
        tokens, rows = self.index.lookup
        return next(iter(tokens[rows == self.catalog.positions[item]].tolist()), None)

    def parcel(self) -> bytes:
        return parcels.pack(self.catalog, self._shelf.visible, self.index)

    @classmethod
    def from_parcel(cls, data: bytes) -> "TokenModel":
        return cls(*parcels.unpack(data))

    def _weigh(self, seen: Positions, interest: Floats) -> tuple[Floats, Explainer]:
        return self._pull(seen, interest, seen)

    def _pull(
        self, rows: Positions, interest: Floats, items: Positions
    ) -> tuple[Floats, Explainer]:
        scores = self._faint.copy()
        scoring.add_rows(scores, self._matrix, rows, interest)
        return scores, partial(_explain, self._matrix, rows, interest, items)


@compiled
def _explain(
    matrix: scoring.Rows,
    rows: Positions,
    interest: Floats,
    items: Positions,
    chosen: Positions,
    _scores: Floats,
) -> Positions:
    """As `scoring.explain`, but by bisection, which spares a second copy of the weights."""
    starts, columns, values = matrix
    reasons = np.empty((len(chosen), 1 + MOST_CAUSES), np.intp)
    pull = np.zeros(len(rows) + 1, np.float32)
    for place in range(len(chosen)):
        reasons[place, 0] = POPULAR
        for k in range(len(rows)):
            low, end = np.intp(starts[rows[k]]), np.intp(starts[rows[k] + 1])
            high = end
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if columns[middle] < chosen[place] else (low, middle)
            pull[k + 1] = 0
            if low < end and columns[low] == chosen[place] and interest[k] > 0:
                reasons[place, 0] = PEOPLE
                pull[k + 1] = interest[k] * values[low] if items[k] >= 0 else 0
        note_causes(reasons[place], pull, items)
    return reasons
