"""The commands that read files and make models: inspect, train, refresh and evaluate."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import hushrec
from hushrec.cli.options import (
    CatalogFile,
    Count,
    EventsFile,
    Json,
    ModelFile,
    Reading,
    Training,
    check_output,
    grouped,
)
from hushrec.cli.terminal import note, print_json, say, table
from hushrec.errors import InputError

if TYPE_CHECKING:
    from hushrec.evaluation.report import Evaluation

ONE_PROCESS = "All three nodes ran in this process: that protects the model, not the events file."
_OUTSIZED_SHOWN = 10
NewModel = Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")]
Seed = Annotated[int, Option(metavar="N", help="Picks the split, never the noise.")]


@grouped
def inspect(
    path: EventsFile, catalog_file: CatalogFile, reading: Reading, json: Json = False
) -> None:
    """Show how a file is read, and which rows are skipped."""
    summary = reading.events(path, catalog_file.read()).summary()
    if json:
        print_json(summary)
        return
    for line in describe(summary):
        say(line)
    say("Columns: " + ", ".join(f"{role} = {name}" for role, name in summary["columns"].items()))
    for user, items in list(summary["outsized"].items())[:_OUTSIZED_SHOWN]:
        say(f"Outsized: user {user} has {items:,} items")


@grouped
def train(
    path: EventsFile,
    output: NewModel,
    training: Training,
    catalog_file: CatalogFile,
    reading: Reading,
    json: Json = False,
) -> None:
    """Train a model. In the default mode it is differentially private."""
    check_output(output, path, catalog_file.catalog)
    catalog = catalog_file.read()
    events = reading.events(path, catalog)
    model = hushrec.train(events, mode=training.mode, **training.options(catalog))
    model.save(output)
    summary = events.summary()
    summary["outsized"] = list(summary["outsized"].values())  # this output may end up in a log
    unnamed = sum(item not in model.catalog for item in events.items)
    if json:
        card = model.card
        print_json(
            {"output": str(output), "mode": card.mode, "model": card.model}
            | {"guarantee": card.guarantee, "model_items": len(model.catalog)}
            | {"items_left_out": unnamed, **summary}
        )
        return
    for line in describe(summary):
        say(line)
    if unnamed:
        say(f"Left out {unnamed:,} items that " + _why_left_out(catalog is not None))
    say(f"Wrote {output}: {model.card.model} over {len(model.catalog):,} items.")
    say(str(model.guarantee))
    if model.guarantee.private:
        say(ONE_PROCESS)
    if model.holds_histories:
        say("This file holds the histories themselves: keep it as you would keep the events file.")


@grouped
def refresh(path: ModelFile, output: NewModel, catalog_file: CatalogFile) -> None:
    """Fit a private model to a changed catalog, at no cost in budget."""
    check_output(output, catalog_file.catalog)
    if (catalog := catalog_file.read()) is None:
        raise InputError("give the new catalog with --catalog FILE")
    hushrec.refresh(hushrec.load(path), catalog).save(output)
    say(f"Wrote {output}, over {len(catalog):,} items. No budget was spent.")


@grouped
def evaluate(
    path: EventsFile,
    training: Training,
    catalog_file: CatalogFile,
    reading: Reading,
    test: Annotated[
        Path | None, Option(metavar="EVENTS", help="Test on these, not on a held-out fifth.")
    ] = None,
    split: Annotated[
        str | None, Option(metavar="HOW", help="random, or time for each user's latest fifth.")
    ] = None,
    seed: Seed = 0,
    askers: Annotated[int | None, Option(metavar="N", help="Score only N of the users.")] = None,
    n: Count = 20,
    json: Json = False,
) -> None:
    """Compare popular, exact and private lists on held-out items."""
    catalog = catalog_file.read()
    events = reading.events(path, catalog)
    held_out = None if test is None else reading.events(test, catalog)
    options = training.options(catalog)
    evaluation = hushrec.evaluate(
        events, held_out, mode=training.mode, n=n, split=split, seed=seed, askers=askers, **options
    )
    if json:
        print_json(evaluation)
        return
    for line in describe(events.summary()):
        note(line)
    show_evaluation(evaluation)
    say("These figures come from the events as they are, and are not themselves private.")


def show_evaluation(evaluation: "Evaluation") -> None:
    n = evaluation.n
    table(
        ("", "model", f"nDCG@{n}", f"recall@{n}", "items shown", "seconds"),
        (
            (
                name if row.epsilon is None else f"{name}, ε={row.epsilon:g}",
                *(row.model, f"{row.ndcg:.3f}", f"{row.recall:.3f}"),
                *(f"{row.items_shown:,}", f"{row.seconds:.1f}"),
            )
            for name, row in evaluation.results.items()
        ),
    )
    say(f"Each figure is a mean over {evaluation.users:,} users.")
    if evaluation.mae is not None:
        say(f"Predicted ratings are off by {evaluation.mae:.3f} on average (MAE).")


def describe(summary: dict[str, Any]) -> list[str]:
    """What was read, in lines that name no user."""
    counts = "Read {events:,} events: {users:,} users, {items:,} items, {pairs:,} pairs."
    lines = [counts.format(**summary)]
    lines += [f"Skipped {rows:,} of the rows: {why}." for why, rows in summary["skipped"].items()]
    if outsized := len(summary["outsized"]):
        lines.append(
            f"Outsized users, such as an anonymous patron: {outsized:,}. `hushrec inspect` names"
            " them; --drop-user ID or --drop-outsized leaves them out."
        )
    return lines


def _why_left_out(has_catalog: bool) -> str:
    if has_catalog:
        return "the catalog lacks; add them to it, or give --public-items."
    return "are too rare to name privately; give --catalog FILE or --public-items to keep them."
