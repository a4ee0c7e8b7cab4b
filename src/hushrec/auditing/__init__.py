"""`hushrec.audit`: plant made-up people among the real ones, and see what a mode shows of them."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Unpack

from hushrec.api import Options
from hushrec.auditing import encrypted, floors, shares, tokens
from hushrec.auditing.report import Audit, Results, Sample
from hushrec.auditing.trials import Subject
from hushrec.data.alignment import as_histories
from hushrec.errors import InputError
from hushrec.evaluation.audit_crowd import Crowd
from hushrec.evaluation.audit_figures import FALSE_ALARM
from hushrec.modes.mode import Settings
from hushrec.privacy.budget import DEFAULT_EPSILON, Budget
from hushrec.registry import DEFAULT_MODE, mode_named


class Plan(NamedTuple):
    run: Callable[[Subject], Results]
    promise: str
    people: int = 2000  # the most that are sampled
    items: int = 1500


PLANS = {
    "shares": Plan(
        shares.shares,
        "One node learns nothing from an upload, and all that is released is differentially"
        " private, even to a node that knows its own noise.",
    ),
    "encrypted": Plan(
        encrypted.encrypted,
        "One server learns nothing of a profile or an answer, and each answer is differentially"
        " private, even to an asker whom one server helps. Many answers together are not.",
        people=20,
        items=300,
    ),
    "tokens": Plan(
        tokens.tokens,
        "No count under 3 is published, and what is published changes only after 20 people have"
        " contributed. That holds against neither extra accounts nor the vendor's database.",
    ),
    "consent": Plan(
        floors.operated,
        "No item or pair counts unless 5 members have it, so a guest cannot single one out. That"
        " holds against neither the operator, extra accounts, nor someone who compares two models.",
    ),
    "cohorts": Plan(
        floors.operated,
        "No count under 3 is published, and two trees do not differ by just one member's history."
        " That holds against neither the operator nor extra accounts.",
    ),
    "exact": Plan(floors.exact, "None: whoever holds the events or the model can read histories."),
}


def audit(
    events: object, *, mode: str = DEFAULT_MODE, seed: int = 0, **options: Unpack[Options]
) -> Audit:
    """Test `mode`, with the options of `train`, on a sample of these events.

    Every party runs in this process, and nothing is sent or stored. `seed` picks the sample and
    the planted people, never the noise.
    """
    mode_named(mode)
    plan, settings = PLANS[mode], Settings(**options).for_mode(mode)
    if seed < 0:
        raise InputError(f"the seed is {seed}: give a whole number, 0 or more")
    if settings.base is not None:
        raise InputError("a base model has not seen the planted people, so --base does not apply")
    histories = as_histories(events, settings.catalog)
    if mode == "shares" and settings.delta is None:  # as for the whole file, not for the sample
        settings = replace(
            settings, delta=Budget.for_people(DEFAULT_EPSILON, len(histories.users)).delta
        )
    crowd = Crowd(histories, settings.catalog_for(histories), plan.people, plan.items, seed)
    findings, bound = plan.run(Subject(mode, crowd, settings))
    sizes = crowd.people, len(histories.users), crowd.width, len(histories.items), crowd.length
    within = all(finding.within_promise for finding in findings)
    if bound is None:
        return Audit(mode, plan.promise, within, Sample(*sizes), findings)
    within &= bound.lowest <= bound.epsilon
    return Audit(mode, plan.promise, within, Sample(*sizes), findings, *bound, 1 - FALSE_ALARM)
