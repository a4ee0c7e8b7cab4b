"""The rounds that lead to one model: which they are, and the notice for each."""

import math
import secrets
from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np

from hushrec.data.catalog import Catalog
from hushrec.privacy.budget import Budget
from hushrec.protocols.shares import plan, pooling
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.release import Release
from hushrec.protocols.shares.tally import OPENED_NOISE


class Stage(msgspec.Struct, frozen=True):
    """A round whose items are yet to be chosen."""

    name: Literal["census", "shortlist", "pairs"]
    fraction: float  # of the cycle's budget
    size: int  # how many of the most popular items it covers

    def notice(
        self, number: int, time: int, budget: float, catalog: Catalog, past: Sequence[Release]
    ) -> Notice:
        """`budget` is the fraction of the year's that the whole cycle spends."""
        if self.name == "census":
            items = list(catalog.ids)
            secrets.SystemRandom().shuffle(items)
            sizes = [len(cut) for cut in np.array_split(items, plan.slice_count(len(items)))]
        else:
            top = np.argsort(-pooling.popularity(past, catalog), kind="stable")[: self.size]
            items, sizes = [catalog.ids[position] for position in np.sort(top)], [len(top)]
        kind: Literal["census", "pairs"] = "pairs" if self.name == "pairs" else "census"
        return Notice(number, kind, time, self.fraction * budget, items, sizes)


def stages(catalog: Catalog, people: int, budget: Budget, *, pairs: bool, cap: int) -> list[Stage]:
    """The working set is sized for the whole year's budget, since the model pools every round."""
    public = any(item.popularity for item in catalog)
    sigma = OPENED_NOISE * budget.sigma()
    censuses = [] if public else plan.census_fractions(len(catalog), people, sigma)
    last = pairs_stage(1 - sum(censuses), people, budget, cap)
    scale = 1 if pairs or public else 1 / sum(censuses)
    shortlist = plan.shortlist_size(len(catalog), last.size)
    found = [
        Stage("shortlist", f * scale, shortlist) if k else Stage("census", f * scale, len(catalog))
        for k, f in enumerate(censuses)
    ]
    return [*found, last] if pairs else found


def pairs_stage(fraction: float, people: int, budget: Budget, cap: int) -> Stage:
    sigma = OPENED_NOISE * budget.sigma() / math.sqrt(fraction)
    return Stage("pairs", fraction, min(plan.working_set_size(people, sigma, cap), cap))
