"""Writing CSV, with users' text kept as text in a spreadsheet."""

import csv
import os
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

from hushrec.data.output import replacing

_RISKY = re.compile(r"[=+\-@＝＋－＠\t\r\n]")
_HARMLESS = re.compile(r"\w[\w .:/-]*|-\d[\d.]*|")
_NUMBER = re.compile(r"[+-]?\d[\d.,]*([eE][+-]?\d+)?")
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)(\s*[=+\-@＝＋－＠]|[\t\r\n])")


def as_text(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. A plain number is safe."""
    return "'" + cell if _FORMULA.match(cell) else cell


def csv_cell(text: str) -> str:
    """One cell as it is written, for callers that build their lines by the column."""
    if _HARMLESS.fullmatch(text):
        return text
    return '"' + (text if _NUMBER.fullmatch(text) else as_text(text)).replace('"', '""') + '"'


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Some spreadsheets split cells at semicolons or tabs, which would let a formula begin in the
    # middle of one of ours, unless it is quoted.
    plain = csv.writer(file, lineterminator="\n")
    quoting = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    plain.writerow(header)
    for row in rows:
        if _RISKY.search("".join([cell for cell in row if isinstance(cell, str)])):
            quoting.writerow([as_text(cell) if isinstance(cell, str) else cell for cell in row])
        else:
            plain.writerow(row)


def save_csv(
    path: str | os.PathLike[str], header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, header, rows)
