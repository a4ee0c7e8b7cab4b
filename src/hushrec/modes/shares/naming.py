"""A census for when even the item ids are private: it names only those that many people have.

Nothing here may depend on which ids, or how many, the histories hold. That is why this census has
its own rules for its budget and its slices.
"""

import math
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from hushrec.crypto.streams import Stream
from hushrec.data.histories import Histories
from hushrec.modes.shares.devices import run_round
from hushrec.privacy.threshold import naming_threshold
from hushrec.protocols.shares.driver import Driver
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.release import Release
from hushrec.protocols.shares.weighting import RADIUS

FRACTION = 0.3
LONGEST_HISTORY = 4096
_PEOPLE_A_SLICE = 10_000  # so the work grows with the number of items, not with people × items
_ROUNDING = 4 / RADIUS  # a device's entries are integers, as are each node's noise and its scale


def naming_census(
    driver: Driver, histories: Histories, time: int, fraction: float, delta: float
) -> Release:
    """Run round 1, and keep only the totals that pass the threshold which `delta` pays for."""
    histories = _trimmed(histories)
    used = np.unique(histories.interest.indices)
    count = math.ceil(len(histories.users) / _PEOPLE_A_SLICE)
    slices = Stream().below(count, len(used))
    items = [histories.items[column] for column in used[np.argsort(slices, kind="stable")]]
    sizes = np.bincount(slices, minlength=count).tolist()
    release = run_round(driver, Notice(1, "census", time, fraction, items, sizes), histories)
    threshold = naming_threshold(release.noise + _ROUNDING, delta, LONGEST_HISTORY) + _ROUNDING
    named = release.totals > threshold
    return replace(
        release,
        items=list(compress(items, named)),
        sizes=np.bincount(np.sort(slices)[named], minlength=count).tolist(),
        totals=release.totals[named],
    )


def _trimmed(histories: Histories) -> Histories:
    """Bound how many ids one person can bring to the census, as the threshold assumes."""
    interest = histories.interest.copy()
    interest.data *= _random_subset(interest.tocoo().row, len(histories.users))
    interest.eliminate_zeros()
    return Histories(histories.users, histories.items, interest)


def _random_subset(people: NDArray[np.integer], count: int) -> NDArray[np.bool_]:
    """Mark at most LONGEST_HISTORY of each person's entries, at random. `people` is sorted."""
    kept = np.ones(len(people), bool)
    starts = np.searchsorted(people, np.arange(count + 1))
    stream = Stream()
    for person in np.flatnonzero(np.diff(starts) > LONGEST_HISTORY):
        entries = kept[starts[person] : starts[person + 1]]
        entries[stream.words(len(entries)).argsort()[LONGEST_HISTORY:]] = False
    return kept
