"""A sample of the real people, the made-up ones planted among them, and guesses at the latter."""

import secrets
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from hushrec.data.alignment import over, ratings_over
from hushrec.data.catalog import Catalog, Item
from hushrec.data.histories import Histories
from hushrec.errors import InputError
from hushrec.evaluation.audit_figures import Numbers, Outcome, Trials
from hushrec.models.sparse import compact
from hushrec.tables.scores import outranks

Places = NDArray[np.intp]
T = TypeVar("T", np.int64, np.float64)

PLANTED = 40
LENGTH = 15  # with the rare item, a history then fits in the tokens of one exchange
FEWEST_PEOPLE, FEWEST_ITEMS = 25, 6
_DECOYS = 200
_SUREST = 0.01  # the least variance that a guess assumes of what it is shown


class Crowd:
    """Columns are the `width` real items, most popular first, and then a rare item for each
    planted person. Nobody else has it, and it is all that is known of them beforehand.
    """

    def __init__(
        self, histories: Histories, catalog: Catalog, people: int, items: int, seed: int
    ) -> None:
        self.random = np.random.default_rng(seed)
        interest = compact(over(histories, catalog.ids).copy())
        counts = np.bincount(interest.indices, minlength=len(catalog))
        top = np.argsort(-counts, kind="stable")[: min(items, np.count_nonzero(counts))]
        rows = self.random.permutation(np.flatnonzero(np.diff(interest.indptr)))
        if len(rows) < FEWEST_PEOPLE or len(top) < FEWEST_ITEMS:
            raise InputError(
                f"an audit needs {FEWEST_PEOPLE} people and {FEWEST_ITEMS} items, and these events"
                f" have {len(rows):,} and {len(top):,}; give more events"
            )
        rows = rows[np.diff(interest[:, top].indptr)[rows] > 0][:people]
        real, mark = [catalog.items[place] for place in top], secrets.token_hex(8)
        rare = [Item(f"planted-{mark}-{person:02}") for person in range(PLANTED)]
        self.catalog, self.ids = Catalog([*real, *rare]), [item.id for item in (*real, *rare)]
        self.width, self.length = len(top), min(LENGTH, len(top) // 3)
        self.real = self._widened(interest[rows][:, top])
        ratings = ratings_over(histories, self.ids)
        self._ratings = None if ratings is None else ratings[rows]
        self.shares = counts[top] / counts[top].sum()
        self.hidden = self.drawn(PLANTED, self.length, self.shares)
        self.rare = self.width + np.arange(PLANTED)

    @property
    def people(self) -> int:
        return int(self.real.shape[0])

    @property
    def planted(self) -> Places:
        """Each planted person's whole history."""
        return np.column_stack([self.rare, self.hidden])

    def drawn(self, count: int, length: int, shares: Numbers) -> Places:
        """Histories without repeats, in which an item turns up as often as its share suggests."""
        keys = self.random.exponential(size=(count, len(shares))) / shares
        return keys.argpartition(length - 1, axis=1)[:, :length]

    def rows(self, histories: Iterable[Sequence[int] | Places]) -> csr_array:
        listed = [np.asarray(history, np.intp) for history in histories]
        starts = np.cumsum([0, *map(len, listed)])
        columns = np.concatenate([np.empty(0, np.intp), *listed])
        layout = np.ones(len(columns)), columns, starts
        return compact(csr_array(layout, shape=(len(listed), len(self.ids))))

    def joined(self, histories: Iterable[Sequence[int] | Places] = ()) -> Histories:
        """The sample and then these, as an events file would give them: without any id of a user,
        or of an item that nobody has.
        """
        added, ratings = self.rows(histories), self._ratings
        interest = compact(vstack([self.real, added]))
        used = sorted(np.unique(interest.indices), key=self.ids.__getitem__)
        if ratings is not None:
            ratings = compact(vstack([ratings, added * ratings.max()]).tocsr()[:, used])
        users = [f"{row:09}" for row in range(interest.shape[0])]
        return Histories(
            users, [self.ids[k] for k in used], compact(interest[:, used]), {}, ratings
        )

    def recovered(self, guesses: Numbers, people: Places) -> Outcome:
        """How much of each one's history tops their row of scores for the real items."""

        def found(scores: Numbers) -> Trials:
            best = np.argsort(-scores, axis=1, kind="stable")[:, : self.length, None]
            hits = (best == self.hidden[people, None, :]).any(axis=2).mean(axis=1)
            # Several looks at one person are one trial.
            return Trials(np.array([hits[people == k].mean() for k in set(people)]), self.length)

        return Outcome(found(guesses), found(self._prior[None]))

    def read(self, seen: Numbers, people: Places) -> Outcome:
        """The same from noisy figures, to which each item of that person has added about 1."""
        return self.recovered(self._evidence(seen, people) + self._prior, people)

    def picked_out(self, seen: Numbers, people: Places) -> Outcome:
        """How often such figures favour the one who took part over a like one who did not."""
        decoys = self.drawn(_DECOYS, self.length, self.shares)

        def ranks(rows: Iterable[Numbers]) -> Trials:
            pairs = zip(rows, self.hidden[people], strict=True)
            found = [outranks(r[own].sum(keepdims=True), r[decoys].sum(axis=1)) for r, own in pairs]
            return Trials(np.concatenate(found))

        return Outcome(ranks(self._evidence(seen, people)), ranks([self._prior] * len(people)))

    @cached_property
    def _prior(self) -> Numbers:
        """The log odds that a planted person has each item."""
        return np.asarray(np.log(np.expm1(self.length * self.shares)))

    def _evidence(self, seen: Numbers, people: Places) -> Numbers:
        """Log likelihood ratios. The noise is measured in bands of about equal popularity."""
        seen = seen[:, : self.width].astype(float)
        absent = self.rows(self.hidden[people]).toarray()[:, : self.width] == 0
        bands, evidence = np.log2(np.arange(self.width) / 16 + 1).astype(int), np.zeros_like(seen)
        for band in (bands == number for number in set(bands)):
            if len(noise := seen[absent & band]):
                evidence[:, band] = (seen[:, band] - noise.mean() - 0.5) / (noise.var() + _SUREST)
        return evidence

    def _widened(self, interest: csr_array) -> csr_array:
        interest.resize((interest.shape[0], len(self.ids)))
        return compact(interest)


def without_common(masked: NDArray[T]) -> NDArray[T]:
    """Each person's row, less what most rows hold. That undoes a mask that is used for them all."""
    return np.asarray(masked - np.sort(masked, axis=0)[len(masked) // 4])
