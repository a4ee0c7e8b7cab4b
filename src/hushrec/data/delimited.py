"""Text with a separator between its cells: CSV, TSV and the MovieLens files."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from hushrec.data.files import write_pieces
from hushrec.data.names import header_row
from hushrec.data.table import Scan
from hushrec.errors import InputError

MAX_LINE_BYTES = 2_000_000
MAX_COLUMNS = 2_000
HEADER_WITHIN = 50
SEPARATORS = "\t;,|"
_QUOTED = re.compile(r'"[^"]*"')
_END = "\x04"
_TOO_LONG = f"the row is over {MAX_LINE_BYTES:,} bytes; shorten it, or check that this is a table"

# With its defaults DuckDB guesses at quotes, comments and types, and misreads some files.
_READ_CSV = f"""read_csv($path, columns = $columns, delim = $separator, skip = $skip,
    auto_detect = false, header = false, quote = $quote, escape = $quote, comment = '',
    new_line = '\\n', null_padding = $padded, parallel = $parallel,
    max_line_size = {MAX_LINE_BYTES}, buffer_size = {4 * MAX_LINE_BYTES})"""


def scan_text(
    name: str,
    text: Iterator[bytes],
    copy: Path,
    expected: Collection[str],
    separator: str | None,
    skip: int | None,
) -> Scan:
    """Find the header among the first lines of `text`; its commonest separator is the file's."""
    head, lines = _first_lines(name, text, HEADER_WITHIN if skip is None else skip + 1)
    if skip is None:
        skip = header_row([_cells(line, separator) for line in lines], expected)
    if skip >= len(lines):
        raise InputError(f"{name}: no line is left for a header; lower --skip")
    start = sum(len(line.encode()) + 1 for line in lines[:skip])
    separator = separator or _separator(lines[skip])
    return scan_rows(name, chain([head[start:]], text), copy, separator, first_line=skip + 1)


def scan_rows(
    name: str,
    text: Iterable[bytes],
    copy: Path,
    separator: str,
    *,
    first_line: int = 1,
    header: Sequence[str] | None = None,
    quote: str = '"',
) -> Scan:
    """Scan `text`, which starts with its header unless one is given."""
    write_pieces(copy, text)
    records = _Records(copy, separator, quote, first_line)
    skip = int(header is None)
    header = next(iter(records), (0, []))[1] if header is None else header
    if not 0 < len(header) <= MAX_COLUMNS:
        raise InputError(
            f"{name}, line {first_line}: a header needs 1 to {MAX_COLUMNS:,} column names and "
            "closed quotes; check --skip and --separator"
        )
    cells = [f"c{at}" for at in range(len(header))]
    with copy.open("a", encoding="utf-8", newline="\n") as file:
        # At a quote that never closes, DuckDB's serial reader stops without a word.
        print("\n" + separator.join(_END for _ in cells), file=file)
    parameters = {
        "path": str(copy),
        "columns": dict.fromkeys(cells, "VARCHAR"),
        "separator": separator,
        "skip": skip,
        "quote": quote,
        "parallel": True,
        "padded": True,
    }
    return Scan(
        list(header),
        cells,
        _READ_CSV,
        parameters,
        place=lambda row: records.place(row + skip, len(cells)),
        fault=lambda: records.fault(len(cells)),
        short_row=lambda: records.short_row(len(cells)),
        last_row=_END,
    )


def _first_lines(name: str, text: Iterator[bytes], count: int) -> tuple[bytes, list[str]]:
    """As much of `text` as holds its first `count` lines, and those lines."""
    pieces = []
    wanted = count
    while wanted > 0 and (piece := next(text, None)) is not None:
        pieces.append(piece)
        wanted -= piece.count(b"\n") or bool(piece)
    head = b"".join(pieces)
    lines = [line[1] for line in islice(re.finditer(rb"(?!\Z)(.*)\n?", head), count)]
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_BYTES:
            raise InputError(f"{name}, line {number}: {_TOO_LONG}")
    return head, [line.decode() for line in lines]


def _separator(line: str) -> str:
    unquoted = _QUOTED.sub("", line)
    return max(SEPARATORS, key=unquoted.count) if set(SEPARATORS) & set(unquoted) else ","


def _cells(line: str, separator: str | None) -> list[str]:
    separator = separator or _separator(line)
    return _QUOTED.sub(lambda cell: cell[0].replace(separator, " "), line[:20_000]).split(separator)


@dataclass
class _Records:
    """The copy read again, slowly, to say on which line of the user's file a row starts."""

    copy: Path
    separator: str
    quote: str
    first_line: int
    unreadable: int | None = None

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_BYTES))
        with self.copy.open(encoding="utf-8", newline="\n") as file:
            reader = csv.reader(
                (re.sub('" +(?=[,;\t|\n])', '"', line) for line in file),  # as DuckDB does
                delimiter=self.separator,
                quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
                skipinitialspace=self.separator != " ",
                strict=True,
            )
            line = self.first_line
            try:
                for cells in reader:
                    yield line, cells
                    line = self.first_line + reader.line_num
            except csv.Error:
                self.unreadable = line

    def place(self, row: int, width: int) -> str:
        # DuckDB passes over an empty line, unless it could be a row of one empty cell.
        lines = (line for line, cells in self if cells or width == 1)
        return f"line {next(islice(lines, row, None), self.unreadable)}"

    def short_row(self, width: int) -> str | None:
        line = next((line for line, cells in self if 0 < len(cells) < width), None)
        problem = (
            "fewer cells than the header, so one could be kept in another's column; put quotes"
            " around a cell that holds a line break, or end the row with its empty cells"
        )
        return None if line is None else f"line {line}: {problem}"

    def fault(self, width: int) -> str | None:
        for line, cells in self:
            if any(cells[width:]):
                return (
                    f"line {line}: {len(cells)} cells under a header of {width}; "
                    f"put quotes around a cell that holds {self.separator!r}, or give --separator"
                )
            if len("".join(cells).encode()) + len(cells) > MAX_LINE_BYTES:
                return f"line {line}: {_TOO_LONG}"
        if self.unreadable is None:
            return None
        return (
            f"line {self.unreadable}: a quoted cell does not end properly, or the row is over "
            f'{MAX_LINE_BYTES:,} bytes; close the quote, and write a quote inside it as ""'
        )
