"""How a device turns its history into a vector no longer than RADIUS, and how that is undone.

Much of a history's length lies along popularity, which the census has measured already. So in a
pairs round the device takes most of that part out before it scales the vector, which leaves more of
its length for taste. The opened totals are then turned back.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hushrec.compiled import compiled
from hushrec.crypto.streams import Stream

RADIUS = 256  # R
CENTRE_SCALE = 1000  # the most popular item's entry in a notice's centre
TAKEN_OUT = 2 / 3  # γ. More would make the noise along popularity grow faster than taste gains.


def scaled_histories(
    people: NDArray[np.intp],
    places: NDArray[np.intp],
    centre: Sequence[int],
    out: NDArray[np.int64],
) -> None:
    """Fill each person's row of `out`, given their items' places. `people` is sorted."""
    direction = np.zeros(out.shape[1], np.float32)
    direction[: len(centre)] = np.divide(centre, np.linalg.norm(centre))
    starts = np.searchsorted(people, np.arange(len(out) + 1))
    draws = Stream().words(out.size // 8 + 1).view(np.uint8)[: out.size].reshape(out.shape)
    _scale(starts, places, direction, draws, out)


def uncentred(totals: NDArray[np.int64], centre: Sequence[int]) -> NDArray[np.float64]:
    """The triangle of A⁻¹GA⁻¹, where A = I − γppᵀ is what the devices applied.

    Every sum is over integers, so that all three nodes get the same bits to sign.
    """
    weights = np.array(centre, np.int64)
    pull = _times(totals, weights)
    length, grown = int(weights @ weights), TAKEN_OUT / (1 - TAKEN_OUT)
    along = sum(a * b for a, b in zip(pull.tolist(), centre, strict=True)) / length**2
    shift = pull * (grown / length) + weights * (grown**2 * along / 2)
    rows = np.split(totals.astype(np.float64), np.cumsum(np.arange(len(centre), 1, -1)))
    return np.concatenate(
        [row + (shift[k] * weights[k:] + weights[k] * shift[k:]) for k, row in enumerate(rows)]
    )


@compiled
def _scale(
    starts: NDArray[np.intp],
    places: NDArray[np.intp],
    direction: NDArray[np.float32],
    draws: NDArray[np.uint8],
    out: NDArray[np.int64],
) -> None:
    """Each entry is rounded up or down at random, so that small ones are right on average."""
    centred = np.empty(out.shape[1], np.float32)
    for person in range(len(out)):
        own, row, drawn = places[starts[person] : starts[person + 1]], out[person], draws[person]
        if not len(own):
            continue
        along = 0.0
        for place in own:
            along += direction[place]
        for place in range(len(centred)):
            centred[place] = np.float32(-TAKEN_OUT * along) * direction[place]
        for place in own:
            centred[place] += 1
        scale = RADIUS / np.sqrt(len(own) - TAKEN_OUT * (2 - TAKEN_OUT) * along**2)
        while True:
            squares = 0
            for place in range(len(centred)):
                chance = (np.float32(drawn[place]) + np.float32(0.5)) * np.float32(1 / 256)
                entry = np.int32(np.floor(centred[place] * np.float32(scale) + chance))
                row[place] = entry
                squares += int(entry) * int(entry)
            if squares <= RADIUS**2:
                break
            scale *= 0.999 * RADIUS / np.sqrt(squares)


@compiled
def _times(triangle: NDArray[np.int64], vector: NDArray[np.int64]) -> NDArray[np.int64]:
    product, place = np.zeros(len(vector), np.int64), 0
    for row in range(len(vector)):
        for column in range(row, len(vector)):
            product[row] += triangle[place] * vector[column]
            product[column] += triangle[place] * vector[row] * (column != row)
            place += 1
    return product
