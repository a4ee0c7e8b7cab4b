"""A network with two hidden layers and dropout, trained by Adam.

Each input is first spread over ramps between its quantiles (Gorishniy, Rubachev and Babenko 2022),
so that skewed counts and sharp thresholds are as easy for it as they are for a forest.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit

from hushrec.blas import threads_for
from hushrec.data.labels import Codes, Floats
from hushrec.tables.encoding import Matrix
from hushrec.tables.scores import log_loss

_HIDDEN = (64, 32)
_DROPOUT = 0.3
_RAMPS = 16
_BATCH = 128
_RATE = 2e-3
_STEPS_A_LOOK, _PATIENCE, _MOST_LOOKS = 100, 8, 300
_AT_ONCE = 8192


@dataclass(frozen=True)
class Network:
    source: Codes  # for each ramp, the input that it rises with
    start: Matrix
    length: Matrix
    weights: Matrix  # all the layers' in one vector, each layer's biases last

    @classmethod
    def fit(cls, rows: Matrix, outcomes: Floats, weights: Floats, seed: int) -> "Network":
        """A tenth of these rows is set aside, to say when to stop."""
        rng = np.random.default_rng(seed)
        source, start, length = _ramps(rows)
        drawn = [rng.normal(0, a**-0.5, (a + 1) * b) for a, b in _shapes(len(source))]
        network = cls(source, start, length, np.concatenate(drawn, dtype=np.float32))
        rate = np.average(outcomes, weights=weights).clip(1e-6, 1 - 1e-6)
        network.weights[-1] = np.log(rate / (1 - rate))
        aside, used = np.split(rng.permutation(len(rows)), [min(len(rows) // 10 + 1, 20_000)])
        chances = np.cumsum(weights[used])
        adam = _Adam(network.weights)
        averaged = cls(source, start, length, adam.average)
        best, best_loss, best_look = adam.average.copy(), np.inf, 0
        with threads_for(0):
            for look in range(_MOST_LOOKS):
                lots = rng.random((_STEPS_A_LOOK, _BATCH)) * chances[-1]
                for batch in used[np.searchsorted(chances, lots)][: max(1, len(used) // 20)]:
                    adam.step(network._gradient(rows[batch], outcomes[batch], rng))
                loss = log_loss(outcomes[aside], averaged.predict(rows[aside]), weights[aside])
                if loss < best_loss - 1e-4:
                    best, best_loss, best_look = adam.average.copy(), loss, look
                elif look - best_look >= _PATIENCE:
                    break
        return cls(source, start, length, best)

    def check(self, width: int) -> None:
        floats = self.start, self.length, self.weights
        if not (
            self.source.dtype == np.int32
            and all(array.dtype == np.float32 and (abs(array) < 1e31).all() for array in floats)
            and self.source.shape == self.start.shape == self.length.shape == (len(self.source),)
            and self.weights.shape == (sum((a + 1) * b for a, b in _shapes(len(self.source))),)
            and 0 <= self.source.min() <= self.source.max() < width
            and (self.length > 0).all()
            and (abs(self.weights) < 1e6).all()
        ):
            raise ValueError("the network is malformed")

    def predict(self, rows: Matrix) -> Floats:
        parts = (rows[at : at + _AT_ONCE] for at in range(0, len(rows), _AT_ONCE))
        return np.concatenate([expit(self._forward(p)[-1][:, 0]) for p in parts], dtype=float)

    def _layers(self, vector: Matrix) -> list[Matrix]:
        layers, at = [], 0
        for inputs, outputs in _shapes(len(self.source)):
            layers.append(vector[at : (at := at + (inputs + 1) * outputs)].reshape(-1, outputs))
        return layers

    def _forward(self, rows: Matrix, rng: np.random.Generator | None = None) -> list[Matrix]:
        """Every layer's output. With `rng`, units drop out."""
        ramps = (rows[:, self.source] - self.start).clip(0, self.length) / self.length
        outputs = [ramps - np.float32(0.5)]
        *hidden, last = self._layers(self.weights)
        for layer in hidden:
            units = np.maximum(outputs[-1] @ layer[:-1] + layer[-1], 0)
            if rng is not None:
                units *= (rng.random(units.shape, np.float32) > _DROPOUT) / np.float32(1 - _DROPOUT)
            outputs.append(units)
        return [*outputs, outputs[-1] @ last[:-1] + last[-1]]

    def _gradient(self, rows: Matrix, outcomes: Floats, rng: np.random.Generator) -> Matrix:
        """Of the mean log loss, by back-propagation."""
        *inputs, logit = self._forward(rows, rng)
        error = ((expit(logit) - outcomes[:, None]) / len(rows)).astype(np.float32)
        gradient = np.empty_like(self.weights)
        layers = list(zip(self._layers(self.weights), self._layers(gradient), inputs, strict=True))
        for layer, slope, given in reversed(layers):
            slope[:-1], slope[-1] = given.T @ error, error.sum(axis=0)
            if given is not inputs[0]:
                error = error @ layer[:-1].T * (given > 0) / np.float32(1 - _DROPOUT)
        return gradient


class _Adam:
    """Kingma and Ba (2015). The running average of the weights is steadier than the last ones."""

    def __init__(self, weights: Matrix) -> None:
        self.average, self._weights, self._steps = weights.copy(), weights, 0
        self._first, self._second = np.zeros_like(weights), np.zeros_like(weights)

    def step(self, gradient: Matrix) -> None:
        self._steps += 1
        gradient += 1e-4 * self._weights
        self._first += 0.1 * (gradient - self._first)
        self._second += 0.001 * (gradient**2 - self._second)
        rate = _RATE * (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        self._weights -= rate * self._first / (np.sqrt(self._second) + 1e-8)
        self.average += max(0.005, 4 / (self._steps + 3)) * (self._weights - self.average)


def _shapes(ramps: int) -> list[tuple[int, int]]:
    return list(pairwise((ramps, *_HIDDEN, 1)))


def _ramps(rows: Matrix) -> tuple[Codes, Matrix, Matrix]:
    knots = [_knots(column) for column in rows[:: len(rows) // 100_000 + 1].T]
    source = np.repeat(np.arange(len(knots), dtype=np.int32), [len(k) - 1 for k in knots])
    lengths = np.concatenate([np.diff(k) for k in knots]).clip(1e-30)
    return source, np.concatenate([k[:-1] for k in knots]), lengths


def _knots(column: Matrix) -> Matrix:
    """Quantiles of the values above the lowest, since a column is often mostly zeros."""
    lowest = column.min()
    above = column[column > lowest]
    if not len(above):
        return np.array([lowest, lowest], np.float32)
    levels = np.linspace(0, 1, min(_RAMPS, len(above) // 100 + 2))
    return np.unique(np.append(np.quantile(above, levels, method="nearest"), lowest))
