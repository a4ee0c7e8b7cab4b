"""Fitting each mode to one split, and scoring all of them on the same askers."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hushrec.comparing import traffic
from hushrec.comparing.planning import Plan
from hushrec.comparing.results import Timing, Traffic
from hushrec.crypto.homomorphic.scheme import scheme_named
from hushrec.data.catalog import Catalog
from hushrec.data.histories import Histories
from hushrec.evaluation.metrics import score
from hushrec.evaluation.splits import only, sample
from hushrec.models.model import Model
from hushrec.modes.encrypted.foreseeing import Foreseen
from hushrec.modes.mode import Settings
from hushrec.modes.shares.foreseeing import foresee
from hushrec.privacy.budget import Budget
from hushrec.registry import mode_named

Fit = Callable[[], tuple[Model, float]]  # a model, and its seconds


class Entry(NamedTuple):
    """Scores have a row for each draw of the noise, and a column for each asker."""

    mode: str
    model: str
    budget: Budget | None
    ndcg: NDArray[np.float64]
    recall: NDArray[np.float64]
    coverage: float
    seconds: float
    timing: Timing
    bytes: Traffic | None
    people: int


class Contest:
    def __init__(
        self, known: Histories, held: Histories, catalog: Catalog, plan: Plan, n: int, seed: int
    ) -> None:
        self._known, self._catalog, self._plan, self._n = known, catalog, plan, n
        self._settings, self.people = Settings(catalog=catalog), len(known.users)
        self._order = np.random.default_rng(seed).permutation(self.people)
        self._pool = self._first(plan.people(self.people, known.interest.nnz))
        pooled = only(held, set(self._pool.users))
        self._held = sample(pooled if pooled.interest.nnz else held, plan.askers, seed)
        self._askers = only(known, set(self._held.users))
        self.lengths = np.diff(self._askers.interest.indptr)
        self.history = _median_history(known)
        self.timed_members = plan.members(self.people, len(catalog))

    def popular(self) -> Entry:
        return self._without_noise("exact", "popular")

    def entries(self, mode: str, budgets: list[Budget]) -> Iterator[Entry]:
        if mode == "shares":
            yield from self._shares(budgets)
        elif mode == "encrypted":
            yield from self._encrypted(budgets)
        else:
            yield self._without_noise(mode)

    def _without_noise(self, mode: str, model: str | None = None) -> Entry:
        fit = partial(_trained, mode, self._pool, replace(self._settings, model=model))
        return self._entry(fit, None, "measured", len(self._pool.users))

    def _shares(self, budgets: list[Budget]) -> Iterator[Entry]:
        sizes = self.people, len(self._catalog), self._known.interest.nnz
        shared, draws = self._plan.shares(*sizes, budgets)
        timing: Timing = "measured" if shared else "scaled up"
        for budget in budgets:
            if shared:
                settings = replace(self._settings, epsilon=budget.epsilon)
                fit: Fit = partial(_trained, "shares", self._known, settings)
            else:
                fit = partial(foresee, self._known, self._catalog, budget)
            yield self._entry(fit, budget, timing, self.people, draws)

    def _encrypted(self, budgets: list[Budget]) -> Iterator[Entry]:
        """Each asker's noise is their own, so one draw is enough."""
        scheme_named("bfv")  # without its extra, the mode is not on offer
        asking = set(self._askers.users)
        askers = [row for row, user in enumerate(self._known.users) if user in asking]
        timed: list[float] = []

        def answered(budget: Budget) -> tuple[Model, float]:
            model = Foreseen(self._known, replace(self._settings, epsilon=budget.epsilon), askers)
            if not timed:  # ε does not change it
                timed.append(model.time_an_answer(self._first(self.timed_members)))
            return model, timed[0]

        timing: Timing = (
            "an answer among fewer" if self.timed_members < self.people else "an answer"
        )
        for budget in budgets:
            yield self._entry(partial(answered, budget), budget, timing, self.people)

    def _entry(
        self, fit: Fit, budget: Budget | None, timing: Timing, people: int, draws: int = 1
    ) -> Entry:
        scores, times = [], []
        for _ in range(draws):
            model, seconds = fit()
            scores.append(score(model, self._askers, self._held, self._n))
            times.append(seconds)
        ndcg, recall, shown = map(np.array, zip(*scores, strict=True))
        coverage = float(shown.mean()) / len(self._catalog)
        sizes = traffic.of(model, self.history, self._n)
        figures = ndcg, recall, coverage, float(np.median(times)), timing, sizes, people
        return Entry(model.mode, model.card.model, budget, *figures)

    def _first(self, count: int) -> Histories:
        if count == self.people:
            return self._known
        return only(self._known, {self._known.users[row] for row in self._order[:count]})


def _trained(mode: str, histories: Histories, settings: Settings) -> tuple[Model, float]:
    trainer, start = mode_named(mode), time.perf_counter()
    return trainer.train(histories, settings), time.perf_counter() - start


def _median_history(histories: Histories) -> list[str]:
    lengths = np.diff(histories.interest.indptr)
    row = np.argsort(lengths, kind="stable")[len(lengths) // 2]
    return [histories.items[column] for column in histories.interest[[row]].indices]
