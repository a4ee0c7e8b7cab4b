"""Any source as numbered columns of text, held in DuckDB.

Nothing that a user wrote becomes SQL: columns go by number, and values are bound.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from hushrec.data.labels import Codes, Labels, Mask
from hushrec.errors import InputError

LIST_MARK = "\x1f"
"""Stands before each element of a cell that was a real list in its source."""


@dataclass(frozen=True)
class Scan:
    """How DuckDB reads one source."""

    header: list[str]
    cells: list[str]
    """For each column, the SQL that gives its text."""
    origin: str
    """The SQL after FROM."""
    parameters: dict[str, Any]
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    """Where a row is, in the words of the person who has the source open."""
    fault: Callable[[], str | None] = lambda: None
    """Where the source is malformed, and the fix. Asked once DuckDB has refused it."""


class Table:
    """The rows under a header. `load` the columns of interest, then ask what they hold."""

    def __init__(self, name: str, database: duckdb.DuckDBPyConnection, scan: Scan) -> None:
        self.name = name
        self.header = [name.strip() for name in scan.header]
        self._database = database
        self._scan = scan
        self._enums = 0

    def load(self, columns: Iterable[int]) -> Mask:
        """Read `columns`, and tell which rows are data: not empty, and not the header again."""
        scan, columns = self._scan, sorted(set(columns))
        cells = ", ".join(f"coalesce({scan.cells[at]}, '') AS c{at}" for at in columns)
        try:
            self._database.execute(
                f"CREATE OR REPLACE TABLE cells AS SELECT {cells} FROM {scan.origin}",
                scan.parameters,
            )
        except duckdb.InvalidInputException:
            if fault := scan.fault():
                raise InputError(f"{self.name}, {fault}") from None
            raise
        empty = " AND ".join(f"c{at} <= ' ~' AND trim(c{at}) = ''" for at in columns)
        again = " AND ".join(f"c{at} = ?" for at in columns)
        names = [scan.header[at] for at in columns]
        return self.compute(f"CASE WHEN ({empty}) OR ({again}) THEN false ELSE true END", names)

    def compute(self, expression: str, parameters: Sequence[Any] = ()) -> NDArray[Any]:
        """The value in each row of an SQL expression over the loaded columns, c0, c1 and so on."""
        result = self._database.execute(f"SELECT {expression} AS x FROM cells", parameters)
        return np.asarray(result.fetchnumpy()["x"])

    def encode(self, expression: str) -> Labels:
        """The same for text, without the spaces around it."""
        self._enums += 1
        enum, run = f"labels{self._enums}", self._database.execute
        distinct = f"SELECT {expression} FROM cells UNION SELECT '' ORDER BY 1"
        run(f"CREATE TYPE {enum} AS ENUM ({distinct})")
        values = run(f"SELECT enum_range(NULL::{enum})").fetchall()[0][0]
        codes = self.compute(f"enum_code(({expression})::{enum})::INTEGER")
        return Labels(values, codes).renamed(lambda text: text.strip(_SPACES))

    def labels(self, column: int) -> Labels:
        return self.encode(f"c{column}")

    def groups(self, column: int) -> Codes:
        """A number for each distinct text, or -1 for none, where the texts are too many to keep."""
        hashes = self.compute(f"CASE WHEN c{column} = '' THEN 0 ELSE hash(trim(c{column})) END")
        distinct, codes = np.unique(hashes, return_inverse=True)
        return (codes - int(0 in distinct[:1])).astype(np.int32)

    def cell(self, row: int, column: int) -> str:
        """One cell, quoted for a message."""
        query = f"SELECT c{column} FROM cells LIMIT 1 OFFSET ?"
        return repr(self._database.execute(query, [row]).fetchall()[0][0][:60])

    def place(self, row: int) -> str:
        return self._scan.place(row)

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.name}, {self.place(row)}: {problem}")

    def refuse(self, rows: Mask, column: int, problem: str) -> None:
        """Raise for the first of `rows`, if there is one, quoting its cell in `column`."""
        if rows.any():
            row = int(rows.argmax())
            raise self.error(row, f"{self.cell(row, column)} in {self.header[column]!r} {problem}")


_SPACES = " \t\n\xa0\u2009\u200b\u202f\u3000\ufeff"
