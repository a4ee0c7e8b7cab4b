"""Each treatment at work on one column, a batch of rows at a time.

What becomes of a cell depends on that cell and the schema alone. Nothing is learned from the other
rows, which is what lets ε hold.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hushrec.crypto.streams import Stream
from hushrec.data.csv_output import csv_cell
from hushrec.data.labels import Floats
from hushrec.data.names import plain
from hushrec.data.table import LIST_MARK, Table, tidy
from hushrec.errors import InputError
from hushrec.privacy.local import chance_of_truth, discrete_laplace, randomised_response
from hushrec.privacy.noise import LARGEST_SCALE
from hushrec.tables.key import Key
from hushrec.tables.meaning import id_reader, is_missing, number_of
from hushrec.tables.schema import Hash, Noise, Randomise

Texts = NDArray[Any]
Rows = NDArray[np.intp]


@dataclass
class Column:
    table: Table
    place: int
    counts: Counter[str] = field(default_factory=Counter)
    """What happened to its cells, for the owner's eyes."""

    @property
    def name(self) -> str:
        return self.table.header[self.place]

    def each(self, rows: Rows, texts: Texts, read: Callable[[str], Any], kind: Any) -> Texts:
        """`read` for each distinct text. Its ValueError names the row, and never the cell."""
        codes, distinct = pd.factorize(texts)
        found = []
        try:
            for text in distinct.tolist():
                found.append(read(text))
        except ValueError as error:
            row = int(rows[np.argmax(codes == len(found))])
            raise self.table.error(row, f"the cell in {self.name!r} {error}") from None
        return np.array(found, kind)[codes]

    def ids(self, rows: Rows, texts: Texts) -> Texts:
        whole = "".join(texts.tolist())
        if whole.isascii() and whole.encode().isalnum() and "email" not in plain(self.name):
            return texts
        return self.each(rows, texts, id_reader(self.name), object)


class Treater(Protocol):
    expressions: Sequence[str]  # what it needs from the reader
    description: str

    def __call__(self, rows: Rows, *values: Texts) -> Texts:
        """The cells as they are written."""


class Keeper:
    description = "as it is"

    def __init__(self, column: Column) -> None:
        self.expressions: Sequence[str] = [f"c{column.place}"]
        self._column = column

    def __call__(self, rows: Rows, *values: Texts) -> Texts:
        whole = "".join(values[0].tolist())
        if whole.isascii() and whole.encode().translate(None, b"._").isalnum():
            return values[0]
        return self._column.each(rows, values[0], self._cell, object)

    @staticmethod
    def _cell(text: str) -> str:
        return csv_cell(tidy(text).removeprefix(LIST_MARK).replace(LIST_MARK, "|"))


class Hasher:
    description = "HMAC-SHA-256"

    def __init__(self, column: Column, treatment: Hash, key: Key) -> None:
        self.expressions: Sequence[str] = [f"c{column.place}"]
        self._column = column
        self._key, self._scope = key, treatment.scope or plain(column.name) or column.name

    def __call__(self, rows: Rows, *values: Texts) -> Texts:
        codes, ids = pd.factorize(self._column.ids(rows, values[0]))
        return np.array(self._key.pseudonyms(self._scope, ids.tolist()), object)[codes]


class Noiser:
    """A value goes to the nearest point of a declared grid, and moves by whole steps."""

    def __init__(
        self, column: Column, treatment: Noise, epsilon: float, decimal: str | None
    ) -> None:
        low, step, self._steps = treatment.grid()
        self._scale = self._steps / Fraction(epsilon)
        if self._scale > LARGEST_SCALE:
            raise InputError(f"the noise for {column.name!r} is too wide; give it a larger `step`")
        self._column, self._treatment, self._decimal = column, treatment, decimal
        self._step, self._stream = float(step), Stream()
        points = (low + step * at for at in range(self._steps + 1))
        self._written = np.array([f"{point.normalize():f}" for point in points], object)
        self.description = (
            f"Laplace noise of scale {float(self._scale) * self._step:,.4g},"
            f" within {self._written[0]} to {self._written[-1]}"
        )
        # DuckDB reads the plain numbers, so that only the odd ones cross into Python as text.
        cell = f"c{column.place}"
        text = cell if decimal != "," else f"replace(replace({cell}, '.', '?'), ',', '.')"
        number = f"try_cast({text} AS DOUBLE)"
        self.expressions: Sequence[str] = [
            f"coalesce({number}, 'NaN')",
            f"CASE WHEN isfinite({number}) THEN NULL ELSE {cell} END",
        ]

    def __call__(self, rows: Rows, *values: Texts) -> Texts:
        numbers, low, high = self._numbers(rows, *values), self._treatment.low, self._treatment.high
        empty = np.isnan(numbers)
        self._column.counts["empty"] += int(empty.sum())
        self._column.counts["out of bounds"] += int(((numbers < low) | (numbers > high)).sum())
        fill = self._treatment.empty
        numbers[empty] = (low + high) / 2 if fill is None else fill
        # Whatever rounding did, this clip makes the sensitivity exactly `steps`.
        points = np.rint((numbers.clip(low, high) - low) / self._step).clip(0, self._steps)
        noisy = points.astype(np.int64) + discrete_laplace(self._scale, len(rows), self._stream)
        return np.asarray(self._written[noisy.clip(0, self._steps)])

    def _numbers(self, rows: Rows, numbers: Floats, texts: Texts) -> Floats:
        numbers, odd = numbers.copy(), ~np.isfinite(numbers)
        numbers[odd] = self._column.each(rows[odd], texts[odd], self._number, float)
        return numbers

    def _number(self, text: str) -> float:
        number = number_of(tidy(text), self._decimal)
        if np.isnan(number) and not is_missing(tidy(text)):
            if self._decimal is None and "," in text:
                raise ValueError('has a comma; put decimal = "," or decimal = "." in the schema')
            raise ValueError(
                "is not a number; correct it, empty it, or check the schema's `decimal`"
            )
        return number


class Randomiser:
    def __init__(self, column: Column, treatment: Randomise, epsilon: float) -> None:
        self.expressions: Sequence[str] = [f"c{column.place}"]
        self._column, self._spelling, self._epsilon = column, treatment.spelling, epsilon
        texts = treatment.texts()
        self._choices = {"": -1} | {self._spelling(text): at for at, text in enumerate(texts)}
        self._written, self._stream = np.array([csv_cell(t) for t in texts], object), Stream()
        truth = chance_of_truth(len(texts), epsilon)
        self.description = f"one of {len(texts):,} values, the true one {truth:.1%} of the time"

    def __call__(self, rows: Rows, *values: Texts) -> Texts:
        answers = self._column.each(rows, values[0], self._choice, np.int64)
        self._column.counts["empty"] += int((answers < 0).sum())
        given = randomised_response(answers, len(self._written), self._epsilon, self._stream)
        return np.asarray(self._written[given])

    def _choice(self, text: str) -> int:
        if (choice := self._choices.get(self._spelling(tidy(text)))) is None:
            raise ValueError("is none of the schema's `values`; add it there, or correct it")
        return choice
