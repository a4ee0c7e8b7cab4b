"""What customers did, and the features that sum it up as of a given moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from hushrec.data.kinds import KINDS, RETURNED, name_of
from hushrec.data.names import words
from hushrec.errors import InputError

DAY = 86_400
COUNTED_AS = ("login", "view", "purchase", "referral", "feedback", "refund", "other", "nothing")
_NAMED = {
    "login": "login logins loggedin logon signin signedin sessionstart",
    "purchase": """purchase purchased buy bought order ordered sale transaction loan borrow borrowed
        checkout checkedout issue issued""",
    "referral": "referral referrals refer referred reference invite invited share shared",
    "feedback": """feedback rate rated rating review reviewed comment like liked dislike disliked
        thumbsdown downvote""",
    "other": "signup register registration search",
    "nothing": "logout signout",
}
_BY_WEIGHT = {0.25: "view", 0.0: "nothing", RETURNED: "refund"}
_MEANINGS = {kind: _BY_WEIGHT.get(weight, "other") for kind, weight in KINDS.items()} | {
    kind: meaning for meaning, kinds in _NAMED.items() for kind in words(kinds)
}
_COUNTS = {"logins": "login", "views": "view", "referrals": "referral", "feedback": "feedback"}


@dataclass(frozen=True, eq=False, repr=False)
class Activity:
    """Events in memory. Each field is a list or an array, with one entry for each event."""

    customer: ArrayLike
    time: ArrayLike  # seconds since 1970
    kind: ArrayLike | None = None  # such as "login" or "view"; without it, all are purchases
    amount: ArrayLike | None = None  # the money paid, or paid back; None or NaN where unknown
    basket: ArrayLike | None = None  # equal within one order; None or "" where unknown
    item: ArrayLike | None = None
    skipped: dict[str, int] = field(default_factory=dict)
    """How many rows of a file did not count, by reason."""


def meaning_of(kind: str, counted_as: Mapping[str, str]) -> str:
    """One of `COUNTED_AS`. A kind that is not known is refused, never guessed at."""
    name = name_of(kind)
    meaning = {name_of(k): v for k, v in counted_as.items()}.get(name, _MEANINGS.get(name))
    if meaning not in COUNTED_AS:
        raise InputError(
            f"say what the kind {name[:40]!r} counts as, such as --count {name[:40]}=view;"
            f" the choices are {', '.join(COUNTED_AS)}"
        )
    return meaning


def as_frame(activity: Activity, counted_as: Mapping[str, str]) -> pd.DataFrame:
    """The events that count, with `kind` as one of `COUNTED_AS`."""
    given = {name: v for name, v in vars(activity).items() if v is not None and name != "skipped"}
    try:
        events = pd.DataFrame(given)
        events = events.astype({name: float for name in ("time", "amount") if name in given})
    except (TypeError, ValueError):
        raise InputError(
            "give Activity lists of one length, with times and amounts as numbers"
        ) from None
    if not (events["time"].abs() < 1e11).all() or events["customer"].isna().any():
        raise InputError("give every event a customer, and a time in seconds since 1970")
    kinds = events["kind"].fillna("") if "kind" in events else pd.Series("purchase", events.index)
    meanings = {kind: meaning_of(str(kind), counted_as) for kind in kinds.unique()}
    events["kind"] = pd.Categorical(kinds.map(meanings), COUNTED_AS)
    events["customer"] = events["customer"].astype(str).astype("category")
    for name in {"basket", "item"} & set(given):
        events[name] = pd.factorize(events[name].mask(events[name] == ""))[0]
    return events[events["kind"] != "nothing"]


def features(events: pd.DataFrame, moment: float, window: float = np.inf) -> pd.DataFrame:
    """A row for each customer who came before `moment`, from the events before it alone.

    Counts and sums cover the last `window` seconds. A feature that no such event has is left out.
    """
    past = events[events["time"] < moment]
    visits = past[past["kind"] != "refund"].groupby("customer", observed=True)["time"]
    latest, first = visits.max(), visits.min()
    totals = _totals(past[past["time"] >= moment - window])
    found = pd.DataFrame({n: t.reindex(latest.index).fillna(0) for n, t in totals.items()})
    found = found.reindex(latest.index)
    found["recency"] = (moment - latest) // DAY
    found["tenure"] = np.minimum(moment - first, window) // DAY
    return found.astype(float)


def _totals(events: pd.DataFrame) -> dict[str, "pd.Series[float]"]:
    def by_customer(rows: pd.DataFrame, how: str, **value: object) -> "pd.Series[float]":
        held = pd.DataFrame({"customer": rows["customer"], **value})
        total: pd.Series[float] = held.groupby("customer", observed=True)["of"].agg(how)
        return total

    kind = events["kind"]
    visits, bought = events[kind != "refund"], events[kind == "purchase"]
    totals = {n: by_customer(events[kind == k], "sum", of=1) for n, k in _COUNTS.items()}
    # Lines without an order's number are one purchase if they have one time.
    order = bought["time"]
    if "basket" in events:
        order = order.where(bought["basket"] < 0, bought["basket"] + 1e12)
    totals["purchases"] = by_customer(bought, "nunique", of=order)
    if "amount" in events:
        paid = events[kind.isin(["purchase", "refund"]) & np.isfinite(events["amount"])]
        signed = paid["amount"].where(paid["kind"] == "purchase", -paid["amount"].abs())
        totals["spend"] = by_customer(paid, "sum", of=signed).round(2)
    if "item" in events:
        named = visits[visits["item"] >= 0]
        totals["items"] = by_customer(named, "nunique", of=named["item"])
    totals["active_days"] = by_customer(visits, "nunique", of=visits["time"] // DAY)
    return {name: total for name, total in totals.items() if len(total)}
