"""The model that a crowd would get, without the cost of sharing every history.

A few people go through the real protocol, which brings the real noise. The vectors of the others
are added to the opened totals in the clear, unrounded. This is for measuring quality, and protects
nobody.

Every person is added. A sample that is scaled up will not do: the fit knows only of the noise, and
may take the sample's luck for taste.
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
from hushrec.protocols.shares.tally import OPENED_NOISE
from hushrec.protocols.shares.upload import reported
from hushrec.protocols.shares.weighting import TAKEN_OUT

SHARED = 256  # people who go through the real protocol
_GUARANTEE = Guarantee("Not private: most of its histories were added up in the clear.")


class Foreseen(NamedTuple):
    model: Model
    seconds: float  # that the real protocol would take, scaled up from those who went through it


def widths(people: int, items: int, budget: Budget) -> tuple[int, int]:
    """About how many items one person reports on: in the censuses, and in the pairs round."""
    sigma, longest = OPENED_NOISE * budget.sigma(), plan.LARGEST_SLICE
    paired = plan.CENTRED_REACH * plan.working_set_size(people, sigma)
    counted = items // plan.slice_count(items, people, sigma)
    counted += (items > longest) * longest // plan.shortlist_slices(longest, people, sigma)
    return counted, min(round(paired), items, plan.LARGEST_WORKING_SET)


def foresee(histories: Histories, catalog: Catalog, budget: Budget) -> Foreseen:
    people = len(histories.users)
    few = min(SHARED, people)
    now, driver, releases = int(time.time()), Driver.in_memory(budget), list[Release]()
    planner, seconds = cycle.Planner(catalog, people, budget), 0.0
    todo: Cycle | None = cycle.start(planner.stages(), 1, now, None)
    while todo and todo.stages:
        notice = planner.notice(todo, len(releases) + 1, now, releases)
        interest = over(histories, notice.items)
        first = Histories(histories.users[:few], notice.items, interest[:few])
        release, fixed, each = _timed_round(driver, notice, first)
        releases.append(_with_the_others(release, notice, interest[few:]))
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


def _with_the_others(release: Release, notice: Notice, interest: csr_array) -> Release:
    tickets = fresh_seeds(interest.shape[0])
    slices, sizes = notice.slices_of(tickets), np.array(notice.sizes)
    people, places = reported(notice, tickets, interest)
    columns = places + (sizes.cumsum() - sizes)[slices[people]]
    entries = _scales(people, places, notice.centre)
    vectors = csr_array((entries, (people, columns)), interest.shape)
    if notice.kind == "pairs":
        totals = (vectors.T @ vectors).toarray()[~np.tri(notice.width, k=-1, dtype=bool)]
    else:
        totals = vectors.sum(axis=0)
    counts = release.people + np.bincount(slices, minlength=len(sizes))
    return replace(
        release, people=counts.tolist(), totals=release.totals + totals.astype(np.float32)
    )


def _scales(
    people: NDArray[np.intp], places: NDArray[np.intp], centre: list[int]
) -> NDArray[np.float64]:
    """One over the length of each entry's history, once centred. A release undoes the centring."""
    squares = np.bincount(people).astype(float)
    if centre:
        along = np.bincount(people, np.divide(centre, np.linalg.norm(centre))[places])
        squares -= TAKEN_OUT * (2 - TAKEN_OUT) * along**2
    return np.asarray(squares[people] ** -0.5)
