"""What every table tool agrees on: which cells are empty, and which column names the person."""

import math
from collections.abc import Callable, Iterable, Sequence

from hushrec.data.cells import clean_id, id_damage, parse_flag, parse_number
from hushrec.data.layouts import GENERIC
from hushrec.data.names import place_of, plain
from hushrec.data.table import tidy

Names = str | Sequence[str]

TOTALS = ("total", "totals", "total:", "grand total", "sum", "```")
LAST_ROW_NOT_DATA = (
    "the last row looks like a total or a footer; remove it, or move it up if it is data"
)
# '- is how `protect` writes a dash that it keeps.
_NO_NUMBER = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "'-", "–", "?", r"\n"}


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def is_missing(text: str) -> bool:
    """Whether this stands for an empty cell, in a column of numbers."""
    return text.lower() in _NO_NUMBER


def is_number(text: str) -> bool:
    return any(not math.isnan(parse_number(text, mark)) for mark in ".,")


def are_flags(texts: Iterable[str]) -> bool:
    """Whether some of these are filled, and each of those says yes or no."""
    filled = [text for text in texts if not is_missing(text)]
    return bool(filled) and all(parse_flag(text) is not None for text in filled)


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that some of these need: 0.5 needs a point, and 1.200 could have either."""
    readable = ([m for m in ".," if not math.isnan(parse_number(text, m))] for text in texts)
    return {marks[0] for marks in readable if len(marks) == 1}


def number_of(text: str, decimal: str | None) -> float:
    """A cell's number or NaN, whatever the other cells hold. A comma needs a declared mark."""
    return math.nan if decimal is None and "," in text else parse_number(text, decimal or ".")


def person_column(
    source: str, header: Sequence[str], chosen: str | None, option: str
) -> int | None:
    """None finds the column by its usual names, and "" means that each row is another person."""
    if chosen is not None:
        return place_of(source, header, chosen, option) if chosen else None
    names = [plain(name) for name in header]
    return next((names.index(name) for name in GENERIC.usual["user"] if name in names), None)


def id_reader(column: str) -> Callable[[str], str]:
    """Spells ids as the events reader does, so that next month's export gives the same ones."""
    is_email = "email" in plain(column)

    def read(text: str) -> str:
        if not (text.isalnum() and text.isascii()):
            if problem := id_damage(text := tidy(text)):
                raise ValueError(problem)
            text = clean_id(text)
        return text.lower() if is_email else text

    return read
