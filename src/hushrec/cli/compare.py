"""`hushrec compare`."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import hushrec
from hushrec.cli.options import (
    CatalogFile,
    Count,
    EventsFile,
    Json,
    Reading,
    Texts,
    check_output,
    grouped,
)
from hushrec.cli.terminal import note, print_json, say, table
from hushrec.cli.training import Seed, describe
from hushrec.registry import MODES

if TYPE_CHECKING:
    from hushrec.comparing.results import Comparison

_WIDTH = 100


@grouped
def compare(
    path: EventsFile,
    catalog_file: CatalogFile,
    reading: Reading,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a page, with a plot.")
    ] = None,
    epsilon: Annotated[
        list[float] | None, Option(metavar="E", help="Repeat for several.  [default: 1, 4, 8]")
    ] = None,
    mode: Annotated[Texts, Option(metavar="M", help="Only these, and the baselines.")] = None,
    split: Annotated[
        str | None, Option(metavar="HOW", help="time, where the file has times, or random.")
    ] = None,
    seconds: Annotated[float, Option(metavar="S", help="Sample to take about so long.")] = 60,
    public_items: Annotated[
        bool, Option("--public-items", help="Keep items that the catalog lacks.")
    ] = False,
    seed: Seed = 0,
    n: Count = 20,
    json: Json = False,
) -> None:
    """Show what every mode gives on your events, and which to choose."""
    from hushrec.comparing import EPSILONS
    from hushrec.data.output import save_bytes

    if html:
        check_output(html, path, catalog_file.catalog)
    catalog = catalog_file.read()
    events = reading.events(path, catalog)
    for line in describe(events.summary()):
        note(line)
    found = hushrec.compare(
        events,
        catalog=catalog,
        public_items=public_items,
        epsilons=epsilon or EPSILONS,
        modes=mode or MODES,
        split=split,
        seconds=seconds,
        n=n,
        seed=seed,
    )
    (print_json if json else _show)(found)
    if html:
        save_bytes(html, found.html().encode())
        note(f"Wrote {html}.")


def _show(found: "Comparison") -> None:
    from hushrec.comparing import wording

    _wrapped(wording.opening(found))
    say()
    table(*wording.figures(found))
    say()
    for line in found.notes:
        _wrapped(line, "- ")
    say()
    say("Who sees what")
    for mode, line in wording.who_sees(found).items():
        _wrapped(line, f"  {mode:11}")
    say()
    say("Advice")
    for line in found.advice:
        _wrapped(line, "- ")


def _wrapped(text: str, start: str = "") -> None:
    wrapper = textwrap.TextWrapper(_WIDTH, start, " " * len(start), break_on_hyphens=False)
    for line in wrapper.wrap(text):
        say(line)
