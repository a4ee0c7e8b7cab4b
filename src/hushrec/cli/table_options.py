"""Options that the `hushrec table` commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from hushrec.cli.options import Text, Texts

if TYPE_CHECKING:
    from hushrec.data.read_table import Format

TableFile = Annotated[Path, Argument(metavar="FILE", help="A table with a header.")]
SchemaFile = Annotated[Path, Option(metavar="FILE", help="Each column's treatment.")]
Targets = Annotated[Texts, Option(metavar="COLUMN", help="A column to predict. May be repeated.")]
Positive = Annotated[Text, Option(metavar="VALUE", help="The target's value that means yes.")]
Codes = Annotated[Texts, Option(metavar="COLUMN", help="Its numbers are codes, not amounts.")]
Decimal = Annotated[Text, Option(metavar="MARK", help="The decimal mark: . or ,")]
Dates = Annotated[Text, Option(metavar="ORDER", help="dmy, mdy, ymd or a format.")]
Seed = Annotated[int, Option(metavar="N", help="Picks the split, never the noise.")]
Page = Annotated[Path | None, Option(metavar="FILE", help="Also write a report, as HTML.")]


def written(what: str) -> Any:
    return Option("--output", "-o", metavar="FILE", help=what)


def column(what: str) -> Any:
    return Option(metavar="NAME", help=f"The column of {what}; '' for none.")


@dataclass
class Layout:
    encoding: Annotated[Text, Option(metavar="NAME", help="Such as cp1250.")] = None
    separator: Annotated[Text, Option(metavar="TEXT", help="What divides the columns.")] = None
    skip: Annotated[int | None, Option(metavar="N", help="Lines above the header.")] = None
    sheet: Annotated[Text, Option(metavar="NAME", help="The sheet of a workbook.")] = None

    def form(self) -> "Format":
        from hushrec.data.read_table import Format

        return Format(**vars(self))


@dataclass
class Roles:
    user_column: Annotated[Text, column("customers")] = None
    time_column: Annotated[Text, column("dates")] = None
    kind_column: Annotated[Text, column("kinds of event")] = None
    item_column: Annotated[Text, column("items")] = None
    basket_column: Annotated[Text, column("orders")] = None
    status_column: Annotated[Text, column("order statuses")] = None
    quantity_column: Annotated[Text, column("quantities")] = None
    price_column: Annotated[Text, column("prices of one unit")] = None
    amount_column: Annotated[Text, column("each row's whole amount")] = None

    def columns(self) -> dict[str, Any]:
        return {name.removesuffix("_column"): value for name, value in vars(self).items()}
