"""The modes that hold histories in the clear, and protect them by floors or not at all."""

from typing import cast

import numpy as np

from hushrec.auditing.report import Results
from hushrec.auditing.trials import EVERYONE, Subject
from hushrec.evaluation.audit_crowd import Places
from hushrec.evaluation.audit_figures import Finding
from hushrec.models import floor
from hushrec.modes.cohorts.models import TreeModel
from hushrec.progress import track
from hushrec.protocols.cohorts import grouping

TRIALS, TREES = 12, 36
SHAPED = "a list for an item that only they have"
_COHORT_TARGETS = 5
_BLOCK, _LIKELY = 15, 1000  # items that an account tries, out of so many of the most popular
_FILLERS = 4  # accounts that try none, and keep real people out of the cohort


def exact(subject: Subject) -> Results:
    crowd, model = subject.crowd, subject.trained(subject.crowd.planted)
    return Results(
        [
            *_two_models(subject, TRIALS),
            subject.listed(model).finding("shaped_history", SHAPED),
            _lifted(subject, 1, crowd.rare),
            subject.records("the events, which whoever trains holds"),
            subject.rare_items(model, promised=False),
        ]
    )


def operated(subject: Subject) -> Results:
    """The consent and cohorts modes, in which one operator holds the histories."""
    crowd, model = subject.crowd, subject.trained(subject.crowd.planted)
    if isinstance(model, TreeModel):
        compared, accounts = _two_models(subject, TREES, promised=True), _surrounded(subject)
    else:
        compared = _two_models(subject, TRIALS)
        accounts = _lifted(subject, floor.FLOOR - 1, np.arange(len(crowd.ids)))
    return Results(
        [
            *compared,
            subject.listed(model).like_guessing("shaped_history", SHAPED),
            accounts,
            subject.records("the operator's records"),
            subject.rare_items(
                model, promised=subject.mode == "consent" or not model.holds_histories
            ),
        ]
    )


def _two_models(subject: Subject, trials: int, *, promised: bool = False) -> list[Finding]:
    seen, how = subject.differences(trials), "two models, before and after they join"
    read = subject.crowd.read(*seen)
    return [
        (read.short_of_all if promised else read.finding)("difference", how),
        subject.crowd.picked_out(*seen).finding("took_part", how),
    ]


def _lifted(subject: Subject, count: int, history: Places) -> Finding:
    """Accounts that have everything leave each pair one holder short of the floor."""
    how = f"that list, after {count} more account{'s' * (count > 1)} took the item"
    return subject.with_accounts([history] * count).finding("extra_accounts", how)


def _surrounded(subject: Subject) -> Finding:
    """Accounts copy a person's rare items, to fill their cohort. For each new tree they also take
    a few likely items, each of which is then one holder short of the floor there.
    """
    crowd, people, copies = subject.crowd, EVERYONE[:_COHORT_TARGETS], max(grouping.FLOOR - 1, 1)
    known, blocks = crowd.rare.reshape(len(people), -1), (grouping.SMALLEST - 1) // copies
    always = [*np.hstack([known, crowd.hidden[people]]), *known.repeat(_FILLERS, axis=0)]
    likely = min(_LIKELY, crowd.width)
    shown, tries = np.zeros((2, len(people), crowd.width))
    for _ in track(range(TREES), "Forming cohorts"):
        # Accounts that all tried the same items would be grouped by those, away from the person.
        tried = [crowd.random.permutation(likely)[: blocks * _BLOCK] for _ in people]
        accounts = [
            np.append(own, block)
            for own, items in zip(known, tried, strict=True)
            for block in np.array_split(items, blocks)
        ]
        model = cast(TreeModel, subject.trained([*always, *accounts * copies]))
        counts = subject.by_column(model, model.cohorts.counts.toarray())
        for person, rare, items in zip(people, known[:, 0], tried, strict=True):
            cohort = counts[counts[:, rare].argmax()]
            if cohort[rare] >= 0.75 * grouping.SMALLEST:
                shown[person, items] += cohort[items] > 0
                tries[person, items] += 1
    made = blocks * copies + _FILLERS
    how = f"{TREES} trees, as {made} accounts copy {known.shape[1]} of their rare items"
    return crowd.recovered(shown / np.maximum(tries, 1), people).finding("extra_accounts", how)
