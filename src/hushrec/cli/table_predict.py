"""Predicting a column: `hushrec table train`, `predict` and `compare`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Option

from hushrec import tables
from hushrec.cli.options import Json, ModelFile, Text, Texts, check_output, grouped
from hushrec.cli.table_options import (
    Codes,
    Decimal,
    Layout,
    Positive,
    SchemaFile,
    Seed,
    TableFile,
    Targets,
    column,
    written,
)
from hushrec.cli.terminal import note, print_json, say, table
from hushrec.tables import wording

if TYPE_CHECKING:
    from hushrec.tables.results import Report
    from hushrec.tables.training import Options


@dataclass
class Learning:
    positive: Positive = None
    drop: Annotated[Texts, Option(metavar="COLUMN", help="Do not learn from this one.")] = None
    category: Codes = None
    person: Annotated[Text, column("people")] = None
    epsilon: Annotated[float | None, Option(metavar="E", help="Train privately, at this ε.")] = None
    delta: Annotated[float | None, Option(metavar="D", help="At most 1e-6, the default.")] = None
    base: Annotated[Path | None, Option(metavar="MODEL", help="Update this model.")] = None
    new_people: Annotated[
        bool, Option("--new-people", help="Nobody here was in the base's rows.")
    ] = False
    decimal: Decimal = None
    seed: Seed = 0

    def options(self, layout: Layout) -> "Options":
        own = vars(self) | {"drop": self.drop or (), "form": layout.form()}
        own["categories"] = own.pop("category") or ()
        return cast("Options", own | {"base": self.base and tables.load(self.base)})


@grouped
def train(
    path: TableFile,
    output: Annotated[Path, written("The model to write.")],
    learning: Learning,
    layout: Layout,
    target: Targets = None,
    fifths: Annotated[
        int | None, Option(metavar="N", help="Score so many held-out fifths, 0 to 5.")
    ] = None,
    json: Json = False,
) -> None:
    """Train a forest and a network, or a private model, or update either."""
    import msgspec

    from hushrec.tables.results import NOT_PRIVATE
    from hushrec.tables.training import Lesson

    check_output(output, path)
    lesson = Lesson.read(path, target or (), learning.options(layout))
    report, model = lesson.measure(fifths), lesson.learn()
    model.save(output)
    privacy = model.card.privacy
    if json:
        print_json(
            msgspec.structs.asdict(report)
            | {"output": str(output), "rows": len(lesson.examples), "person": model.card.person}
            | {"epsilon": privacy and privacy.epsilon, "delta": privacy and privacy.delta}
            | {"guarantee": model.guarantee, "figures_are_private": False}
        )
        return
    _show(
        report,
        f"On {report.held_out_rows:,} held-out rows, each fifth scored by a model of the rest:",
    )
    say(f"Wrote {output}, from {len(lesson.examples):,} rows of {len(model.card.inputs)} columns.")
    if model.card.person:
        say(f"{model.card.person} names the person, so nothing is predicted from it.")
    say(model.guarantee)
    if privacy:
        say(NOT_PRIVATE)


@grouped
def predict(
    saved: ModelFile,
    path: TableFile,
    layout: Layout,
    output: Annotated[Path | None, written("The CSV to write; by default it is printed.")] = None,
    keep: Annotated[Texts, Option(metavar="COLUMN", help="Copy this column, an id say.")] = None,
    model: Annotated[Text, Option(metavar="NAME", help="forest, network or ensemble.")] = None,
    decimal: Decimal = None,
    json: Json = False,
) -> None:
    """Give each row a probability, and score them if the targets are there."""
    import msgspec

    from hushrec.data.csv_output import as_text, save_csv, write_csv

    if output is not None:
        check_output(output, path, saved)
    loaded = tables.load(saved)
    frame, report = loaded.predict_and_score(path, model, keep or (), layout.form(), decimal)
    header, rows = list(map(as_text, frame.columns)), frame.round(6).itertuples(index=False)
    if output is not None:
        save_csv(output, header, rows)
    if json:
        found = {"predictions": frame.to_dict("list")} if output is None else {}
        print_json(msgspec.structs.asdict(report) | {"rows": len(frame)} | found)
    elif output is None:
        write_csv(sys.stdout, header, rows)
    else:
        _show(report, "Against the targets in this file:")
        say(f"Wrote {len(frame):,} rows to {output}.")


@grouped
def compare(
    path: TableFile,
    schema: SchemaFile,
    layout: Layout,
    target: Targets = None,
    positive: Positive = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Score the models on a table raw, hashed, and hashed and noised."""
    from hushrec.tables.results import NOT_PRIVATE

    form = layout.form()
    report = tables.compare(path, target or (), schema, positive=positive, seed=seed, form=form)
    if json:
        print_json(report)
        return
    _show(report, f"On {report.held_out_rows:,} held-out rows, against their true targets:")
    note(NOT_PRIVATE)


def _show(report: "Report", heading: str) -> None:
    if report.results:
        say(heading)
        table(*wording.results(report))
