"""From a table to a file for a partner: treat each cell, cap each person's rows, and shuffle."""

import os
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hushrec.crypto.streams import Stream
from hushrec.data.csv_output import csv_cell
from hushrec.data.files import no_room
from hushrec.data.names import place_of, plain
from hushrec.data.output import replacing
from hushrec.data.read_table import Format, read_table
from hushrec.data.table import Table
from hushrec.errors import InputError
from hushrec.tables.key import Key
from hushrec.tables.meaning import LAST_ROW_NOT_DATA, TOTALS, person_column
from hushrec.tables.piles import Lines, first_of_each, in_key_order
from hushrec.tables.protection import Protection, Treated, named, statement
from hushrec.tables.schema import Drop, Hash, Noise, Randomise, Schema, SchemaSource
from hushrec.tables.treatments import (
    Column,
    Hasher,
    Keeper,
    Noiser,
    Randomiser,
    Rows,
    Texts,
    Treater,
)


def protect(
    source: Any,
    output: str | os.PathLike[str],
    schema: SchemaSource,
    *,
    key: Key | str | os.PathLike[str] | None = None,
    form: Format | None = None,
) -> Protection:
    """Write a path's or a frame's table as CSV, treated as `schema` says, whole or not at all."""
    _check_output(Path(output), source, schema, key)
    schema = Schema.of(schema)
    key = key if key is None or isinstance(key, Key) else Key.read(key)
    if key is None and any(isinstance(t, Hash) for t in schema.columns.values()):
        raise InputError(
            "hashing needs a secret key; make one with `hushrec table key FILE`, and give --key"
        )
    expected = {plain(name) for name in schema.columns}
    with read_table(source, form or Format(), expected, streamed=True) as table:
        job = _Job(table, schema, key)
        with replacing(output) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(job.text())
    return job.report()


def _check_output(output: Path, *inputs: object) -> None:
    if output.suffix.lower() in (".gz", ".parquet", ".pq", ".xlsx", ".json", ".jsonl", ".ndjson"):
        raise InputError(f"{output}: a protected table is written as CSV; end its name in .csv")
    paths = [Path(path).expanduser() for path in inputs if isinstance(path, str | os.PathLike)]
    if output.exists() and any(path.exists() and output.samefile(path) for path in paths):
        raise InputError(f"{output}: this is also an input, and would be lost; name another file")


class _Job:
    def __init__(self, table: Table, schema: Schema, key: Key | None) -> None:
        self._table, self._schema, self._key = table, schema, key
        places = {n: place_of(table.name, table.header, n, "the schema") for n in schema.columns}
        if len(set(places.values())) < len(places):
            raise InputError("the schema names one column twice, in two spellings; remove one")
        self._columns = {
            name: Column(table, places[name])
            for name in sorted(places, key=places.__getitem__)
            if not isinstance(schema.columns[name], Drop)
        }
        self._person = person_column(table.name, table.header, schema.person, "`person`")
        self._check_person()
        rows = schema.max_rows or 1
        # The last factor keeps the parts from adding up to more than ε by rounding.
        self._epsilons = {
            name: share * schema.epsilon / rows * (1 - 1e-12)
            for name, share in schema.shares().items()
        }
        self._treaters = {name: self._treater(name) for name in self._columns}
        self._counts = Counter[str]()

    def _check_person(self) -> None:
        schema = self._schema
        if self._person in [self._columns[name].place for name in schema.shares()]:
            raise InputError(
                "ε cannot cover the person's own column; hash it, keep it or drop it, or name"
                " another with `person`"
            )
        if self._person is None and schema.max_rows is not None:
            raise InputError('`max_rows` needs to know whose rows they are; add person = "COLUMN"')
        if self._person is not None and schema.max_rows is None and schema.shares():
            raise InputError(
                f"{self._table.header[self._person]!r} names people, so ε needs a limit on each"
                ' one\'s rows; add max_rows = N to the schema, or person = "" for ε by the row'
            )

    def _treater(self, name: str) -> Treater:
        column, treatment = self._columns[name], self._schema.columns[name]
        if isinstance(treatment, Noise):
            return Noiser(column, treatment, self._epsilons[name], self._schema.decimal)
        if isinstance(treatment, Randomise):
            return Randomiser(column, treatment, self._epsilons[name])
        if isinstance(treatment, Hash):
            assert self._key is not None
            return Hasher(column, treatment, self._key)
        return Keeper(column)

    def text(self) -> Iterator[str]:
        yield ",".join(csv_cell(column.name) for column in self._columns.values()) + "\n"
        lines: Iterable[Lines] = self._lines()
        if self._schema.max_rows is not None:
            lines = first_of_each(in_key_order(lines), self._schema.max_rows)
        # Order would tell who came when, and would line this file up with any other export.
        stream = Stream()
        lots = ((stream.words(len(batch)).view(np.uint64), batch) for _, batch in lines)
        try:
            for _, batch in in_key_order(lots):
                self._counts["rows written"] += len(batch)
                yield "\n".join(batch.tolist()) + "\n"
        except OSError as error:
            raise no_room(error) from None
        if not self._counts["rows written"]:
            raise InputError(f"{self._table.name}: no rows to write; check the file and `person`")

    def _lines(self) -> Iterator[Lines]:
        """Treated rows. If they are to be capped, one person's rows have one key."""
        expressions = [e for treater in self._treaters.values() for e in treater.expressions]
        person = None if self._schema.max_rows is None else self._person
        expressions += [] if person is None else [f"c{person}"]
        salt = secrets.token_urlsafe(12)
        total = None  # it would be one more row that everyone bears on
        # Not with lower(), whose results DuckDB 2.0 keeps until the query ends.
        names_total = f"regexp_full_match(c0, '(?i){'|'.join(TOTALS)}')"
        # After a line break without quotes, the rest of a dropped cell would land in a kept one.
        keeps = any(isinstance(treater, Keeper) for treater in self._treaters.values())
        for rows, values in self._table.stream([*expressions, names_total], whole_rows=keeps):
            is_total = values.pop()
            if len(rows):
                total = int(rows[-1]) if is_total[-1] else None
            self._counts["rows read"] += len(rows)
            keys = np.zeros(len(rows), np.uint64)
            if person is not None:
                ids = Column(self._table, person).ids(rows, values.pop())
                known = ids != ""  # a row of nobody's cannot be counted towards anyone's limit
                self._counts["rows left out for having no person"] += int((~known).sum())
                keys = pd.util.hash_array(ids[known], hash_key=salt, categorize=False)
                if not known.all():
                    rows, values = rows[known], [value[known] for value in values]
            yield keys, self._treated(rows, values)
        if total is not None:
            raise self._table.error(total, LAST_ROW_NOT_DATA)

    def _treated(self, rows: Rows, values: list[Texts]) -> Texts:
        unused = iter(values)
        cells = [
            treater(rows, *(next(unused) for _ in treater.expressions)).tolist()
            for treater in self._treaters.values()
        ]
        if len(cells) == 1:  # an empty line would not be a row
            cells = [[cell or '""' for cell in cells[0]]]
        lines = list(map(",".join, zip(*cells, strict=True)))
        return np.array(lines, object)

    def report(self) -> Protection:
        schema, places = self._schema, {column.place for column in self._columns.values()}
        columns = [
            Treated(
                column.name,
                type(schema.columns[name]).__name__.lower(),
                self._treaters[name].description,
                self._epsilons.get(name),
            )
            for name, column in self._columns.items()
        ]
        hashed = named(columns, "hash")
        return Protection(
            rows=self._counts["rows written"],
            columns=columns,
            epsilon=schema.epsilon if self._epsilons else None,
            per="row" if schema.max_rows is None else "person",
            max_rows=schema.max_rows,
            key_fingerprint=self._key.fingerprint if self._key and hashed else None,
            covered=[column.name for column in columns if column.epsilon is not None],
            pseudonymised=hashed,
            kept=named(columns, "keep"),
            statement=statement(columns, schema.epsilon, schema.max_rows, self._person in places),
            for_owner=self._for_owner(),
            dropped=[name for at, name in enumerate(self._table.header) if at not in places],
        )

    def _for_owner(self) -> dict[str, int]:
        counts = self._counts.copy()
        passed = counts.pop("rows written") + counts["rows left out for having no person"]
        counts["rows left out for being over a person's limit"] = counts["rows read"] - passed
        for column in self._columns.values():
            counts.update({f"{what} in {column.name}": n for what, n in column.counts.items()})
        return dict(+counts)
