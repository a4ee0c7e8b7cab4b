"""A trained model: what `hushrec.train` and `hushrec.load` return."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal, NamedTuple, Unpack

import numpy as np

from hushrec.data.alignment import as_events, over
from hushrec.data.histories import Histories
from hushrec.errors import InputError
from hushrec.models import file, scoring
from hushrec.models.query import Filters, Query
from hushrec.models.ranking import LARGEST_FACTOR, Shelf, rank
from hushrec.models.scoring import Floats, Positions, Rows
from hushrec.progress import track

if TYPE_CHECKING:
    import pandas

History = Iterable[str] | Mapping[str, float]
Source = Literal["people", "text", "popular", "pinned"]
_SOURCES: tuple[Source, ...] = ("people", "text", "popular")  # as `scoring` numbers them
Explainer = Callable[[Positions, Floats], Positions]  # chosen items and scores to their reasons
LIST_COLUMNS = ("user", "item", "rank", "score")


class Recommendation(NamedTuple):
    item: str
    score: float
    because: list[str]  # the history items that did most to cause it
    source: Source  # other people's choices, similar text, popularity, or a pin or fixed link


class Model:
    """Turns a history into a list, on this machine: nothing is sent or stored."""

    holds_histories = False  # whether people's histories are kept in it, to make each list from
    predicts_ratings = False

    def __init__(self, contents: file.Contents) -> None:
        self.contents = contents
        self.card, self.catalog, self.weights, _ = contents
        self.mode, self.guarantee = self.card.mode, self.card.guarantee
        self._shelf = Shelf(self.catalog, self.weights.popularity)
        self._rows = scoring.rows_of(self.weights.people), scoring.rows_of(self.weights.text)

    def __repr__(self) -> str:
        return f"<hushrec {self.mode} model ({self.card.model}) of {len(self.catalog):,} items>"

    def save(self, path: str | os.PathLike[str]) -> None:
        file.write(path, self.contents)

    def scores(self, history: History) -> Floats:
        """One score for each item of `catalog`, before any filter."""
        return self._weigh(*self._find(history))[0]

    def recommend(
        self, history: History = (), n: int = 10, **filters: Unpack[Filters]
    ) -> list[Recommendation]:
        """A list for item ids, or for a mapping from id to strength of interest.

        An empty or unknown history gets the popular list. `Query` describes the filters.
        """
        query = Query(n, **filters)
        seen, interest = self._find(history)
        allowed = self._shelf.allowed(query, seen)
        scores, explain = self._weigh(seen, interest)
        chosen, scores = rank(self._shelf, scores, allowed, query)
        return self._explained(chosen, scores, explain, query)

    def predict(self, ratings: Mapping[str, float], items: Sequence[str]) -> list[float | None]:
        """How someone who gave `ratings` would rate each item. None where the model cannot say."""
        return [None] * len(items)

    def for_user(self, user: str) -> "Model":
        """The model on this user's device. Only a mode that answers each user apart has several."""
        return self

    def similar(self, item: str, n: int = 10, **filters: Unpack[Filters]) -> list[Recommendation]:
        """Items like this one, after the catalog's fixed links."""
        if str(item) not in self.catalog:
            raise InputError(
                f"the model has no item {item!r}; check the id, or train with a catalog that has it"
            )
        if related := self.catalog[str(item)].related:
            filters["pins"] = [*Query(n, **filters).pins, *related]
        return self.recommend([item], n, **filters)

    def recommend_all(
        self, events: object, n: int = 10, **filters: Unpack[Filters]
    ) -> "pandas.DataFrame":
        """Every user's list, as a frame of user, item, rank and score."""
        import pandas

        rows = self.list_rows(as_events(events).histories(self.catalog), Query(n, **filters))
        return pandas.DataFrame(list(rows), columns=list(LIST_COLUMNS))

    def list_rows(
        self, histories: Histories, query: Query
    ) -> Iterator[tuple[str, str, int, float]]:
        """The rows of `recommend_all`, one at a time."""
        interest = over(histories, self.catalog.ids)
        items, ids = interest.indices.astype(np.intp), self.catalog.ids
        for row, user in enumerate(track(histories.users, "Making lists")):
            own = slice(*interest.indptr[row : row + 2])
            allowed = self._shelf.allowed(query, items[own])
            if row in histories.declined:
                allowed[self._shelf.find(histories.declined[row])] = False
            scores, _ = self.for_user(user)._weigh(items[own], interest.data[own])
            chosen, scores = rank(self._shelf, scores, allowed, query)
            listed = zip(chosen.tolist(), scores.tolist(), strict=True)
            for place, (item, score) in enumerate(listed, query.offset + 1):
                yield user, ids[item], place, score

    def _find(self, history: History) -> tuple[Positions, Floats]:
        if isinstance(history, (str, bytes)):
            raise InputError('a history is a list of item ids, such as ["b12"]')
        if not isinstance(history, Mapping):
            seen = self._shelf.find(history)
            return seen, np.ones(len(seen), np.float32)
        if not all(0 <= weight <= LARGEST_FACTOR for weight in history.values()):
            raise InputError("a history's weights are from 0 to 1e12; pass dislikes as `exclude`")
        found = self._shelf.find_weighted(history)
        return np.array(list(found), np.intp), np.array(list(found.values()), np.float32)

    def _weigh(self, seen: Positions, interest: Floats) -> tuple[Floats, Explainer]:
        """Every item's score, and how to explain it: all that another kind of model overrides."""
        weights = self.weights
        scores = scoring.score(*self._rows, weights.lean, weights.popularity, seen, interest)
        return scores, partial(self._reasons, seen, interest)

    def _reasons(
        self, seen: Positions, interest: Floats, chosen: Positions, scores: Floats
    ) -> Positions:
        return scoring.explain(*self._columns, seen, interest, chosen, scores)

    def _explained(
        self, chosen: Positions, scores: Floats, explain: Explainer, query: Query
    ) -> list[Recommendation]:
        ids, items = self.catalog.ids, chosen.tolist()
        reasons = explain(chosen, scores).tolist()
        results = [
            Recommendation(ids[item], score, [ids[k] for k in why[1:] if k >= 0], _SOURCES[why[0]])
            for item, score, why in zip(items, scores.tolist(), reasons, strict=True)
        ]
        pinned = np.isin(chosen, self._shelf.find(query.pins)).sum() if len(query.pins) else 0
        for place in range(pinned):
            results[place] = results[place]._replace(because=[], source="pinned")
        return results

    @cached_property
    def _columns(self) -> tuple[Rows, Rows]:
        people, text = self.weights.people, self.weights.text
        return scoring.rows_of(people.T.tocsr()), scoring.rows_of(text.T.tocsr())
