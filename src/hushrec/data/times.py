"""Dates and times, as seconds since 1970 in UTC.

A cell is cut into its day and its clock. Ten million cells hold few of either, so each can be
read with care.
"""

import math
import re
from datetime import date
from functools import partial

import duckdb
import numpy as np

from hushrec.data.labels import Floats, Labels, Mask
from hushrec.data.names import words
from hushrec.data.table import Table
from hushrec.errors import InputError

_ORDERS = ("dmy", "mdy", "ymd")
_DAY = 86_400
_EPOCH = date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH = date(1899, 12, 30).toordinal()
_MONTHS = words(
    "january february march april may june july august september october november december"
)
_NO_DATE = ("", "0000-00-00", "null", "na", "n/a", "nan", "nat", "none", "-", r"\n")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th|t$)|\bat$")
_CLOCK = re.compile(
    r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d|60))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?"
)
_NOT_A_DATE = "is not a date; write it like 2026-03-14, or give its format as --dates '%d %b %Y'"


def read_times(table: Table, column: int, rows: Mask, dates: str | None = None) -> Floats:
    """An empty cell is NaN, and a time without a zone is taken as UTC."""
    if dates is not None and dates not in _ORDERS:
        return _formatted(table, column, rows, dates)
    cell = f"c{column}"
    times = table.compute(
        f"""coalesce(CASE WHEN NOT contains({cell}, ':') THEN try_cast({cell} AS DOUBLE) END,
        'NaN')"""
    )
    if (numbers := rows & np.isfinite(times)).any():
        times = _from_numbers(times, times[numbers])
        table.refuse(numbers & ~(np.abs(times) < 1e11), column, _NOT_A_DATE)
    if (written := rows & ~numbers).any():
        np.copyto(times, _from_iso(table, column), where=written)
    if (written := written & np.isnan(times)).any():
        np.copyto(times, _from_text(table, column, written, dates), where=written)
    return times


def _from_iso(table: Table, column: int) -> Floats:
    """The commonest spelling, quickly. DuckDB's cast would misread others: it ignores a PM."""
    cell, shape = f"c{column}", "____-__-_____:__:__"
    return table.compute(
        f"""coalesce(CASE WHEN {cell} LIKE '{shape}' OR {cell} LIKE '{shape}Z'
        THEN epoch(try_cast({cell} AS TIMESTAMP)) END, 'NaN')"""
    )


def _from_numbers(numbers: Floats, present: Floats) -> Floats:
    """The range of a column of numbers tells what they count."""
    low, high = present.min(), present.max()
    if low >= 1800 and high < 2200:  # years
        return _from_numbers(numbers * 1e4 + 101, present * 1e4 + 101)
    if low >= 20_000 and high < 80_000:  # a spreadsheet's days, from 1954 to 2119
        return np.round((numbers + _SPREADSHEET_EPOCH - _EPOCH) * _DAY)
    if low >= 1800_01_01 and high < 2200_00_00:
        days, codes = np.unique(numbers, return_inverse=True)
        return np.array([_day(f"{day:.0f}", "ymd") for day in days])[codes]
    if low >= 1900_01_01_000000 and high < 2200_00_00_000000:
        days, clock = np.divmod(numbers, 1e6)
        seconds = clock // 1e4 * 3600 + clock // 100 % 100 * 60 + clock % 100
        return np.asarray(_from_numbers(days, present // 1e6) + seconds)
    for _ in ("milliseconds", "microseconds", "nanoseconds"):
        np.divide(numbers, 1000, out=numbers, where=numbers >= 1e11)
    return numbers


def _from_text(table: Table, column: int, rows: Mask, order: str | None) -> Floats:
    """The clock starts two characters before a cell's first colon, and the day is the rest."""
    cell = f"c{column}"
    colon = f"strpos({cell}, ':')"
    days = table.encode(
        f"""CASE WHEN {colon} > 3 THEN left({cell}, {colon} - 3)
        WHEN isfinite(try_cast({cell} AS DOUBLE)) THEN '' ELSE {cell} END"""
    )
    rows = rows & days.apply(lambda text: text.lower() not in _NO_DATE)
    times = _days(table, column, rows, days, order)
    times += _clocks(table, f"if({colon} > 3, substr({cell}, {colon} - 2), '00:00:00')", rows)
    table.refuse(rows & np.isnan(times), column, _NOT_A_DATE)
    return times


def _clocks(table: Table, clock: str, rows: Mask) -> Floats:
    """Seconds after midnight UTC. As in `_from_iso`, DuckDB reads only the plainest spelling."""
    seconds: Floats = table.compute(
        f"""coalesce(CASE WHEN {clock} GLOB '??:??:[0-5][0-9]'
        THEN epoch(try_cast({clock} AS TIME)) END, 'NaN')"""
    )
    if (seconds < _DAY).all(where=rows):
        return seconds
    whole = rf"if(contains({clock}, '.'), regexp_replace({clock}, '\.\d+', ''), {clock})"
    return table.encode(whole).apply(_clock, float)


def _days(table: Table, column: int, rows: Mask, days: Labels, order: str | None) -> Floats:
    """Read every day in the one order that fits them all."""
    if order is not None:
        read: Floats = days.apply(partial(_day, order=order), float)
        table.refuse(rows & np.isnan(read), column, f"is not a {order} date; check --dates")
        return read
    dmy, mdy = (np.array([_day(day, order) for day in days.values]) for order in ("dmy", "mdy"))
    not_dmy, not_mdy = (rows & np.isnan(read)[days.codes] for read in (dmy, mdy))
    table.refuse(not_dmy & not_mdy, column, _NOT_A_DATE)
    if not_dmy.any() and not_mdy.any():
        later = max(not_dmy, not_mdy, key=np.argmax)
        table.refuse(later, column, "has day and month the other way round; write dates one way")
    if not not_dmy.any() and not not_mdy.any():
        problem = "is a date with either the day or the month first; give --dates dmy or mdy"
        table.refuse(rows & (dmy != mdy)[days.codes], column, problem)
    return (mdy if not_dmy.any() else dmy)[days.codes]


def _day(text: str, order: str) -> float:
    """Midnight of a day, or NaN. A long year or a month's name overrules `order`."""
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", _WEEKDAY.sub("", text.lower()))
    parts = re.findall(r"\d+|[a-z]{3,}", text)
    if len(parts) != 3:
        return math.nan
    if parts[0].isalpha():
        order = "mdy"
    elif len(parts[0]) == 4:
        order = "ymd"
    elif parts[1].isalpha() and order == "mdy":
        order = "dmy"
    year, month, day = (parts[order.index(part)] for part in "ymd")
    month = next((str(n) for n, name in enumerate(_MONTHS, 1) if name.startswith(month)), month)
    try:
        century = {2: 2000 if int(year) < 69 else 1900, 4: 0}[len(year)]  # as POSIX has it
        return (date(century + int(year), int(month), int(day)).toordinal() - _EPOCH) * _DAY
    except (KeyError, ValueError, OverflowError):
        return math.nan


def _clock(text: str) -> float:
    """Seconds after midnight UTC, or NaN."""
    if not (match := _CLOCK.fullmatch(text.lower())):
        return math.nan
    hour, minute, second, half, sign, zone_hours, zone_minutes = match.groups("0")
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half == "p")
    zone = (int(zone_hours) * 60 + int(zone_minutes)) * (-1 if sign == "-" else 1)
    return (hours * 60 + int(minute) - zone) * 60 + int(second)


def _formatted(table: Table, column: int, rows: Mask, form: str) -> Floats:
    unusable = InputError(f"--dates must be dmy, mdy, ymd or a strptime format, not {form!r}")
    if "%" not in form:
        raise unusable
    try:
        times = table.compute(f"coalesce(epoch(try_strptime(trim(c{column}), ?)), 'NaN')", [form])
    except duckdb.Error:
        raise unusable from None
    unread = rows & np.isnan(times) & table.compute(f"trim(c{column}) != ''")
    table.refuse(unread, column, f"is not a date like {form!r}; correct it or --dates")
    return times
