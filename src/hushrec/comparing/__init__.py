"""`hushrec.compare`: every mode on one split of the caller's events, and what follows from it."""

from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from hushrec.comparing import wording
from hushrec.comparing.advice import advise
from hushrec.comparing.contest import Contest, Entry
from hushrec.comparing.planning import Plan
from hushrec.comparing.results import Comparison, Row, Skipped
from hushrec.data.alignment import as_histories
from hushrec.data.catalog import Catalog
from hushrec.errors import InputError, RefusedError
from hushrec.evaluation.intervals import Estimate, difference
from hushrec.evaluation.splits import split_as
from hushrec.models.query import Query
from hushrec.modes.mode import Settings
from hushrec.privacy.budget import Budget
from hushrec.registry import MODES, mode_named

EPSILONS = (1.0, 4.0, 8.0)
_MOST_EPSILONS = 8
_SHORT = 0.25  # the quantile of the askers' histories up to which one is short


def compare(
    events: object,
    *,
    catalog: Catalog | None = None,
    public_items: bool = False,
    epsilons: Iterable[float] = EPSILONS,
    modes: Iterable[str] = MODES,
    split: str | None = None,
    seconds: float = 60,
    n: int = 20,
    seed: int = 0,
) -> Comparison:
    """Score popularity, the exact model and each of `modes` on the same held-out items.

    `split` is "time" or "random", and by default the first where the events have times. Samples
    keep the work to about `seconds`, and the result's `notes` say which were taken. The figures
    come from the events as they are, and are not themselves private.
    """
    plan, n, epsilons, modes = Plan(seconds), Query(n).n, _epsilons(epsilons), _modes(modes)
    histories = as_histories(events, catalog)
    budgets = [Budget.for_people(epsilon, len(histories.users)) for epsilon in epsilons]
    items = Settings(catalog=catalog, public_items=public_items).catalog_for(histories)
    how, known, held = split_as(split, histories, seed)
    if not held.interest.nnz:
        raise InputError("nothing to compare on: no user has two or more items; give more events")
    contest = Contest(known, held, items, plan, n, seed)
    popular, (exact,) = contest.popular(), contest.entries("exact", [])
    entries, skipped = [popular], []
    for mode in modes:
        try:
            entries += list(contest.entries(mode, budgets))
        except (InputError, RefusedError) as error:
            skipped.append(Skipped(mode, str(error)))
    longest = int(np.quantile(contest.lengths, _SHORT, method="lower"))
    short = contest.lengths <= longest
    found = Comparison(
        split=how,
        seed=seed,
        n=n,
        people=contest.people,
        items=len(items),
        scorable=int(np.count_nonzero(np.diff(held.interest.indptr))),
        askers=len(short),
        short_history=longest,
        short_askers=int(short.sum()),
        usual_history=len(contest.history),
        rows=[_row(entry, popular, exact, short) for entry in [*entries, exact]],
        skipped=skipped,
        notes=[],
        advice=[],
    )
    notes = wording.notes(found, contest.timed_members, catalogued=catalog is not None)
    return replace(found, notes=notes, advice=advise(found, entries[1:]))


def _epsilons(given: Iterable[float]) -> list[float]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError("give epsilons as a list, such as [1, 8]")
    epsilons = sorted({Budget.for_people(epsilon, 1).epsilon for epsilon in given})
    if not 1 <= len(epsilons) <= _MOST_EPSILONS:
        raise InputError(f"give from 1 to {_MOST_EPSILONS} values of epsilon")
    return epsilons


def _modes(given: Iterable[str]) -> list[str]:
    """Those besides the exact one, which every comparison has."""
    names = [given] if isinstance(given, str) else list(given)
    for name in names:
        mode_named(name)
    return [name for name in MODES if name in names and name != "exact"]


def _row(entry: Entry, popular: Entry, exact: Entry, short: NDArray[np.bool_]) -> Row:
    budget, kind = entry.budget, "popular" if entry is popular else entry.mode
    return Row(
        name=wording.name_of(kind, budget),
        mode=entry.mode,
        model=entry.model,
        epsilon=budget.epsilon if budget else None,
        delta=budget.delta if budget else None,
        epsilon_for=None if not budget else "a year" if kind == "shares" else "each answer",
        ndcg=Estimate.of(entry.ndcg),
        recall=Estimate.of(entry.recall),
        short_ndcg=Estimate.of(entry.ndcg[:, short]),
        over_popular=difference(entry.ndcg, popular.ndcg),
        over_exact=difference(entry.ndcg, exact.ndcg),
        coverage=entry.coverage,
        seconds=entry.seconds,
        timing=entry.timing,
        bytes=entry.bytes,
        people=entry.people,
        draws=len(entry.ndcg),
        who_sees=wording.WHO_SEES[kind],
    )
