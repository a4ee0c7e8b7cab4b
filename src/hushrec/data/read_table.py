"""The one reader: a file or frame of any supported kind, opened as a `Table`."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from hushrec.data.delimited import scan_rows, scan_text
from hushrec.data.files import PIECE_BYTES, as_utf8, read_pieces, write_pieces
from hushrec.data.structured import scan_frame, scan_json, scan_parquet
from hushrec.data.table import Scan, Table
from hushrec.errors import InputError

MAX_ROWS = 500_000_000  # as many as 2 GiB of text can hold. Parquet packs them into kilobytes.
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_JSON = (".jsonl", ".ndjson", ".json")
_GENRES = """Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir
    Horror Musical Mystery Romance Sci-Fi Thriller War Western"""

# No downloads, no spilling of private rows to disk, and no looking into Python's variables.
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "python_enable_replacements": False,
}


@dataclass(frozen=True)
class Format:
    """What a caller knows about a file. Whatever is None is found from the file itself."""

    encoding: str | None = None
    separator: str | None = None
    skip: int | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and not re.fullmatch(r'[^"\r\n]|::', self.separator):
            raise InputError(f"--separator must be one character or 'tab', not {self.separator!r}")
        if self.skip is not None and self.skip < 0:
            raise InputError("--skip is the number of lines above the header: give 0 or more")


@contextmanager
def read_table(
    source: Any, form: Format, expected: Collection[str] = (), *, streamed: bool = False
) -> Iterator[Table]:
    """Open a path or a frame. The header is the row that holds `expected` plain names.

    DuckDB reads a copy in a private folder, which is removed on the way out. So it sees only
    UTF-8, and never a file name that it could take for a pattern or an address. A file that
    will be `streamed`, and not loaded, may have any size.
    """
    is_path = isinstance(source, str | os.PathLike)
    if not is_path and not (hasattr(source, "shape") and hasattr(source, "columns")):
        raise InputError(f"cannot read a {type(source).__name__}; give a path or a data frame")
    name = os.fspath(source) if is_path else "the frame"
    with TemporaryDirectory(prefix="hushrec-") as folder, duckdb.connect(config=_SETTINGS) as db:
        db.execute("SET enable_progress_bar = false")
        if streamed:
            db.execute("SET threads = 2; SET enable_external_file_cache = false")
        copy = Path(folder, "table")
        try:
            if is_path:
                pieces = read_pieces(name, limited=not streamed)
                scan = _scan_file(name, pieces, form, expected, copy, db)
            else:
                scan = scan_frame(source, copy, db)
            if not streamed and scan.rows > MAX_ROWS:
                raise InputError(f"{name}: has over {MAX_ROWS:,} rows; export a shorter period")
            with closing(Table(name, db, scan)) as table:
                yield table
        except (duckdb.OutOfMemoryException, MemoryError):
            raise InputError(
                f"{name}: does not fit in memory; export fewer columns or a shorter period"
            ) from None
        except duckdb.Error as error:
            # DuckDB's own message may quote a person's row.
            raise InputError(
                f"{name}: cannot be read as a table ({type(error).__name__}); "
                "export it again, and check that its suffix matches its format"
            ) from None


def _scan_file(
    name: str,
    pieces: Iterator[bytes],
    form: Format,
    expected: Collection[str],
    copy: Path,
    db: duckdb.DuckDBPyConnection,
) -> Scan:
    base = Path(name).name.lower().removesuffix(".gz")
    if base.endswith((".parquet", ".pq")):
        write_pieces(copy, pieces)
        return scan_parquet(copy, db)
    if base.endswith(_WORKBOOKS):
        from hushrec.data.workbook import scan_workbook

        data = b"".join(read_pieces(name))
        return scan_workbook(name, data, copy, expected, form.sheet, form.skip)
    text, head = as_utf8(name, pieces, form.encoding), b""
    while not head.strip():
        if len(head) > PIECE_BYTES:
            raise InputError(f"{name}: begins with over 4 MiB of blank space; export it again")
        head += next(text)
    text = chain([head], text)
    if base.endswith(_JSON):
        write_pieces(copy, text)
        return scan_json(name, head, copy, db)
    if scan := _scan_movielens(name, base, head, text, copy, form):
        return scan
    return scan_text(name, text, copy, expected, form.separator, form.skip)


def _scan_movielens(
    name: str, base: str, head: bytes, text: Iterator[bytes], copy: Path, form: Format
) -> Scan | None:
    """These files have no header and no quoting."""
    ratings = ["user", "item", "rating", "timestamp"]
    if form.separator == "::" or (base.endswith(".dat") and re.match(rb"\s*\d+::", head)):
        is_ratings = re.match(rb"\s*[^:\n]+::[^:\n]+::[-\d.]+(::|\n|$)", head)
        header = ratings if is_ratings else ["item", "title", "genres"]
        text = (piece.replace(b"::", b"\x1e") for piece in text)
        return scan_rows(name, text, copy, "\x1e", header=header, quote="")
    if re.fullmatch(r"u\.data|u\w\.(base|test)", base) and re.match(rb"\d+\t", head):
        return scan_rows(name, text, copy, "\t", header=ratings, quote="")
    if base == "u.item":
        header = ["item", "title", "date added", "video date", "link", "unknown genre"]
        header += [f"genre:{genre}" for genre in _GENRES.split()]
        return scan_rows(name, text, copy, "|", header=header, quote="")
    return None
