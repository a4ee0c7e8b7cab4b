"""A first look at a table: each column's shape, rank correlations, and what comes before what."""

import contextlib
import warnings
from itertools import combinations, permutations
from typing import Any

import msgspec
import numpy as np
from scipy import stats

from hushrec.data.cells import parse_flag
from hushrec.data.labels import Floats
from hushrec.data.layouts import GENERIC
from hushrec.data.names import plain
from hushrec.data.read_table import Format
from hushrec.errors import InputError
from hushrec.tables.examples import Sheet, open_sheet
from hushrec.tables.extra import library
from hushrec.tables.meaning import Names, are_flags, is_missing, listed

SHAPIRO_ROWS = 5000  # above it, scipy's p-value may be wrong
KENDALL_ROWS = 100_000
MOST_CORRELATED = 30
_GRANGER_PAIRS = 5
_BARS = 20


class Numeric(msgspec.Struct, frozen=True):
    name: str
    empty: int
    mean: float
    deviation: float
    lowest: float
    highest: float
    outliers: int  # further than 3σ from the mean
    shapiro_w: float | None  # None for a constant column, or under three values
    shapiro_p: float | None
    histogram: list[int]  # equal steps from lowest to highest


class Categorical(msgspec.Struct, frozen=True):
    name: str
    empty: int
    distinct: int
    commonest: dict[str, int]  # only values of at least five rows, and never a person's id


class Correlation(msgspec.Struct, frozen=True):
    first: str
    second: str
    tau: float | None  # None where either is constant in the rows that have both
    p: float | None


class Precedence(msgspec.Struct, frozen=True):
    """Granger's test of whether earlier rows of `cause` help to predict `effect`."""

    cause: str
    effect: str
    f: float | None  # None where the rows are too few or too regular to test
    p: float | None


class Exploration(msgspec.Struct, frozen=True):
    rows: int
    targets: list[str]
    time: str | None
    lags: int
    numbers: list[Numeric]
    categories: list[Categorical]
    kendall: list[Correlation]  # the strongest first
    granger: list[Precedence]


def explore(
    source: Any,
    targets: Names = (),
    *,
    time: str | None = None,
    dates: str | None = None,
    lags: int = 2,
    categories: Names = (),
    form: Format | None = None,
    decimal: str | None = None,
) -> Exploration:
    """Granger's test takes the rows in the order of the column `time`, or else as they stand."""
    if not 1 <= lags <= 50:
        raise InputError("--lags is how many earlier rows Granger's test looks at: give 1 to 50")
    targets = listed(targets)
    with open_sheet(source, form, targets, decimal) as sheet:
        targets = [sheet.name(name, "--target") for name in targets]
        time = time and sheet.name(time, "--time")
        codes = {sheet.name(name, "--category") for name in listed(categories)}
        names = [name for name in sheet.table.header if name and name != time]
        people = {n for n in names if _names_people(sheet, n)}
        found = {n: None if n in codes | people else _as_numbers(sheet, n) for n in names}
        others = [_categorical(sheet, n, n in people) for n, v in found.items() if v is None]
        order = sheet.in_time_order(time, dates) if time else np.arange(sheet.size)
    numbers = {name: values for name, values in found.items() if values is not None}
    if wrong := [name for name in targets if name not in numbers]:
        raise InputError(
            f"{wrong[0]!r} holds neither numbers nor yes and no; give another --target"
        )
    with warnings.catch_warnings(action="ignore"):  # what cannot be computed is reported as None
        kendall = _kendall(numbers, targets)
        granger = [
            Precedence(a, b, *_granger(numbers[a][order], numbers[b][order], lags))
            for a, b in _pairs(kendall, targets)
        ]
        shapes = [_numeric(name, values) for name, values in numbers.items()]
    return Exploration(sheet.size, targets, time, lags, shapes, others, kendall, granger)


def _names_people(sheet: Sheet, name: str) -> bool:
    """Any number of columns can: by a usual name, unless it says yes or no, or by an address."""
    texts = sheet.labels(name).values
    is_usual = plain(name) in GENERIC.usual["user"] and not are_flags(texts)
    return is_usual or any("@" in text for text in texts)


def _as_numbers(sheet: Sheet, name: str) -> Floats | None:
    labels = sheet.labels(name)
    if all(map(is_missing, labels.values)):
        return None
    if are_flags(labels.values):
        return labels.apply(parse_flag, float)
    return sheet.numbers(name).clip(-1e100, 1e100) if sheet.kind_of(name) == "number" else None


def _categorical(sheet: Sheet, name: str, is_person: bool) -> Categorical:
    labels = sheet.labels(name)
    counts = np.bincount(labels.codes[labels.filled()], minlength=len(labels.values))
    top = [] if is_person else np.argsort(-counts, kind="stable")[:10].tolist()
    commonest = {labels.values[at]: int(counts[at]) for at in top if counts[at] >= 5}
    return Categorical(name, sheet.size - int(counts.sum()), int((counts > 0).sum()), commonest)


def _numeric(name: str, values: Floats) -> Numeric:
    filled = values[~np.isnan(values)]
    low, high = float(filled.min()), float(filled.max())
    mean, deviation = float(filled.mean()), float(filled.std(ddof=1)) if high > low else 0.0
    sample = filled[_sample(len(filled), SHAPIRO_ROWS)]
    w, p = _finite(*stats.shapiro(sample)) if len(sample) > 2 and np.ptp(sample) else (None, None)
    outliers = int((abs(filled - mean) > 3 * deviation).sum()) if deviation else 0
    histogram = np.histogram((filled - low) / (high - low or 1), _BARS, (0, 1))[0].tolist()
    empty = len(values) - len(filled)
    return Numeric(name, empty, mean, deviation, low, high, outliers, w, p, histogram)


def _sample(size: int, most: int) -> Any:
    return (
        np.random.default_rng(0).choice(size, most, replace=False) if size > most else slice(None)
    )


def _finite(statistic: float, p: float) -> tuple[float | None, float | None]:
    return (float(statistic), float(p)) if np.isfinite([statistic, p]).all() else (None, None)


def _kendall(numbers: dict[str, Floats], targets: list[str]) -> list[Correlation]:
    """Each target with every column, and the first columns with each other."""
    few = list(numbers)[:MOST_CORRELATED]
    sampled = {name: values[_sample(len(values), KENDALL_ROWS)] for name, values in numbers.items()}
    found = []
    for a, b in combinations(numbers, 2):
        if b in few or a in targets or b in targets:
            both = ~np.isnan(sampled[a] + sampled[b])
            result = stats.kendalltau(sampled[a][both], sampled[b][both], variant="b")
            found.append(Correlation(a, b, *_finite(result.statistic, result.pvalue)))
    return sorted(found, key=lambda pair: 1 if pair.tau is None else -abs(pair.tau))


def _pairs(kendall: list[Correlation], targets: list[str]) -> list[tuple[str, str]]:
    """The targets with each other, and the strongest other pairs, in both directions."""
    pairs = [(c.first, c.second) for c in kendall if c.tau is not None]
    pairs = [p for p in pairs if not targets or (p[0] in targets) != (p[1] in targets)]
    return [*permutations(targets, 2), *(q for p in pairs[:_GRANGER_PAIRS] for q in (p, p[::-1]))]


def _granger(cause: Floats, effect: Floats, lags: int) -> tuple[float | None, float | None]:
    series = np.column_stack([effect, cause])  # statsmodels asks whether the second leads the first
    series = series[~np.isnan(series).any(axis=1)]
    test = library("statsmodels.tsa.stattools").grangercausalitytests
    infeasible = library("statsmodels.tools.sm_exceptions").InfeasibleTestError
    try:
        with contextlib.redirect_stdout(None):  # older versions print their results
            return _finite(*test(series, [lags])[lags][0]["ssr_ftest"][:2])
    except (infeasible, ValueError):
        return None, None
