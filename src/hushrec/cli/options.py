"""Options that several commands share. Each group is a dataclass that `grouped` spreads out."""

import dataclasses
import functools
import inspect
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

from typer import Argument, Option

import hushrec
from hushrec.errors import InputError
from hushrec.registry import DEFAULT_MODE, MODES

if TYPE_CHECKING:
    from hushrec.api import Options
    from hushrec.client.pins import Pins
    from hushrec.client.transport import Transport
    from hushrec.models.query import Filters

EventsFile = Annotated[Path, Argument(metavar="EVENTS", help="Who borrowed or bought what.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that `train` wrote.")]
Json = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]
Count = Annotated[int, Option("-n", metavar="N", help="How many items a list holds.")]
Folder = Annotated[Path, Argument(metavar="DIR", help="The party's folder.")]
Pinned = Annotated[
    Path | None, Option(metavar="FILE", envvar="HUSHREC_PINS", help="network.json or party.json.")
]
Text = str | None
Texts = list[str] | None


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Turn each dataclass parameter of a command into one option for each of its fields."""
    own = inspect.signature(command).parameters.values()
    groups = {p.name: p.annotation for p in own if isinstance(p.annotation, type)}

    @functools.wraps(command)
    def spread(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(*(values.pop(field.name) for field in dataclasses.fields(group)))
        command(**values)

    parameters = [p for p in own if p.name not in groups]
    for group in groups.values():
        parameters += inspect.signature(group).parameters.values()
    spread.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [p.replace(kind=p.KEYWORD_ONLY) for p in parameters]
    )
    spread.__annotations__ = {p.name: p.annotation for p in parameters}
    return spread


def _column(what: str) -> Any:
    return Option(metavar="NAME", help=f"The column of {what}.")


@dataclass
class Reading:
    user_column: Annotated[Text, _column("users")] = None
    item_column: Annotated[Text, _column("items")] = None
    kind_column: Annotated[Text, _column("kinds of event; '' for none")] = None
    value_column: Annotated[Text, _column("ratings; '' for none")] = None
    time_column: Annotated[Text, _column("dates; '' for none")] = None
    basket_column: Annotated[Text, _column("orders; '' for none")] = None
    quantity_column: Annotated[Text, _column("quantities; '' for none")] = None
    status_column: Annotated[Text, _column("order statuses; '' for none")] = None
    encoding: Annotated[Text, Option(metavar="NAME", help="Such as cp1250.")] = None
    separator: Annotated[Text, Option(metavar="TEXT", help="What divides the columns.")] = None
    skip: Annotated[int | None, Option(metavar="N", help="Lines above the header.")] = None
    sheet: Annotated[Text, Option(metavar="NAME", help="The sheet of a workbook.")] = None
    dates: Annotated[Text, Option(metavar="ORDER", help="dmy, mdy, ymd or a format.")] = None
    weight: Annotated[Texts, Option(metavar="KIND=W", help="A kind's weight, 0 to 1.")] = None
    min_rating: Annotated[float | None, Option(metavar="R", help="Less is a dislike.")] = None
    drop_user: Annotated[Texts, Option(metavar="ID", help="Leave this user out.")] = None
    drop_outsized: Annotated[bool, Option("--drop-outsized", help="Leave them all out.")] = False

    def events(self, path: Path, catalog: "hushrec.Catalog | None") -> "hushrec.Events":
        options = {name.removesuffix("_column"): value for name, value in vars(self).items()}
        options["weights"] = _numbers("--weight", options.pop("weight"))
        options["drop_users"] = options.pop("drop_user") or ()
        return hushrec.read_events(path, catalog=catalog, **options)


@dataclass
class CatalogReading:
    catalog_item_column: Annotated[Text, _column("the catalog's ids")] = None
    catalog_encoding: Annotated[Text, Option(metavar="NAME", help="As --encoding.")] = None
    catalog_separator: Annotated[Text, Option(metavar="TEXT", help="As --separator.")] = None
    catalog_skip: Annotated[int | None, Option(metavar="N", help="As --skip.")] = None
    catalog_sheet: Annotated[Text, Option(metavar="NAME", help="As --sheet.")] = None
    catalog_dates: Annotated[Text, Option(metavar="ORDER", help="As --dates.")] = None

    def read_from(self, path: Path) -> "hushrec.Catalog":
        """An error names this group's options: --catalog-skip where the reader says --skip."""
        names = (field.name for field in dataclasses.fields(CatalogReading))
        options = {name.split("_")[1]: getattr(self, name) for name in names}
        try:
            return hushrec.read_catalog(path, **options)
        except InputError as error:
            named = re.sub(f"--(?={'|'.join(options)})", "--catalog-", str(error))
            raise InputError(named) from None


@dataclass
class CatalogFile(CatalogReading):
    catalog: Annotated[Path | None, Option(metavar="FILE", help="The public items.")] = None

    def read(self) -> "hushrec.Catalog | None":
        return None if self.catalog is None else self.read_from(self.catalog)


@dataclass
class Training:
    mode: Annotated[str, Option(metavar="M", help=", ".join(MODES) + ".")] = DEFAULT_MODE
    model: Annotated[
        Text, Option(metavar="NAME", help="ease, popular, or another of the mode's.")
    ] = None
    epsilon: Annotated[
        float | None, Option(metavar="E", help="Smaller is more private.  [default: 8]")
    ] = None
    public_items: Annotated[
        bool, Option("--public-items", help="The model may name any item in the events.")
    ] = False
    working_set: Annotated[
        int | None, Option(metavar="N", help="The most items to pair.  [default: 4000]")
    ] = None
    fraction: Annotated[
        float | None, Option(metavar="F", help="Spend this much of the budget.  [default: 1]")
    ] = None
    base: Annotated[Path | None, Option(metavar="MODEL", help="Build on this model.")] = None
    delta: Annotated[float | None, Option(metavar="D", help="At most 1e-6.")] = None
    scheme: Annotated[Text, Option(metavar="S", help="encrypted: bfv, elgamal or paillier.")] = None
    neighbours: Annotated[
        int | None, Option(metavar="K", help="encrypted: about so many.  [default: 200]")
    ] = None
    similarity: Annotated[
        float | None, Option(metavar="COSINE", help="encrypted: all neighbours this near.")
    ] = None
    minting: Annotated[Text, Option(metavar="HOW", help="tokens: keyed or random.")] = None
    projection: Annotated[
        int | None, Option(metavar="X", help="cohorts: compare members on X items.")
    ] = None

    def options(self, catalog: "hushrec.Catalog | None") -> "Options":
        own = {name: value for name, value in vars(self).items() if name != "mode"}
        base = None if self.base is None else hushrec.load(self.base)
        return cast("Options", own | {"catalog": catalog, "base": base})


@dataclass
class Filtering:
    offset: Annotated[int, Option(metavar="N", help="Skip the first N, for paging.")] = 0
    include_seen: Annotated[bool, Option("--include-seen", help="Allow history items.")] = False
    exclude: Annotated[Texts, Option(metavar="ITEM", help="Never this item.")] = None
    category: Annotated[Texts, Option(metavar="NAME", help="Only these categories.")] = None
    vendor: Annotated[Texts, Option(metavar="NAME", help="Only these vendors.")] = None
    candidate: Annotated[Texts, Option(metavar="ITEM", help="Only these items.")] = None
    pin: Annotated[Texts, Option(metavar="ITEM", help="Put this item first.")] = None
    boost: Annotated[Texts, Option(metavar="ITEM=F", help="Multiply its score by F.")] = None

    def filters(self) -> "Filters":
        return {
            "offset": self.offset,
            "include_seen": self.include_seen,
            "exclude": self.exclude or (),
            "categories": self.category or (),
            "vendors": self.vendor or (),
            "candidates": self.candidate or None,
            "pins": self.pin or (),
            "boosts": _numbers("--boost", self.boost),
        }


@dataclass
class Calling:
    site: Annotated[
        str,
        Option(
            metavar="URL|DIR",
            envvar="HUSHREC_SITE",
            help="The site's address, with a key in HUSHREC_API_KEY, or its own folder.",
        ),
    ] = "."
    pins: Pinned = None

    def connect(self) -> "tuple[Transport, Pins | None]":
        from hushrec.client.pins import connect

        return connect(self.site, self.pins, os.environ.get("HUSHREC_API_KEY", "").strip())


def required(pins: "Pins | None") -> "Pins":
    if pins is None:
        raise InputError("give --pins network.json: keys must not come from the server itself")
    return pins


def check_output(output: Path, *inputs: Path | None) -> None:
    """Fail before the work, not after it."""
    if output.is_dir() or not output.resolve().parent.is_dir():
        raise InputError(f"{output}: cannot be written; name a file in a folder that exists")
    if output.exists() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise InputError(
            f"{output}: this is also an input, and would be lost; give -o another name"
        )


def _numbers(option: str, pairs: Texts) -> dict[str, float]:
    try:
        return {name: float(number) for name, number in (p.rsplit("=", 1) for p in pairs or ())}
    except ValueError:
        raise InputError(f"{option} takes a name, = and a number, such as view=0.2") from None
