"""Our own files: written whole or not at all, and with users' text kept as text."""

import csv
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from hushrec.errors import InputError

_RISKY = re.compile(r"[=+\-@＝＋－＠\t\r\n]")
_HARMLESS = re.compile(r"\w[\w .:/-]*|-\d[\d.]*|")
_NUMBER = re.compile(r"[+-]?\d[\d.,]*([eE][+-]?\d+)?")
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)(\s*[=+\-@＝＋－＠]|[\t\r\n])")


def read_bytes(path: str | os.PathLike[str], wanted: str, limit: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            pieces = [file.read()] if 0 < size <= limit else []
            while size <= limit and (piece := file.read(1 << 20)):  # a pipe states no size
                pieces.append(piece)
                size += len(piece)
        if size > limit:
            raise InputError(f"{path}: this is over {limit:,} bytes; name {wanted}")
        return b"".join(pieces)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); name {wanted}") from None


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a file, readable by its owner alone, that takes `path`'s place if all goes well."""
    target = Path(path).resolve()
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: this is not a regular file; name a file to write")
        with tempfile.TemporaryDirectory(prefix=".hushrec-", dir=target.parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}); choose a folder that exists, is yours"
            " and has room"
        ) from None


def save_bytes(path: str | os.PathLike[str], data: bytes, *, public: bool = False) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data)
        if public:
            draft.chmod(0o644)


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
