"""Any source as numbered columns of text, held in DuckDB.

Nothing that a user wrote becomes SQL: columns go by number, and values are bound.
"""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from hushrec.data.labels import Codes, Labels, Mask
from hushrec.errors import InputError

LIST_MARK = "\x1f"
"""Stands before each element of a cell that was a real list in its source."""
_CELLS_AT_ONCE = 500_000
_MEMORY_LIMITS = (64, 256, 1024, 4096, 16384)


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
    short_row: Callable[[], str | None] = lambda: None
    """Likewise for a row that ends early, where that is refused."""
    last_row: str | None = None
    """What fills a row that was added after the data, to prove that DuckDB read to the end."""
    rows: int = 0  # where the source states their number


class Table:
    """The rows under a header. `load` the columns of interest, then ask what they hold."""

    def __init__(self, name: str, database: duckdb.DuckDBPyConnection, scan: Scan) -> None:
        self.name = name
        self.header = [name.strip() for name in scan.header]
        self._database = database
        self._scan = scan
        self._reader = ThreadPoolExecutor(1)  # starts no thread unless the table is streamed

    def close(self) -> None:
        """Wait for any reading ahead, which must end before the database does."""
        self._reader.shutdown()

    def load(self, columns: Iterable[int]) -> Mask:
        """Read `columns`, and tell which rows are data: not empty, and not the header again."""
        columns = sorted(set(columns))
        # DuckDB's parallel reader, which is twice as fast, refuses a line break inside quotes.
        serial = {"parallel": False} if "parallel" in self._scan.parameters else None
        if not (self._read(columns, {}) or (serial and self._read(columns, serial))):
            raise self._malformed()
        names = [self._scan.header[at] for at in columns]
        return self.compute(_is_data(columns, lambda _: "?"), names)

    def stream(
        self, expressions: Sequence[str], *, whole_rows: bool = False
    ) -> Iterator[tuple[NDArray[np.intp], list[NDArray[Any]]]]:
        """The places of some data rows, and each expression's values in them, until the end.

        Nothing is loaded, so memory does not grow with the rows. A malformed source may be
        refused only after its last rows.
        """
        scan, columns = self._scan, range(len(self.header))
        is_data = _is_data(columns, lambda at: f"$header[{at + 1}]")
        selected = ", ".join([is_data, "c0 = $last", *expressions])
        query = f"SELECT {selected} FROM (SELECT {self._cells(columns)} FROM {scan.origin})"
        parameters = scan.parameters | {"header": scan.header, "last": scan.last_row or ""}
        if "parallel" in parameters:
            parameters |= {"parallel": False, "padded": not whole_rows}
        start, ended = 0, scan.last_row is None
        fetch = partial(next, self._batches(query, parameters, len(expressions) + 2), [])
        coming = self._reader.submit(fetch)
        try:
            while batch := coming.result():
                coming = self._reader.submit(fetch)
                data, last, *values = batch
                if scan.last_row is not None:
                    data, ended = data & ~last, bool(last[-1])
                kept = values if data.all() else [column[data] for column in values]
                yield start + np.flatnonzero(data), kept
                start += len(data)
        except (duckdb.OutOfMemoryException, duckdb.IOException):
            raise
        except duckdb.Error:
            ended = False
        if not ended:
            raise self._malformed(whole_rows=whole_rows)

    def _batches(
        self, query: str, parameters: dict[str, Any], width: int
    ) -> Iterator[list[NDArray[Any]]]:
        """DuckDB keeps what it has read until it meets its memory limit, so that starts low.

        Long rows or large row groups need more, and the query then goes on under a higher one.
        """
        done, vectors = 0, max(1, _CELLS_AT_ONCE // 2048 // width)  # DuckDB's unit of rows
        for megabytes in _MEMORY_LIMITS:
            try:
                self._database.execute(f"SET memory_limit = '{megabytes}MB'")
                offset = f" OFFSET {done}" if done else ""
                result = self._database.execute(query + offset, parameters)
                while len(frame := result.fetch_df_chunk(vectors)):
                    done += len(frame)
                    yield [np.asarray(column) for _, column in frame.items()]
                return
            except duckdb.Error as error:
                # In the middle of a result, it comes wrapped in an error of another class.
                if megabytes == _MEMORY_LIMITS[-1] or "Out of Memory Error" not in str(error):
                    raise

    def _malformed(self, *, whole_rows: bool = False) -> InputError:
        fault = self._scan.fault() or (self._scan.short_row() if whole_rows else None)
        fault = fault or "some row is malformed; export the file again"
        return InputError(f"{self.name}, {fault}")

    def _cells(self, columns: Sequence[int]) -> str:
        return ", ".join(f"coalesce({self._scan.cells[at]}, '') AS c{at}" for at in columns)

    def _read(self, columns: Sequence[int], changes: dict[str, Any]) -> bool:
        scan, run = self._scan, self._database.execute
        try:
            query = (
                f"CREATE OR REPLACE TABLE cells AS SELECT {self._cells(columns)} FROM {scan.origin}"
            )
            run(query, scan.parameters | changes)
        except (duckdb.OutOfMemoryException, duckdb.IOException):
            raise
        except duckdb.Error:
            return False
        if scan.last_row is None:
            return True
        last = f"rowid = (SELECT count(*) - 1 FROM cells) AND c{columns[0]} = ?"
        return run(f"DELETE FROM cells WHERE {last}", [scan.last_row]).fetchall() == [(1,)]

    def compute(self, expression: str, parameters: Sequence[Any] = ()) -> NDArray[Any]:
        """The value in each row of an SQL expression over the loaded columns, c0, c1 and so on."""
        result = self._database.execute(f"SELECT {expression} AS x FROM cells", parameters)
        return np.asarray(result.fetchnumpy()["x"])

    def encode(self, expression: str) -> Labels:
        """The same for text, without the spaces around it, and with accents composed."""
        codes = self._codes(expression)
        texts = self._database.execute("SELECT text FROM texts ORDER BY code").fetchnumpy()["text"]
        return Labels(list(texts), codes).renamed(tidy)

    def labels(self, column: int) -> Labels:
        return self.encode(f"c{column}")

    def groups(self, column: int) -> Codes:
        """A number for each distinct cell, or -1 for an empty one, without the texts."""
        return self._codes(f"trim(c{column})") - np.int32(1)

    def _codes(self, expression: str) -> Codes:
        """Number the distinct texts in sorted order. The empty one is always 0."""
        self._database.execute(
            f"""CREATE OR REPLACE TABLE texts AS
            SELECT text, (row_number() OVER (ORDER BY text) - 1)::INTEGER AS code
            FROM (SELECT DISTINCT {expression} AS text FROM cells UNION SELECT '')"""
        )
        found = self._database.execute(
            f"SELECT cells.rowid::INTEGER AS row, code FROM cells JOIN texts ON {expression} = text"
        ).fetchnumpy()
        codes = np.empty(len(found["row"]), np.int32)
        codes[found["row"]] = found["code"]
        return codes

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


def _is_data(columns: Sequence[int], name: Callable[[int], str]) -> str:
    # The comparison spares most rows the cost of a trim.
    empty = " AND ".join(f"c{at} < '!' AND trim(c{at}) = ''" for at in columns)
    again = " AND ".join(f"c{at} = {name(at)}" for at in columns)
    return f"CASE WHEN ({empty}) OR ({again}) THEN false ELSE true END"


def tidy(text: str) -> str:
    if text.isascii():
        return text.strip(" \t\n")
    return unicodedata.normalize("NFC", text).strip(" \t\n\xa0\u2009\u200b\u202f\u3000\ufeff")
