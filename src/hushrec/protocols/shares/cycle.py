"""The rounds that lead to one model: which they are, and the notice for each."""

import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from hushrec.data.catalog import Catalog
from hushrec.errors import InputError
from hushrec.privacy.budget import Budget
from hushrec.protocols.shares import plan, pooling
from hushrec.protocols.shares.notice import LARGEST_WORKING_SET, Cycle, Notice, Stage
from hushrec.protocols.shares.release import Kind, Release
from hushrec.protocols.shares.tally import OPENED_NOISE
from hushrec.protocols.shares.weighting import CENTRE_SCALE

SMALLEST_CYCLE = 0.05  # of the year's budget
_MOSTLY = 0.9  # with public popularity for this share of the items, no census is needed


def start(stages: list[Stage], fraction: float, now: int, working_set: int | None) -> Cycle:
    cap = plan.LARGEST_WORKING_SET if working_set is None else working_set
    if not 1 <= cap <= LARGEST_WORKING_SET:
        raise InputError(f"--working-set is {cap}: choose from 1 to {LARGEST_WORKING_SET}")
    if not SMALLEST_CYCLE <= fraction <= 1:
        raise InputError(f"--fraction is {fraction:g}: choose from {SMALLEST_CYCLE} to 1")
    return Cycle(stages, float(fraction), now, cap)


@dataclass(frozen=True)
class Planner:
    """Plans from public figures only."""

    catalog: Catalog
    people: int
    budget: Budget
    network: bytes = b""

    def stages(self, *, pairs: bool = True, seconds: int = 0) -> list[Stage]:
        """The pairs round, which decides the most, stays open twice as long as a census."""
        given = [item.popularity for item in self.catalog if item.popularity is not None]
        public = any(given) and len(given) >= _MOSTLY * len(self.catalog)
        found = [] if public else plan.census_fractions(len(self.catalog), self.people, self._sigma)
        scale, unit = 1 if pairs or public else 1 / sum(found), seconds // (len(found) + 2)
        stages = [
            Stage("shortlist" if k else "census", f * scale, unit) for k, f in enumerate(found)
        ]
        return [*stages, Stage("pairs", 1 - math.fsum(found), 2 * unit)] if pairs else stages

    def notice(self, cycle: Cycle, number: int, now: int, past: Sequence[Release]) -> Notice:
        """The notice of the cycle's first stage. It carries the rest of the cycle."""
        stage, *rest = cycle.stages
        centre: list[int] = []
        if stage.name == "census":
            items = list(self.catalog.ids)
        else:
            popularity = pooling.popularity(past, self.catalog).astype(float)
            censuses = [release for release in past if release.kind == "census"]
            centred = stage.name == "pairs" and any(map(plan.worth_centring, censuses[-1:]))
            chosen = np.sort(np.argsort(-popularity, kind="stable")[: self._size(cycle, centred)])
            items = [self.catalog.ids[position] for position in chosen]
            if centred and popularity.any():
                relative = popularity[chosen] / popularity.max()
                centre = np.rint(CENTRE_SCALE * relative).astype(int).tolist()
        sizes = [len(items)]
        if stage.name != "pairs":
            secrets.SystemRandom().shuffle(items)
            slices = plan.slice_count if stage.name == "census" else plan.shortlist_slices
            count = slices(len(items), self.people, self._sigma)
            sizes = [len(range(k, len(items), count)) for k in range(count)]
        kind: Kind = "pairs" if stage.name == "pairs" else "census"
        terms = stage.fraction * cycle.fraction, items, sizes, now + stage.seconds, self.network
        return Notice(number, kind, now, *terms, replace(cycle, stages=rest), centre)

    @property
    def _sigma(self) -> float:
        return OPENED_NOISE * self.budget.sigma()

    def _size(self, cycle: Cycle, centred: bool) -> int:
        """Sized for the whole year's budget, since the model pools every round."""
        sigma = self._sigma / math.sqrt(cycle.stages[-1].fraction)
        size = plan.working_set_size(self.people, sigma, cycle.working_set)
        size = min(round(size * (plan.CENTRED_REACH if centred else 1)), cycle.working_set)
        pairs = cycle.stages[0].name == "pairs"
        return size if pairs else plan.shortlist_size(len(self.catalog), size)
