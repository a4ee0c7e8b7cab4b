"""What protection costs: the same models on a table as it is, hashed, and hashed and noised."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from hushrec.data.labels import Floats, Mask
from hushrec.data.read_table import Format
from hushrec.errors import InputError
from hushrec.tables.examples import Examples, Target, open_sheet
from hushrec.tables.key import Key
from hushrec.tables.meaning import Names, listed
from hushrec.tables.protecting import protect
from hushrec.tables.results import Report, Result
from hushrec.tables.schema import Drop, Hash, Keep, Schema, SchemaSource, Treatment
from hushrec.tables.training import Lesson, Options, fifth_of

_ROW = "hushrec row"


def compare(
    source: Any,
    targets: Names,
    schema: SchemaSource,
    *,
    positive: str | None = None,
    seed: int = 0,
    form: Format | None = None,
) -> Report:
    """All three use the columns that `schema` does not drop, and hold out the same people.

    Each is made by `protect`, under a key that is thrown away, and scored against the true targets.
    """
    schema, names = Schema.of(schema), listed(targets)
    if not names or seed < 0:
        raise InputError("name the column to predict with --target, and give --seed 0 or more")
    with open_sheet(source, form, list(schema.columns), schema.decimal) as sheet:
        names = [sheet.name(name, "--target") for name in names]
        person = sheet.person(schema.person, "`person`")
        full = {sheet.name(n, "the schema"): t for n, t in schema.columns.items()}
        frame = pd.DataFrame({n: sheet.labels(n).tolist() for n in [*full, person] if n})
        truth = {name: sheet.outcomes(Target(name, positive)) for name in names}
        held = fifth_of(sheet.people(person), truth[names[0]], seed) == 0
    if any(isinstance(full.get(name, Drop()), Drop | Hash) for name in names):
        raise InputError("the schema drops or hashes a target; keep it, or randomise it")
    frame[_ROW] = np.arange(len(frame))
    results: list[Result] = []
    for table, treated in _stages(schema, full, person).items():
        with TemporaryDirectory(prefix="hushrec-") as folder:
            protect(frame, path := Path(folder, "table.csv"), treated, key=Key.new())
            written = pd.read_csv(path, dtype=str, keep_default_na=False)
        rows = written[_ROW].to_numpy(int)
        options = Options(positive=positive, seed=seed, drop=_ROW)
        options["person"] = person if person in written else ""
        lesson = Lesson.read(written.iloc[np.argsort(rows)], names, options)
        results += _results(lesson, table, np.sort(rows), held, truth)
    return Report.of(results, int(held.sum()))


def _stages(schema: Schema, full: dict[str, Treatment], person: str | None) -> dict[str, Schema]:
    def only(*kinds: type) -> Schema:
        columns = {n: t if isinstance(t, (Drop, *kinds)) else Keep() for n, t in full.items()}
        return Schema(columns=columns | {_ROW: Keep()})

    noised = msgspec.structs.replace(schema, person=person or "", columns=full | {_ROW: Keep()})
    stages = {"raw": only(), "hashed": only(Hash)}
    return stages | {"hashed and noised": noised} if schema.shares() else stages


def _results(
    lesson: Lesson, table: str, rows: Any, held: Mask, truth: dict[str, Floats]
) -> list[Result]:
    if not held[rows].any():
        raise InputError("there are too few rows to hold a fifth out; give more")
    given = lesson.examples
    true = Examples(given.columns, {name: truth[name][rows] for name in truth}, given.person)
    return lesson.results(table, given.take(~held[rows]), true.take(held[rows]))
