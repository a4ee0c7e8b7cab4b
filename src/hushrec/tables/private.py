"""A differentially private model: logistic regression on binned columns.

The rows reach it only through `Curator.totals`, which adds noise. Bins, categories, the number of
rows and the share of yes are all learned from those noisy totals, and no setting from anything.
"""

import hashlib
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from hushrec.crypto.streams import Stream
from hushrec.data.labels import Codes, Floats, Labels
from hushrec.privacy.noise import discrete_gaussian
from hushrec.tables.examples import Values

# A cell's slot follows from the cell alone: numbers by thirds of an octave, and text by a hash.
_OCTAVES, _PARTS = 40, 3
_SIDE = _OCTAVES * _PARTS
_NUMBERS = 2 * _SIDE + 1
SLOTS = _NUMBERS + 1 + 1024

UNIT = 2**12  # what all of one person's rows can add to a column's totals
_COUNTING = 0.15  # of the budget
_STEPS = 30
_RATE, _MOMENTUM, _RIDGE = 2.0, 0.7, 150


@dataclass(frozen=True)
class Additive:
    """A row's log odds are the sum of its slots' weights. Both arrays are columns × slots."""

    weights: Floats
    people: Floats  # how many the weight was learned from, by the noisy counts

    def check(self, width: int) -> None:
        for array in self.weights, self.people:
            if (
                array.dtype != float
                or array.shape != (width, SLOTS)
                or not (abs(array) < 1e15).all()
            ):
                raise ValueError("the weights are malformed")

    def predict(self, columns: list[Values]) -> dict[str, Floats]:
        return {"private": expit(self.weights.ravel()[_slots(columns)].sum(axis=1))}


class Curator:
    """Holds the rows, and answers sums over them within a budget of ρ (zero-concentrated)."""

    def __init__(self, person: Codes, rho: float) -> None:
        # The weights of a person's rows add up to exactly `UNIT`, however many there are.
        own = pd.Series(person).groupby(person)
        self._weight = ((UNIT + own.cumcount()) // own.transform("size")).to_numpy(float)
        self._left, self._stream, self._rounding = rho, Stream(), np.random.default_rng()

    def totals(
        self, bins: NDArray[np.intp], size: int, values: Floats, rho: float
    ) -> tuple[Floats, float]:
        """The noisy sum in each bin, and the noise's SD. A row is in one bin of each column.

        Each value becomes an integer no larger than its row's weight. One person then moves each
        column's sums by at most `UNIT` in all, and the whole answer by at most UNIT·√columns.
        """
        columns = bins.shape[1]
        scale = math.ceil(UNIT * math.sqrt(columns / (2 * rho)) * (1 + 1e-9))
        self._left -= columns * UNIT**2 / (2 * scale**2)
        if self._left < 0:
            raise RuntimeError("the training asked for more than its budget")
        # Rounding to the nearest would lose every small value of a person with many rows.
        whole = np.floor(np.nan_to_num(values) * self._weight + self._rounding.random(len(values)))
        whole = whole.clip(-self._weight, self._weight)
        sums = np.bincount(bins.ravel(), np.repeat(whole, columns), size)  # exact below 2**53
        noisy = sums.astype(np.int64) + discrete_gaussian(scale, size, self._stream)
        return noisy / UNIT, scale / UNIT


def fit(
    columns: list[Values], outcomes: Floats, person: Codes, rho: float, base: Additive | None
) -> Additive:
    """Spend `rho`. With a `base`, move its weights as far as the new people's number warrants."""
    slots, curator = _slots(columns), Curator(person, rho)
    shape = len(columns), SLOTS
    base = base or Additive(np.zeros(shape), np.zeros(shape))
    counts, spread = curator.totals(slots, math.prod(shape), np.ones(len(slots)), rho * _COUNTING)
    bin_of, people = _bins(counts.reshape(shape), spread)
    offset = base.weights.ravel()[slots].sum(axis=1)
    change = _descend(curator, bin_of[slots], people, offset, outcomes, rho * (1 - _COUNTING))
    new = people[bin_of].reshape(shape)
    change = change[bin_of].reshape(shape) * new / (new + base.people)
    return Additive(base.weights + change, base.people + new)


def _slots(columns: list[Values]) -> NDArray[np.intp]:
    assert all(isinstance(column, Labels) for column in columns)
    found = [column.apply(_slot, np.intp) for column in columns if isinstance(column, Labels)]
    return np.asarray(np.stack(found, axis=1) + np.arange(len(found)) * SLOTS)


def _slot(text: str) -> int:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        hashed = int.from_bytes(hashlib.sha256(text.encode()).digest()[:4])
        return _NUMBERS + (1 + hashed % (SLOTS - _NUMBERS - 1) if text else 0)
    if number == 0:
        return _SIDE
    size = math.floor((math.log2(abs(number)) + 12) * _PARTS)
    return _SIDE + int(math.copysign(1 + min(max(size, 0), _SIDE - 1), number))


def _bins(counts: Floats, spread: float) -> tuple[NDArray[np.intp], Floats]:
    """Each slot's bin, and each bin's size. A bin is large enough to stand out from the noise."""
    real = counts * (counts > 4 * spread)
    # Numbers spread over neighbouring slots, which can stand out together.
    numbers = (counts - real)[:, :_NUMBERS]
    nearby = uniform_filter1d(numbers, 7, mode="constant")
    real[:, :_NUMBERS] += nearby * (nearby > 3 * spread / math.sqrt(7))
    everyone = max(float(np.quantile(real.sum(axis=1), 0.75)), 10 * spread, 1)
    smallest = max(everyone / 40, 6 * spread)
    bin_of, sizes = np.empty(counts.shape, np.intp), list[float]()
    for column, found in zip(bin_of, real, strict=True):
        runs = _runs(found[:_NUMBERS], smallest)
        named = found[_NUMBERS:] > 0
        own = np.append(runs, runs[-1] + 1 + np.cumsum(named) * named)  # the first is "any other"
        column[:] = len(sizes) + own
        size = np.bincount(own, found).astype(float)
        # Those who were too rare to be counted are in the bins at the ends, or in "any other".
        size[list({0, runs[-1], runs[-1] + 1})] += max(everyone - size.sum(), 0) / 2
        sizes += (size + spread).tolist()
    return bin_of.ravel(), np.array(sizes)


def _runs(counts: Floats, smallest: float) -> NDArray[np.intp]:
    """Neighbouring slots joined until each run holds `smallest`. A full slot stands alone."""
    runs, held, left = [0], counts[0], counts.sum() - counts[0]
    for count in counts[1:]:
        ends = held >= smallest and left >= smallest
        runs.append(runs[-1] + bool(ends))
        held, left = count + (0 if ends else held), left - count
    return np.array(runs)


def _descend(
    curator: Curator,
    bins: NDArray[np.intp],
    people: Floats,
    offset: Floats,
    outcomes: Floats,
    rho: float,
) -> Floats:
    """Gradient descent with momentum, each bin's step scaled by its size."""
    columns = bins.shape[1]
    everyone, rate = people.sum() / columns, _RATE
    weights, move, last_slope, average = np.zeros((4, len(people)))
    for step in range(_STEPS):
        errors = outcomes - expit(offset + weights[bins].sum(axis=1))
        slope, spread = curator.totals(bins, len(people), errors, rho / _STEPS)
        ridge = 2 + _RIDGE * spread**2 / _STEPS / people  # small bins are mostly noise
        slope -= ridge * weights
        if slope @ move < -0.8 * abs(last_slope @ move):
            # Columns that say the same thing all moved at once, and went too far together.
            weights, move, rate = weights - move / 2, move * 0, rate / 2
            slope = (slope + last_slope) / 2
        # All columns move the overall level, so each takes only its part of that step.
        level = slope.sum() / columns / everyone
        own = (slope - level * people) / (people + 4 * ridge)
        move = _MOMENTUM * move + rate * own + 3 * level / columns
        weights, last_slope = weights + move, slope
        average += weights * (step >= _STEPS // 2)
    return np.asarray(average / (_STEPS - _STEPS // 2))
