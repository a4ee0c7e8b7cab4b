"""Who will come back: each customer's probability, the rules behind it, and a chart's numbers.

The tree learns from the past. Features come from before a cut-off date, and the outcome is whether
the customer came in the days after it. Its rules are then applied to customers as they are now.
"""

import math
from collections.abc import Mapping

import msgspec
import numpy as np
import pandas as pd

from hushrec.data.labels import Floats, Mask
from hushrec.errors import InputError
from hushrec.tables.activity import DAY, Activity, as_frame, features
from hushrec.tables.rules import Leaf, grow, leaf_of, span
from hushrec.tables.scores import Scores, mean_of, score

__all__ = ["Activity", "Bar", "Calibration", "Customer", "Loyalty", "Rule", "assess_loyalty"]

FOLDS = 5
_BANDS = (1, 2, 3, 5, 10, 20, 50, 100, math.inf)
_TENTHS = (*np.linspace(0.1, 0.9, 9).tolist(), math.inf)


class Customer(msgspec.Struct, frozen=True):
    id: str
    features: dict[str, float]  # totals until `as_of`; recency and tenure are in days
    probability: float
    rule: int  # a place in `Loyalty.rules`


class Rule(msgspec.Struct, frozen=True):
    text: str
    probability: float
    customers: int  # how many it was learned from


class Bar(msgspec.Struct, frozen=True):
    """A group of customers, split by their summed probabilities and not one by one."""

    label: str
    customers: int
    loyal: int
    leaving: int


class Calibration(msgspec.Struct, frozen=True):
    """Held-out customers who were given about the same probability."""

    customers: int
    predicted: float
    returned: float


class Loyalty(msgspec.Struct, frozen=True):
    """Plain data. Only `customers` names anyone. Times are seconds since 1970."""

    days: int
    cutoff: float  # the tree learned from features before it, and outcomes after it
    as_of: float  # the moment at which `customers` and the chart describe people
    window_days: int  # the counts in a rule are over this many days
    auc: float | None  # the mean over five held-out fifths
    accuracy: float
    log_loss: float
    constant: Scores  # of giving everyone the share that returned
    calibration: list[Calibration]
    calibration_error: float  # the mean gap between predicted and returned
    rules: list[Rule]  # the most loyal first
    overall: Bar
    chart: dict[str, list[Bar]]  # by number of purchases, logins and active days
    customers: list[Customer]


def assess_loyalty(
    activity: Activity,
    *,
    smallest: int = 20,
    days: int = 90,
    cutoff: float | None = None,
    now: float | None = None,
    counted_as: Mapping[str, str] | None = None,
    seed: int = 0,
) -> Loyalty:
    """Give each customer the probability of coming back within `days`.

    No rule, bar or calibration group stands on fewer than `smallest` customers. The events are
    complete until `now`, by default the last one's time. Customers are described as of then, or
    as of `cutoff` if that is given. Too few customers or too short a history is an `InputError`.
    """
    if smallest < 1 or not 1 <= days <= 3650 or seed < 0:
        raise InputError("give --smallest 1 or more, --days from 1 to 3650, and --seed 0 or more")
    events = as_frame(activity, counted_as or {})
    if events.empty:
        raise InputError("no events count, so there are no customers to describe")
    end = float(events["time"].max()) + 1 if now is None else now
    learned_at = end - days * DAY if cutoff is None else cutoff
    as_of = end if cutoff is None else cutoff
    past, returned = _past(events, learned_at, days, end, smallest)
    leaves = grow(past, returned, smallest)
    # Counts over a longer history than the tree saw would make everyone look more loyal.
    window = learned_at - float(events["time"].min())
    rules = leaf_of(leaves, features(events, as_of, window).reindex(columns=past.columns).fillna(0))
    totals, probability = features(events, as_of), _probabilities(leaves, rules)
    held_out, scores = _held_out(past, returned, smallest, seed)
    calibration = _calibration(held_out, returned, smallest)
    gaps = sum(group.customers * abs(group.predicted - group.returned) for group in calibration)
    return Loyalty(
        days=days,
        cutoff=learned_at,
        as_of=as_of,
        window_days=math.ceil(window / DAY),
        auc=scores.auc,
        accuracy=scores.accuracy,
        log_loss=scores.log_loss,
        constant=score(returned, np.full(len(past), returned.mean())),
        calibration=calibration,
        calibration_error=gaps / len(past),
        rules=[Rule(f.in_words(), f.probability, int(f.holds(past).sum())) for f in leaves],
        overall=_bar("everyone", probability),
        chart=_chart(totals, probability, smallest),
        customers=[
            Customer(id_, dict(zip(totals.columns, row, strict=True)), leaves[at].probability, at)
            for id_, row, at in zip(totals.index, totals.to_numpy().tolist(), rules, strict=True)
        ],
    )


def _past(
    events: pd.DataFrame, cutoff: float, days: int, end: float, smallest: int
) -> tuple[pd.DataFrame, Mask]:
    """Features before the cut-off, and who came in the `days` after it."""
    until = cutoff + days * DAY
    if not until <= end + DAY:  # the last day may be incomplete
        raise InputError(
            f"the events end less than {days} days after the cut-off, so it is not known who"
            " returned; give an earlier --cutoff or fewer --days"
        )
    past, needed = features(events, cutoff), max(2 * smallest, 2 * FOLDS)
    if len(past) < needed:
        raise InputError(
            f"fewer than {needed} customers came before the cut-off, which leaves {days} days to"
            " see who returned; give a longer history or fewer --days"
        )
    after = events[events["time"].between(cutoff, until, "left") & (events["kind"] != "refund")]
    returned = past.index.isin(after["customer"].unique())
    if returned.all() or not returned.any():
        raise InputError(
            f"{'every' if returned.any() else 'no'} customer returned within {days} days, so there"
            " is nothing to tell apart; give other --days"
        )
    return past, returned


def _probabilities(leaves: list[Leaf], places: list[int]) -> Floats:
    return np.array([leaf.probability for leaf in leaves])[places]


def _held_out(
    past: pd.DataFrame, returned: Mask, smallest: int, seed: int
) -> tuple[Floats, Scores]:
    """Each customer's probability from a tree that did not see them, and the mean scores."""
    fold = np.random.default_rng(seed).permutation(len(past)) % FOLDS
    probability, scores = np.empty(len(past)), []
    for held in (fold == number for number in range(FOLDS)):
        leaves = grow(past[~held], returned[~held], smallest)
        probability[held] = _probabilities(leaves, leaf_of(leaves, past[held]))
        scores.append(score(returned[held], probability[held]))
    return probability, mean_of(scores)


def _calibration(probability: Floats, returned: Mask, smallest: int) -> list[Calibration]:
    return [
        Calibration(int(rows.sum()), float(probability[rows].mean()), float(returned[rows].mean()))
        for _, _, rows in _groups(probability, _TENTHS, smallest)
    ]


def _chart(totals: pd.DataFrame, probability: Floats, smallest: int) -> dict[str, list[Bar]]:
    return {
        name: [
            _bar(span(low, high), probability[rows])
            for low, high, rows in _groups(totals[name].to_numpy(), _BANDS, smallest)
        ]
        for name in ("purchases", "logins", "active_days")
        if name in totals
    }


def _bar(label: str, probability: Floats) -> Bar:
    loyal = round(float(probability.sum()))
    return Bar(label, len(probability), loyal, len(probability) - loyal)


def _groups(
    values: Floats, edges: tuple[float, ...], smallest: int
) -> list[tuple[float, float, Mask]]:
    """The ranges between `edges`, joined until each holds `smallest` of the values."""
    groups, low = [], float(math.floor(min(values.min(), 1)))
    for high in edges:
        rows = (values >= low) & (values < high)
        if high == math.inf or min(rows.sum(), (values >= high).sum()) >= smallest:
            groups.append((low, high, rows))
            low = high
    return groups
