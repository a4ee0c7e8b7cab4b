"""Sources whose cells have types: JSON Lines, Parquet and frames."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from duckdb import DuckDBPyConnection, DuckDBPyRelation, InvalidInputException

from hushrec.data.delimited import MAX_COLUMNS
from hushrec.data.table import LIST_MARK, Scan
from hushrec.errors import InputError


def scan_json(name: str, head: bytes, copy: Path, database: DuckDBPyConnection) -> Scan:
    """One object on each line, or one array of objects. Every key is a column.

    `copy` holds the text already, and `head` is its start.
    """
    is_array = re.match(rb"\s*\[", head) is not None
    objects = f"read_json_objects($path, format = '{'array' if is_array else 'newline_delimited'}')"
    # A line that is not an object gives a null key.
    keys = "CASE json_type(json) WHEN 'OBJECT' THEN json_keys(json) ELSE [NULL] END"
    query = f"SELECT DISTINCT unnest({keys}) FROM {objects} ORDER BY 1 LIMIT {MAX_COLUMNS + 1}"
    try:
        header = [key for (key,) in database.execute(query, {"path": str(copy)}).fetchall()]
    except InvalidInputException:
        header = [None]
    if None in header or len(header) > MAX_COLUMNS:
        raise InputError(
            f"{name}{'' if is_array else _bad_json_line(copy)}: expected JSON objects of up to "
            f"16 MB and {MAX_COLUMNS:,} keys; write one complete object on each line"
        )
    pointers = ["/" + key.replace("~", "~0").replace("/", "~1") for key in header]
    return Scan(
        header,
        [_json_text(f"found[{at + 1}]") for at in range(len(header))],
        f"(SELECT json_extract(json, $pointers) AS found FROM {objects})",
        {"path": str(copy), "pointers": pointers},
        lambda row: f"object {row + 1}" if is_array else _json_place(copy, row),
    )


def _json_text(value: str) -> str:
    elements = _marked(f"({value} ->> '$[*]')")
    return f"CASE WHEN starts_with({value}, '[') THEN {elements} ELSE {value} ->> '$' END"


def _json_lines(copy: Path) -> Iterator[tuple[int, bytes]]:
    with copy.open("rb") as file:
        yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())


def _json_place(copy: Path, row: int) -> str:
    return f"line {next(islice(_json_lines(copy), row, None))[0]}"


def _bad_json_line(copy: Path) -> str:
    for number, line in _json_lines(copy):
        try:
            msgspec.json.decode(line, type=dict[str, msgspec.Raw])
        except (msgspec.DecodeError, RecursionError):
            return f", line {number}"
    return ""


def scan_frame(frame: Any, copy: Path, database: DuckDBPyConnection) -> Scan:
    """A pandas or polars frame. A pandas index that has a name is a column too."""
    if hasattr(frame, "write_parquet"):
        frame.write_parquet(copy)  # DuckDB would need pyarrow to read polars in place
        return scan_parquet(copy, database)
    if named := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(named)
    numbered = frame.set_axis([f"c{at}" for at in range(frame.shape[1])], axis="columns")
    return _scan_relation(database.from_df(numbered), [str(name) for name in frame.columns])


def scan_parquet(copy: Path, database: DuckDBPyConnection) -> Scan:
    relation = database.read_parquet(str(copy))
    ((rows,),) = relation.aggregate("count(*)").fetchall()  # from the file's footer
    return replace(_scan_relation(relation, relation.columns), rows=rows)


def _scan_relation(relation: DuckDBPyRelation, header: list[str]) -> Scan:
    relation.create_view("source")
    cells = [_typed_text(f"#{at + 1}", kind.id) for at, kind in enumerate(relation.types)]
    return Scan(header, cells, "source", {})


def _typed_text(column: str, kind: str) -> str:
    if kind in ("list", "array"):
        return _marked(f"{column}::VARCHAR[]")
    if kind in ("float", "double"):
        return f"nullif(nullif({column}::VARCHAR, 'nan'), '-nan')"
    return f"{column}::VARCHAR"


def _marked(elements: str) -> str:
    return f"'{LIST_MARK}' || nullif(array_to_string({elements}, '{LIST_MARK}'), '')"
