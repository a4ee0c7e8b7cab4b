"""The compiled loops behind a list. They check no bounds: callers pass valid positions."""

import heapq

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.compiled import compiled

Floats = NDArray[np.float32]
Positions = NDArray[np.intp]
Rows = tuple[NDArray[np.uint32], NDArray[np.uint32], Floats]  # a CSR matrix's three arrays

MOST_CAUSES = 3
PEOPLE, TEXT, POPULAR = range(3)


def rows_of(matrix: csr_array) -> Rows:
    """Unsigned indices spare the compiled loops a test for negative ones."""
    starts, columns = (
        np.asarray(a, np.int32).view(np.uint32) for a in (matrix.indptr, matrix.indices)
    )
    return starts, columns, matrix.data


@compiled
def score(
    people: Rows, text: Rows, lean: Floats, popularity: Floats, history: Positions, interest: Floats
) -> Floats:
    """The formula of `Weights`."""
    leaning = np.float32(0)
    for k in range(len(history)):
        leaning += interest[k] * lean[history[k]]
    scores = np.empty_like(popularity)
    for item in range(len(scores)):
        scores[item] = leaning * popularity[item]
    add_rows(scores, people, history, interest)
    add_rows(scores, text, history, interest)
    return scores


@compiled
def add_rows(total: Floats, matrix: Rows, rows: Positions, weights: Floats) -> None:
    starts, columns, values = matrix
    for k in range(len(rows)):
        weight = weights[k]
        for entry in range(starts[rows[k]], starts[rows[k] + 1]):
            total[columns[entry]] += weight * values[entry]


@compiled
def best(scores: Floats, ties: Floats, allowed: NDArray[np.bool_], count: int) -> Positions:
    """The `count` best allowed items: by score, then by `ties`, then by id."""
    heap = [(scores[0], ties[0], 0) for _ in range(0)]
    floor = np.float32(-np.inf)
    for item in range(len(scores)):
        if scores[item] >= floor and allowed[item]:
            if len(heap) < count:
                heapq.heappush(heap, (scores[item], ties[item], -item))
            else:
                heapq.heappushpop(heap, (scores[item], ties[item], -item))
                floor = heap[0][0]
    chosen = np.empty(len(heap), np.intp)
    for place in range(len(heap) - 1, -1, -1):
        chosen[place] = -heapq.heappop(heap)[2]
    return chosen


@compiled
def explain(
    people: Rows,
    text: Rows,
    history: Positions,
    interest: Floats,
    chosen: Positions,
    scores: Floats,
) -> Positions:
    """For each chosen item: what gave the most of its score, then its causes, padded with −1.

    The matrices come transposed.
    """
    places = np.zeros(len(people[0]), np.uint32)  # 0 for an item that is not in the history
    strengths = np.zeros(len(history) + 1, np.float32)
    for k in range(len(history)):
        places[history[k]], strengths[k + 1] = k + 1, interest[k]
    reasons = np.empty((len(chosen), 1 + MOST_CAUSES), np.intp)
    for row, item in enumerate(chosen):
        pull = np.zeros_like(strengths)
        from_people = _add_pull(pull, people, item, places, strengths)
        from_text = _add_pull(pull, text, item, places, strengths)
        personal = max(from_people, from_text) > max(scores[row] - from_people - from_text, 0)
        reasons[row, 0] = POPULAR if not personal else PEOPLE if from_people >= from_text else TEXT
        note_causes(reasons[row], pull if personal else pull[:1], history)
    return reasons


@compiled
def note_causes(reason: Positions, pull: Floats, history: Positions) -> None:
    """Fill in the history items that pull hardest. `pull` starts with a 0, for no item."""
    for cause in range(1, 1 + MOST_CAUSES):
        strongest = pull.argmax()
        reason[cause] = history[strongest - 1] if strongest else -1
        pull[strongest] = 0


@compiled
def _add_pull(
    pull: Floats, matrix: Rows, item: int, places: NDArray[np.uint32], strengths: Floats
) -> float:
    """Add what each history item gives to `item`, and return the total."""
    starts, columns, values = matrix
    total = np.float64(0)  # a plain 0.0 would become a float32 where this is interpreted
    for entry in range(starts[item], starts[item + 1]):
        place = places[columns[entry]]
        if place:
            pull[place] += strengths[place] * values[entry]
            total += strengths[place] * values[entry]
    return total
