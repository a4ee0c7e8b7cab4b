"""`hushrec compare` on each data set, its shortcut for shares, and its time on a million events."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path

import msgspec
from measuring import command, generated_file, run

import hushrec
from hushrec.comparing import wording
from hushrec.comparing.results import Comparison
from hushrec.evaluation.metrics import measure as quality
from hushrec.evaluation.splits import split
from hushrec.modes.mode import Settings
from hushrec.modes.shares.foreseeing import foresee
from hushrec.modes.shares.training import train
from hushrec.privacy.budget import Budget

RUNS = 3


def measure(data: Path | None, scratch: Path) -> Iterator[tuple[str, str]]:
    for events in sorted(data.glob("*/train.csv.gz")) if data else ():
        yield from table(events)
    if data and (events := data / "ml-1m" / "train.csv.gz").exists():
        yield from shortcuts(events)
    million = generated_file(scratch / "million.csv", 42_000, 10_000, 28)
    seconds, printed = run(command("compare", million, "--json"))
    found = json.loads(printed)
    yield (
        f"a million events, of {found['people']:,} people and {found['items']:,} items",
        f"{seconds:.0f} s for {len(found['rows'])} rows",
    )


def table(events: Path) -> Iterator[tuple[str, str]]:
    """At the defaults, and with the catalog where there is one."""
    name, items = events.parent.name, events.with_name("items.csv")
    catalog = ["--catalog", items] if items.exists() else []
    seconds, printed = run(command("compare", events, "--json", *catalog))
    found = msgspec.json.decode(printed, type=Comparison)
    header, rows = wording.figures(found)
    sizes = f"Short is {found.short_history} items; bytes are for {found.usual_history}."
    yield name, f"{wording.opening(found)} {sizes} {seconds:.0f} s."
    for label, *cells in [header, *rows]:
        yield f"{name}: {label}", "; ".join(cells)
    for line in found.advice:
        yield f"{name}: advice", line


def shortcuts(events: Path) -> Iterator[tuple[str, str]]:
    """The shares mode's real protocol, beside totals that are added in the clear."""
    known, held = split(hushrec.read_events(events).histories())
    catalog, people = hushrec.Catalog.of_ids(known.items), len(known.users)
    for epsilon in 1, 8:
        budget, scores = Budget.for_people(epsilon, people), {}
        for _ in range(RUNS):
            models = {
                "real": train(known, Settings(catalog=catalog, epsilon=epsilon)),
                "in the clear": foresee(known, catalog, budget).model,
            }
            for how, model in models.items():
                scores.setdefault(how, []).append(quality(model, known, held, 20).ndcg)
        means = (f"{how} {statistics.mean(own):.3f}" for how, own in scores.items())
        yield f"{events.parent.name}: shares at ε={epsilon}, nDCG@20", "; ".join(means)
