"""What is done to each column of a table before it is handed over. docs/tables.md has the form."""

import math
import os
import tomllib
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from hushrec.data.cells import clean_id, parse_flag
from hushrec.data.files import as_utf8
from hushrec.data.output import read_bytes
from hushrec.data.table import tidy
from hushrec.errors import InputError
from hushrec.privacy.budget import DEFAULT_EPSILON, EPSILON_RANGE

VERSION = 1
MOST_STEPS = 100_000
Bounded = Annotated[float, Meta(ge=-1e15, le=1e15)]


class _Strict(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Keep(_Strict, tag="keep", tag_field="treatment", frozen=True):
    pass


class Drop(_Strict, tag="drop", tag_field="treatment", frozen=True):
    pass


class Hash(_Strict, tag="hash", tag_field="treatment", frozen=True):
    scope: str | None = None  # columns of one scope can be joined; by default the column's name


class Noise(_Strict, tag="noise", tag_field="treatment", frozen=True):
    low: Bounded
    high: Bounded
    step: Annotated[float, Meta(ge=1e-15, le=1e15)] | None = None
    empty: Bounded | None = None  # what an empty cell counts as; by default the middle
    share: Annotated[float, Meta(ge=0.01, le=100)] = 1  # of ε, beside the other columns

    def __post_init__(self) -> None:
        if not self.high - self.low >= 1e-9:
            raise ValueError("`high` must be above `low`")
        if self.empty is not None and not self.low <= self.empty <= self.high:
            raise ValueError("`empty` must be from `low` to `high`")
        if not 1 <= self.grid()[2] <= MOST_STEPS:
            raise ValueError(f"`step` must fit 1 to {MOST_STEPS:,} times between the bounds")

    def grid(self) -> tuple[Decimal, Decimal, int]:
        """The lowest value, the step, and the number of steps. Every output lies on this grid."""
        low, high = Decimal(repr(self.low)), Decimal(repr(self.high))
        usual = Decimal(10) ** (math.floor(math.log10(high - low)) - 3)
        step = usual if self.step is None else Decimal(repr(self.step))
        return low, step, int((high - low) / step)


class Randomise(_Strict, tag="randomise", tag_field="treatment", frozen=True):
    values: Annotated[list[str | bool | int | float], Meta(min_length=2, max_length=10_000)]
    share: Annotated[float, Meta(ge=0.01, le=100)] = 1

    def __post_init__(self) -> None:
        if len(set(map(self.spelling, self.texts()))) < len(self.values):
            raise ValueError("`values` holds one value twice")

    def texts(self) -> list[str]:
        return [str(v).lower() if isinstance(v, bool) else str(v) for v in self.values]

    def spelling(self, text: str) -> str | bool:
        """Case does not matter. Where `values` are true and false, so are yes and no, 1 and 0."""
        is_flag = isinstance(self.values[0], bool) or isinstance(self.values[1], bool)
        flag = parse_flag(text) if is_flag else None
        return clean_id(tidy(text)).casefold() if flag is None else flag


Treatment = Keep | Drop | Hash | Noise | Randomise


class _Settings(_Strict, frozen=True):
    version: Literal[1] = 1
    epsilon: Annotated[float, Meta(ge=EPSILON_RANGE[0], le=EPSILON_RANGE[1])] = DEFAULT_EPSILON
    person: str | None = None  # None finds the column by its usual names, and "" means none
    max_rows: Annotated[int, Meta(ge=1, le=10_000)] | None = None
    decimal: Literal[".", ","] | None = None


class Schema(_Settings, frozen=True):
    """Make one with `Schema.of`, which checks it."""

    columns: dict[str, Treatment] = {}

    @classmethod
    def of(cls, source: "SchemaSource") -> "Schema":
        """From a TOML file, or from a mapping of the same shape."""
        if isinstance(source, Schema):
            return _checked(msgspec.to_builtins(source), "the schema")
        if isinstance(source, Mapping):
            return _checked(dict(source), "the schema")
        data = read_bytes(source, "a schema, such as `hushrec table draft` writes", 2**22)
        try:
            text = b"".join(as_utf8(str(source), [data], None)).decode() if data.strip() else ""
            return _checked(tomllib.loads(text), source)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(
                f"{source}: not TOML ({error}); correct it, with straight quotes around any text"
            ) from None

    def shares(self) -> dict[str, float]:
        """The columns that ε covers, and each one's fraction of it."""
        shares = {n: t.share for n, t in self.columns.items() if isinstance(t, Noise | Randomise)}
        return {name: share / sum(shares.values()) for name, share in shares.items()}


SchemaSource = Schema | Mapping[str, Any] | str | os.PathLike[str]


def _checked(given: dict[str, Any], source: object) -> Schema:
    if isinstance(version := given.get("version"), int) and version > VERSION:
        raise InputError(f"{source}: this schema is for a newer hushrec; upgrade")
    columns = given.pop("columns", None)
    if not isinstance(columns, Mapping):
        raise InputError(f"{source}: list the columns under a line that says [columns]")
    place = "above [columns]"
    try:
        settings, treatments = msgspec.convert(given, _Settings), {}
        for name, entry in columns.items():
            place = f"column {name!r}"
            entry = {"treatment": entry} if isinstance(entry, str) else entry
            treatments[str(name)] = msgspec.convert(entry, Treatment)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{source}, {place}: {error}; settings go above [columns], and a treatment is keep,"
            " drop, hash, noise (with low and high) or randomise (with values)"
        ) from None
    if all(isinstance(treatment, Drop) for treatment in treatments.values()):
        raise InputError(f"{source}: every column is dropped; give one another treatment")
    return Schema(**msgspec.structs.asdict(settings), columns=treatments)
