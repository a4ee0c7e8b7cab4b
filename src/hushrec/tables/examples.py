"""A table in memory, as the rows that a model learns from or is asked about."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from hushrec.data.cells import clean_id, parse_flag, parse_number
from hushrec.data.labels import Codes, Floats, Labels, Mask
from hushrec.data.names import place_of, plain
from hushrec.data.read_table import Format, read_table
from hushrec.data.table import Table
from hushrec.data.times import read_times
from hushrec.errors import InputError
from hushrec.tables.meaning import (
    LAST_ROW_NOT_DATA,
    TOTALS,
    decimal_marks,
    id_reader,
    is_missing,
    is_number,
    number_of,
    person_column,
)

Kind = Literal["number", "category", "either", "code"]
Values = Floats | Labels


class Input(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A private model has the last two kinds, which take nothing from the rows.

    In "either", each cell is a number or a category on its own merits. In "code", none is a number.
    """

    name: str
    kind: Kind


class Target(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    positive: str | None = None  # the value that means yes; None where the column says yes or no


@dataclass(frozen=True)
class Examples:
    columns: list[Values]  # one for each input; numbers are NaN where empty
    outcomes: dict[str, Floats]  # by target: 1, 0, or NaN where empty
    person: Codes

    def __len__(self) -> int:
        return len(self.person)

    def take(self, rows: NDArray[Any]) -> "Examples":
        columns = [c.take(rows) if isinstance(c, Labels) else c[rows] for c in self.columns]
        return Examples(columns, {n: o[rows] for n, o in self.outcomes.items()}, self.person[rows])


@contextmanager
def open_sheet(
    source: Any,
    form: Format | None,
    names: Sequence[str],
    decimal: str | None = None,
    *,
    every_row: bool = False,
) -> Iterator["Sheet"]:
    """The header is the row that holds `names`. With `every_row`, an empty one is data too."""
    if decimal not in (None, ".", ","):
        raise InputError("--decimal is the mark before a number's fraction: give . or ,")
    with read_table(source, form or Format(), {plain(name) for name in names}) as table:
        yield Sheet(table, decimal, every_row=every_row)


class Sheet:
    """A loaded table, whose columns go by name and hold its data rows alone."""

    def __init__(self, table: Table, decimal: str | None, *, every_row: bool) -> None:
        self.table, self._decimal = table, decimal
        self._data = table.load(range(len(table.header))) | every_row
        self._labels: dict[int, Labels] = {}
        self.size = int(self._data.sum())
        if not self.size:
            raise InputError(f"{table.name}: there are no rows under the header; export it again")
        last = int(np.flatnonzero(self._data)[-1])
        if table.cell(last, 0).strip("' ").lower() in TOTALS:
            raise table.error(last, LAST_ROW_NOT_DATA)

    def place(self, name: str, option: str = "it") -> int:
        return place_of(self.table.name, self.table.header, name, option)

    def name(self, name: str, option: str) -> str:
        """As the header spells it."""
        return self.table.header[self.place(name, option)]

    def person(self, chosen: str | None, option: str) -> str | None:
        place = person_column(self.table.name, self.table.header, chosen, option)
        return None if place is None else self.table.header[place]

    def has(self, name: str) -> bool:
        return any(held == name or plain(held) == plain(name) != "" for held in self.table.header)

    def labels(self, name: str) -> Labels:
        if (place := self.place(name)) not in self._labels:
            self._labels[place] = self.table.labels(place).take(self._data)
        return self._labels[place]

    def kind_of(self, name: str) -> Kind:
        """A column that is mostly numbers is one of numbers, so that a slip in it is refused."""
        sample = self._sample(name)
        return "number" if 2 * sum(map(is_number, sample)) > len(sample) - 1 else "category"

    def _sample(self, name: str) -> list[str]:
        labels = self.labels(name)
        rows = np.flatnonzero(~labels.apply(is_missing))
        return [labels[row] for row in rows[:: len(rows) // 1000 + 1]]

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks that the file's columns of numbers are seen to use."""
        names = [name for name in self.table.header if name and self.table.header.count(name) == 1]
        numbers = (name for name in names if self.kind_of(name) == "number")
        return decimal_marks(text for name in numbers for text in self._sample(name))

    def values(self, column: Input) -> Values:
        if column.kind == "number":
            return self.numbers(column.name)
        if column.kind == "category":
            return self.labels(column.name).renamed(spelling)
        if column.kind == "code":
            return self.labels(column.name).renamed(lambda text: text and f"#{spelling(text)}")
        return self._cells(column.name)

    def numbers(self, name: str) -> Floats:
        """Unless one is declared, the decimal mark is the one that fits the column, or the file."""
        labels = self.labels(name)
        filled = np.array([not is_missing(text) for text in labels.values])

        def read(mark: str) -> Floats:
            return np.array([parse_number(text, mark) for text in labels.values])

        mark = self._decimal or self._mark_of(name)
        numbers = read(mark or ".")
        problem = "is not a number; correct it, or give --category for a column of codes"
        self._refuse((filled & np.isnan(numbers))[labels.codes], name, problem)
        if mark is None:
            two_ways = filled & (numbers != read(","))
            self._refuse(
                two_ways[labels.codes], name, "can be read two ways; give --decimal . or ,"
            )
        return np.asarray(numbers[labels.codes])

    def _mark_of(self, name: str) -> str | None:
        values = self.labels(name).values
        marked = [text for text in values if "." in text or "," in text]
        marks = decimal_marks(marked[:: len(marked) // 1000 + 1]) or decimal_marks(marked)
        if marked and not marks:
            marks = self._marks
        if len(marks) == 1:
            return next(iter(marks))
        return None if "," in "".join(marked) else "."

    def _cells(self, name: str) -> Labels:
        """Numbers in one spelling, and categories in theirs. No cell bears on another."""
        labels = self.labels(name)
        if self._decimal is None:
            commas = labels.apply(lambda text: "," in text and is_number(text))
            self._refuse(commas, name, "has a comma; give --decimal , or --decimal .")

        def read(text: str) -> str:
            if is_missing(text):
                return ""
            number = number_of(text, self._decimal)
            return spelling(text) if math.isnan(number) else repr(number)

        return labels.renamed(read)

    def outcomes(self, target: Target) -> Floats:
        def read(text: str) -> float:
            if is_missing(text) and text != target.positive:
                return np.nan
            if target.positive is not None:
                return spelling(text) == spelling(target.positive)
            return -1 if (flag := parse_flag(text)) is None else flag

        found: Floats = self.labels(target.name).apply(read, float)
        problem = "is neither yes nor no; give --positive with the value that means yes"
        self._refuse(found < 0, target.name, problem)
        return found

    def in_time_order(self, name: str, dates: str | None) -> NDArray[np.intp]:
        """The rows that have a time, earliest first."""
        times = read_times(self.table, self.place(name), self._data, dates)[self._data]
        return np.argsort(times, kind="stable")[: np.isfinite(times).sum()]

    def people(self, name: str | None) -> Codes:
        """A number for each row's person, or -1 where the cell is empty."""
        if name is None:
            return np.arange(self.size, dtype=np.int32)
        try:
            ids = self.labels(name).renamed(id_reader(name))
        except ValueError as error:
            raise InputError(f"{self.table.name}: an id in {name!r} {error}") from None
        return np.where(ids.filled(), ids.codes, np.int32(-1))

    def examples(
        self, inputs: Sequence[Input], targets: Sequence[Target], person: str | None = None
    ) -> Examples:
        if lacking := [column.name for column in inputs if not self.has(column.name)]:
            raise InputError(
                f"{self.table.name}: the model needs a column {lacking[0]!r}; add it, even if empty"
            )
        outcomes = {target.name: self.outcomes(target) for target in targets}
        return Examples([self.values(column) for column in inputs], outcomes, self.people(person))

    def _refuse(self, rows: Mask, name: str, problem: str) -> None:
        among_all = np.zeros_like(self._data)
        among_all[self._data] = rows
        self.table.refuse(among_all, self.place(name), problem)


def spelling(text: str) -> str:
    return clean_id(text).casefold()
