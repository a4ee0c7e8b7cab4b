"""The model that a crowd would get, without the cost of sharing every history.

A few people go through the real protocol, which brings the real noise. The vectors of the others
are added to the opened totals in the clear. This is for measuring quality, and protects nobody.
"""

import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.crypto.streams import fresh_seeds
from hushrec.data.alignment import over
from hushrec.data.catalog import Catalog
from hushrec.data.histories import Histories
from hushrec.models.card import Card, Guarantee
from hushrec.models.model import Model
from hushrec.modes.shares.devices import uploads
from hushrec.modes.shares.evidence import fitted
from hushrec.privacy.budget import Budget
from hushrec.protocols.shares import cycle, plan
from hushrec.protocols.shares.driver import Driver
from hushrec.protocols.shares.notice import Cycle, Notice
from hushrec.protocols.shares.release import Release
from hushrec.protocols.shares.tally import OPENED_NOISE, release_of
from hushrec.protocols.shares.upload import encode

_SHARED = 256  # people
_ENTRIES_A_BATCH = 2**21
_GUARANTEE = Guarantee("Not private: most of its histories were added up in the clear.")


class Foreseen(NamedTuple):
    model: Model
    seconds: float  # that the real protocol would take, scaled up from those who went through it


def widths(people: int, items: int, budget: Budget) -> tuple[int, int]:
    """About how many items one person reports on: in the censuses, and in the pairs round."""
    paired = plan.CENTRED_REACH * plan.working_set_size(people, OPENED_NOISE * budget.sigma())
    counted = items // plan.slice_count(items) + (items > plan.LARGEST_SLICE) * plan.LARGEST_SLICE
    return counted, min(round(paired), items, plan.LARGEST_WORKING_SET)


def foresee(sample: Histories, people: int, catalog: Catalog, budget: Budget) -> Foreseen:
    """`sample` stands for `people`. Rounds are planned for them all, and its sums are scaled up."""
    now, driver, releases = int(time.time()), Driver.in_memory(budget), list[Release]()
    planner, seconds = cycle.Planner(catalog, people, budget), 0.0
    todo: Cycle | None = cycle.start(planner.stages(), 1, now, None)
    while todo and todo.stages:
        notice = planner.notice(todo, len(releases) + 1, now, releases)
        interest = over(sample, notice.items)
        few = min(_SHARED, len(sample.users) // 2)
        first = Histories(sample.users[:few], notice.items, interest[:few])
        shared, fixed, each = _timed_round(driver, notice, first)
        releases.append(_joined(shared, _in_the_clear(notice, budget, interest[few:]), people))
        seconds += fixed + each * people
        todo = notice.then
    start = time.perf_counter()
    model = fitted(Card("shares", "ease", _GUARANTEE), catalog, releases)
    return Foreseen(model, seconds + time.perf_counter() - start)


def _timed_round(driver: Driver, notice: Notice, few: Histories) -> tuple[Release, float, float]:
    """The release, the seconds to close the round, and those for each upload."""
    driver.open(notice)
    start = time.perf_counter()
    for batch in uploads(notice, few, fresh_seeds(len(few.users))):
        driver.submit(notice.number, batch)
    closing = time.perf_counter()
    release = driver.close(notice.number)[0].release
    return release, time.perf_counter() - closing, (closing - start) / len(few.users)


def _in_the_clear(notice: Notice, budget: Budget, interest: csr_array) -> Release:
    tickets, width, pairs = fresh_seeds(interest.shape[0]), notice.width, notice.kind == "pairs"
    sums = np.zeros((width if pairs else len(notice.sizes), width))
    size = max(_ENTRIES_A_BATCH // width, 2 * width if pairs else 1)
    for start in range(0, len(tickets), size):
        some = tickets[start : start + size]
        vectors = encode(notice, some, interest[start : start + size])[:, :width].astype(np.float32)
        sums += (vectors if pairs else _by_slice(notice, some)).T @ vectors
    places = np.arange(width)
    kept = places >= places[:, None] if pairs else places < np.array(notice.sizes)[:, None]
    totals = np.rint(sums[kept]).astype("<i8").tobytes()
    return release_of(notice, budget, tickets, [totals, *[bytes(len(totals))] * 2])


def _by_slice(notice: Notice, tickets: list[bytes]) -> NDArray[np.float32]:
    return np.eye(len(notice.sizes), dtype=np.float32)[notice.slices_of(tickets)]


def _joined(shared: Release, clear: Release, people: int) -> Release:
    """The noise is in `shared`, and so is not scaled."""
    scale = (people - sum(shared.people)) / sum(clear.people)
    counts = [round(a + scale * b) for a, b in zip(shared.people, clear.people, strict=True)]
    return replace(shared, people=counts, totals=shared.totals + np.float32(scale) * clear.totals)
