"""The compiled loops by which the voters most like a history choose its list.

A voter is a row of a voters × items matrix: one member, or a class of them. No bounds are checked.
"""

import numpy as np
from numpy.typing import NDArray

from hushrec.compiled import compiled
from hushrec.models.scoring import (
    PEOPLE,
    POPULAR,
    Floats,
    Positions,
    Rows,
    add_rows,
    best,
    note_causes,
)

Backers = NDArray[np.uint64]  # for each item, a bit for each of the nearest voters that has it

NEAREST = 64  # one for each bit


@compiled
def nearest(
    columns: Rows, means: Floats, spreads: Floats, history: Positions, interest: Floats
) -> tuple[Positions, Floats]:
    """The voters that correlate best with a history, and how well, up to a common factor."""
    likeness = means * -interest.sum()
    add_rows(likeness, columns, history, interest)
    likeness /= spreads
    voters = best(likeness, means, likeness > 0, NEAREST)
    return voters, likeness[voters]


@compiled
def vote(
    rows: Rows, voters: Positions, weights: Floats, size: int, quorum: int
) -> tuple[Floats, Backers]:
    """Each item's weighted votes and who gave them, or nothing unless `quorum` voters have it."""
    starts, columns, values = rows
    votes, backers = np.zeros(size, np.float32), np.zeros(size, np.uint64)
    for place, voter in enumerate(voters):
        bit, weight = np.uint64(1) << np.uint64(place), weights[place]
        for entry in range(starts[voter], starts[voter + 1]):
            votes[columns[entry]] += weight * values[entry]
            backers[columns[entry]] |= bit
    for item in range(size):
        votes[item] *= _count(backers[item]) >= quorum
    return votes, backers


@compiled
def credit(
    reasons: Positions,
    chosen: Positions,
    backers: Backers,
    quorum: int,
    history: Positions,
    telling: Floats,
) -> None:
    """Give a voted item its causes: the history items that `quorum` of its backers also have."""
    pull = np.zeros(len(history) + 1, np.float32)
    for row, item in enumerate(chosen):
        if reasons[row, 0] == POPULAR and _count(backers[item]) >= quorum:
            for k in range(len(history)):
                shared = _count(backers[item] & backers[history[k]])
                pull[k + 1] = shared * telling[k] if shared >= quorum else 0
            reasons[row, 0] = PEOPLE
            note_causes(reasons[row], pull, history)


@compiled
def _count(bits: np.uint64) -> int:
    """The compiler turns this loop into one instruction."""
    count = 0
    while bits:
        bits &= bits - np.uint64(1)
        count += 1
    return count
