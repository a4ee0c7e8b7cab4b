"""A first schema for a table. It takes names and kinds from the data, never a bound or value."""

from typing import Any

import msgspec
import numpy as np

from hushrec.data.read_table import Format, read_table
from hushrec.data.table import tidy
from hushrec.privacy.budget import DEFAULT_EPSILON
from hushrec.tables.meaning import are_flags, decimal_marks, is_missing, is_number, person_column

_HEAD = f"""\
# A column is dropped until you give it a treatment: hash, noise, randomise or keep.
# Take bounds and values from what is possible, never from this data: they are made public.
version = 1
epsilon = {DEFAULT_EPSILON:g}  # shared by all the noise and randomise columns
"""
_NOBODY = """\
# If one person can have several rows, name their column, or ε holds only for each row.
# person = "COLUMN"
# max_rows = 5
"""


def draft_schema(source: Any, *, form: Format | None = None) -> str:
    """TOML in which the person is hashed, and each other column is dropped, with a suggestion."""
    with read_table(source, form or Format(), streamed=True) as table:
        header = table.header
        batches = table.stream([f"c{at}" for at in range(len(header))])
        cells = next((cells for _, cells in batches), [np.empty(0, object)] * len(header))
    texts = [{tidy(cell) for cell in column if not is_missing(tidy(cell))} for column in cells]
    # A column such as `Member` may only say yes or no.
    names = ["" if are_flags(column) else name for name, column in zip(header, texts, strict=True)]
    person = person_column(table.name, names, None, "")
    numbers = [text for column in texts if all(map(is_number, column)) for text in column]
    mark = 'decimal = ","\n' if decimal_marks(numbers) == {","} else ""
    whose = _NOBODY
    if person is not None:
        whose = f"person = {_quoted(header[person])}\nmax_rows = 5  # later rows are left out\n"
    elif person_column(table.name, header, None, "") is not None:
        whose = _NOBODY.replace('# person = "COLUMN"', 'person = ""')
    lines = [
        f'{_quoted(name)} = "hash"'
        if at == person
        else f'{_quoted(name)} = "drop"  # or {_suggestion(texts[at])}'
        for at, name in enumerate(header)
        if name and header.count(name) == 1
    ]
    return "\n".join([_HEAD + mark + whose, "[columns]", *lines, ""])


def _suggestion(texts: set[str]) -> str:
    if are_flags(texts):
        return '{ treatment = "randomise", values = [false, true] }'
    if texts and all(map(is_number, texts)):
        return '{ treatment = "noise", low = ?, high = ? }'
    return '"hash", or { treatment = "randomise", values = [?, ?] }'


def _quoted(name: str) -> str:
    return msgspec.json.encode(name).decode().replace("\x7f", r"\u007f")
