"""What a person sees. Results go to standard output, and everything else to standard error."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Escape what a terminal would obey, so that a title or id stays text on one line."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def say(line: str = "") -> None:
    print(printable(line))


def note(line: str) -> None:
    print(printable(line), file=sys.stderr)


def print_json(value: object) -> None:
    import msgspec

    print(msgspec.json.encode(value).decode())


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    shown = Table(*(Column(name, overflow="fold") for name in header), box=None, pad_edge=False)
    for row in rows:
        shown.add_row(*map(printable, row))
    width = None if sys.stdout.isatty() else 10_000
    Console(markup=False, emoji=False, highlight=False, width=width).print(shown)


def progress_bar(steps: Sequence[Any], label: str) -> Iterable[Any]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        yield from bar.track(steps, description=label)
