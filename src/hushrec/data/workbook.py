"""Spreadsheets: one sheet, written out as CSV so that it is read like any other table."""

import csv
import io
import zipfile
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from hushrec.data.delimited import HEADER_WITHIN, scan_rows
from hushrec.data.files import MAX_FILE_BYTES
from hushrec.data.names import count_expected, header_row
from hushrec.data.table import Scan
from hushrec.errors import InputError

MAX_CELLS = 100_000_000  # from A1 to the last row and column in use. Calamine's own limit is alike.


def scan_workbook(
    name: str,
    data: bytes,
    copy: Path,
    expected: Collection[str],
    sheet: str | None,
    skip: int | None,
) -> Scan:
    rows = _rows(_choose(name, _sheets(name, data, sheet), expected))
    skip = header_row(rows[:HEADER_WITHIN], expected) if skip is None else skip
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows[skip:])
    scan = scan_rows(name, [text.getvalue().encode()], copy, ",", first_line=skip + 1)
    return replace(scan, place=lambda row: f"row {skip + row + 2}")


def _sheets(name: str, data: bytes, wanted: str | None) -> dict[str, CalamineSheet]:
    _check_unpacked_size(name, data)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = [title for title in book.sheet_names if wanted in (None, title)]
        sheets = {title: book.get_sheet_by_name(title, load_merged_cells=False) for title in titles}
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise _too_many_cells(name) from None
        raise InputError(f"{name}: not a readable workbook; save it again, unlocked") from None
    if not (filled := {title: sheet for title, sheet in sheets.items() if sheet.height}):
        raise InputError(f"{name}: no such sheet has rows; give --sheet one of {book.sheet_names}")
    ends = (sheet.end or (0, 0) for sheet in filled.values())
    if any((row + 1) * (column + 1) > MAX_CELLS for row, column in ends):
        raise _too_many_cells(name)
    return filled


def _check_unpacked_size(name: str, data: bytes) -> None:
    parts = []
    with suppress(zipfile.BadZipFile, ValueError, NotImplementedError):  # .xls is no archive
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
    if sum(part.file_size for part in parts) > MAX_FILE_BYTES:
        raise InputError(f"{name}: unpacks to over 2 GiB; save the table as CSV")


def _too_many_cells(name: str) -> InputError:
    return InputError(
        f"{name}: a sheet spans over {MAX_CELLS:,} cells; delete stray cells far from the table,"
        " or save it as CSV"
    )


def _choose(
    name: str, sheets: Mapping[str, CalamineSheet], expected: Collection[str]
) -> CalamineSheet:
    """The only sheet, or the only one with a header of the expected kind."""
    tables = [
        title
        for title, sheet in sheets.items()
        if any(count_expected(row, expected) >= 2 for row in _rows(sheet, HEADER_WITHIN))
    ] or list(sheets)
    if len(tables) > 1:
        raise InputError(f"{name}: several sheets hold tables; give --sheet one of {tables}")
    return sheets[tables[0]]


def _rows(sheet: CalamineSheet, count: int | None = None) -> list[list[str]]:
    rows = sheet.to_python(skip_empty_area=False, nrows=count)
    return [[_text(cell) for cell in row] for row in rows]


def _text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).replace("\r", "")
