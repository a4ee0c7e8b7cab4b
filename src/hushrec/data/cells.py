"""What a column's text means: ids, numbers, lists, and yes or no.

Each reader takes `rows`, the rows that matter, and refuses the first of them that it cannot read.
"""

import math
import re

import numpy as np

from hushrec.data.labels import Floats, Labels, Mask
from hushrec.data.names import plain, words
from hushrec.data.table import LIST_MARK, Table

MAX_ID_LENGTH = 1_000

_WHOLE_FLOAT = re.compile(r"(-?(?:0|[1-9]\d*))[.,]0+")
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]*)?")
_AS_TEXT = re.compile(r'="(.*)"')
_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d+")
_SHEET_ERRORS = words("#N/A #REF! #VALUE! #DIV/0! #NAME? #NUM! #NULL!")
_YES = words("1 true yes y x ja oui si wahr vrai on t")
_NO = words("0 false no n nein non falsch faux off f")


def clean_id(text: str) -> str:
    """Undo what spreadsheets and frames do to an id: 17850.0 is 17850, and ="007" is 007."""
    if text.isalnum():
        return text
    match = _WHOLE_FLOAT.fullmatch(text) or _AS_TEXT.fullmatch(text)
    return match[1] if match else text


def read_ids(table: Table, column: int, rows: Mask) -> Labels:
    """Ids may be people's, so no message quotes one."""
    ids = table.labels(column)
    if (damaged := ids.apply(id_damage) & rows).any():
        row = int(damaged.argmax())
        raise table.error(row, f"the id in {table.header[column]!r} {id_damage(ids[row])}")
    return ids.renamed(clean_id)


def id_damage(text: str) -> str | None:
    if len(text) > MAX_ID_LENGTH:
        return f"is over {MAX_ID_LENGTH:,} characters; choose a column of ids"
    if text.isalnum():
        return None
    if _ROUNDED.fullmatch(text):
        return "was rounded to a form like 9.78E+12; export it again with that column as text"
    if text in _SHEET_ERRORS:
        return "is a spreadsheet's error; correct it or leave it empty"
    if text.startswith((LIST_MARK, '{"', "{'")):
        return "is a list or an object; give each event a row of its own, with plain ids"
    if "\n" in text:
        return "runs over several lines; check the quotes around it"
    return None


def read_numbers(table: Table, column: int, rows: Mask, *, sign_only: bool = False) -> Floats:
    """An empty cell is NaN. The whole column decides whether a comma is the decimal mark."""
    labels = table.labels(column)
    filled = labels.filled() & rows
    point: Floats = labels.apply(lambda text: parse_number(text, "."), float)
    comma: Floats = labels.apply(lambda text: parse_number(text, ","), float)
    not_point, not_comma = filled & np.isnan(point), filled & np.isnan(comma)
    table.refuse(not_point & not_comma, column, "is not a number; correct it or leave it empty")
    if not_point.any() != not_comma.any():
        return comma if not_point.any() else point
    if not sign_only:
        two_ways = filled & ~not_point & ~not_comma & (point != comma)
        two_ways &= labels.apply(lambda text: "," in text) | not_point.any()
        table.refuse(two_ways, column, "can be read two ways; save it without thousands marks")
    return np.where(not_point, comma, point)


def parse_number(text: str, decimal: str) -> float:
    """NaN unless `text` is a number with this decimal mark."""
    if decimal == "." and _PLAIN_NUMBER.fullmatch(text):
        return float(text)
    thousands = "," if decimal == "." else "."
    text = re.sub(r"[\s'’$€£¥]", "", text).replace("−", "-")
    if text.startswith("(") and text.endswith(")"):  # as accountants write a negative
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    whole = rf"[1-9]\d{{0,2}}([{thousands}]\d{{3}})+|\d*"
    if not re.fullmatch(rf"[-+]?(?=[{decimal}]?\d)({whole})([{decimal}]\d*)?([eE][-+]?\d+)?", text):
        return {"true": 1.0, "false": 0.0}.get(text.lower(), math.nan)
    number = float(text.replace(thousands, "").replace(decimal, "."))
    return number if math.isfinite(number) else math.nan


def parse_flag(text: str) -> bool | None:
    """None unless `text` is a way to write yes or no."""
    text = clean_id(text)
    word = plain(text) if text.isalnum() else ""
    return word in _YES if word in _YES + _NO else None


def read_flags(table: Table, column: int, rows: Mask) -> Mask:
    """An empty cell, or a dash, is a no. Microsoft Access writes a yes as -1."""
    labels = table.labels(column).renamed(lambda text: text.removeprefix("-"))
    unknown = labels.filled() & labels.apply(lambda text: parse_flag(text) is None)
    table.refuse(unknown & rows, column, "is neither yes nor no; write true or false")
    return labels.apply(parse_flag)


def split_list(text: str) -> tuple[str, ...]:
    """The distinct elements of a real list, or of text with | between them."""
    parts = text.split(LIST_MARK if text.startswith(LIST_MARK) else "|")
    return tuple(dict.fromkeys(filter(None, map(str.strip, parts))))
