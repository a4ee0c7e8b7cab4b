"""The commands that use a model: recommend, similar and export."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hushrec
from hushrec.cli.options import Count, Filtering, Json, ModelFile, Reading, check_output, grouped
from hushrec.cli.terminal import note, print_json, printable, table
from hushrec.compiled import interpreted
from hushrec.errors import InputError

Output = Annotated[
    Path | None, Option("--output", "-o", metavar="OUT.csv", help="Write user,item,rank,score.")
]
_STEPS_PER_ITEM = 300  # its weights from people and from text
_INTERPRETED_STEPS = 1_000_000
_REASONS = {
    "people": "often chosen with {}",
    "text": "described like {}",
    "popular": "popular",
    "pinned": "pinned",
}


@grouped
def recommend(
    path: ModelFile,
    filtering: Filtering,
    reading: Reading,
    items: Annotated[list[str] | None, Argument(metavar="[ITEM]...", help="One history.")] = None,
    histories: Annotated[
        Path | None, Option(metavar="EVENTS", help="Make a list for each user in this file.")
    ] = None,
    n: Count = 10,
    output: Output = None,
    json: Json = False,
) -> None:
    """Make a list for one history, or for every user in a file."""
    from hushrec.models.query import Query

    if items and histories:
        raise InputError("give either items or --histories, not both")
    model = _load(path, filtering, output, histories)
    if histories is None:
        history = items or []
        if unknown := sum(item not in model.catalog for item in history):
            note(f"The model does not know {unknown} of these {len(history)} items.")
        with _quickest_way(model, len(history), n):
            results = model.recommend(history, n, **filtering.filters())
        _emit_list(model, results, filtering.offset, output, json)
        return
    events = reading.events(histories, model.catalog)
    if not any(item in model.catalog for item in events.items):
        note(f"The model knows none of the items in {histories}, so every list is the popular one.")
    _emit_rows(model.list_rows(events.histories(), Query(n, **filtering.filters())), output, json)


@grouped
def similar(
    path: ModelFile,
    item: Annotated[str, Argument(metavar="ITEM")],
    filtering: Filtering,
    n: Count = 10,
    output: Output = None,
    json: Json = False,
) -> None:
    """List the items that are most like one item."""
    model = _load(path, filtering, output)
    with _quickest_way(model, 1, n):
        results = model.similar(item, n, **filtering.filters())
    _emit_list(model, results, filtering.offset, output, json)


def export(
    path: ModelFile,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    n: Count = 10,
) -> None:
    """Write a private model's similar-item lists as static files."""
    from hushrec.site import static

    note(f"Wrote the lists of {static.export(hushrec.load(path), output, n):,} items to {output}.")


def show_list(
    model: "hushrec.Model", results: list["hushrec.Recommendation"], offset: int = 0
) -> None:
    def title(item: str) -> str:
        return model.catalog[item].title

    def why(result: "hushrec.Recommendation") -> str:
        return _REASONS[result.source].format("; ".join(title(i) or i for i in result.because[:2]))

    rows = [
        (str(rank), result.item, title(result.item), f"{result.score:.3g}", why(result))
        for rank, result in enumerate(results, offset + 1)
    ]
    table(("rank", "item", "title" if any(row[2] for row in rows) else "", "score", "why"), rows)


def _load(
    path: Path, filtering: Filtering, output: Path | None, *inputs: Path | None
) -> "hushrec.Model":
    if output:
        check_output(output, path, *inputs)
    model = hushrec.load(path)
    if filtering.category:
        known = {name.casefold() for item in model.catalog for name in item.categories}
        for name in filtering.category:
            if name.casefold() not in known:
                note(f"No item in the model's catalog has the category {name!r}.")
    return model


def _quickest_way(model: "hushrec.Model", history: int, n: int) -> AbstractContextManager[None]:
    """One small list from item-to-item weights takes Python less time than starting numba."""
    steps = history * _STEPS_PER_ITEM + (n + 2) * len(model.catalog)  # at most
    is_small = type(model) is hushrec.Model and steps <= _INTERPRETED_STEPS
    return interpreted() if is_small else nullcontext()


def _emit_list(
    model: "hushrec.Model",
    results: list["hushrec.Recommendation"],
    offset: int,
    output: Path | None,
    json: bool,
) -> None:
    ranked = list(enumerate(results, offset + 1))
    if output:
        _emit_rows((("", result.item, rank, result.score) for rank, result in ranked), output, json)
    elif json:
        print_json([{"rank": rank, **result._asdict()} for rank, result in ranked])
    else:
        show_list(model, results, offset)


def _emit_rows(
    rows: Iterable[tuple[str, str, int, float]], output: Path | None, json: bool
) -> None:
    from hushrec.data.csv_output import save_csv, write_csv
    from hushrec.models.model import LIST_COLUMNS

    rounded = ((user, item, rank, float(f"{score:.6g}")) for user, item, rank, score in rows)
    if output:
        save_csv(output, LIST_COLUMNS, rounded)
        if json:
            print_json({"output": str(output)})
        else:
            note(f"Wrote {output}.")
    elif json:
        print_json([dict(zip(LIST_COLUMNS, row, strict=True)) for row in rounded])
    elif sys.stdout.isatty():
        shown = ((printable(user), printable(item), *rest) for user, item, *rest in rounded)
        write_csv(sys.stdout, LIST_COLUMNS, shown)
    else:
        write_csv(sys.stdout, LIST_COLUMNS, rounded)
