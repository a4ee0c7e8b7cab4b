"""`hushrec table …`: protect, explore and predict from tables."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from hushrec import tables
from hushrec.cli.options import EventsFile, Json, Text, Texts, grouped
from hushrec.cli.table_options import (
    Codes,
    Dates,
    Decimal,
    Layout,
    Page,
    Roles,
    Seed,
    TableFile,
    Targets,
    written,
)
from hushrec.cli.table_predict import compare, predict, train
from hushrec.cli.table_protect import check_outputs, draft, key, protect, save_page
from hushrec.cli.terminal import note, print_json, say, table
from hushrec.errors import InputError
from hushrec.tables import wording

commands = Typer(name="table", help="Protect, explore and predict from tables.")


@grouped
def explore(
    path: TableFile,
    layout: Layout,
    output: Annotated[Path | None, written("The HTML report to write.")] = None,
    target: Targets = None,
    time: Annotated[Text, Option(metavar="COLUMN", help="Orders the rows for Granger.")] = None,
    lags: Annotated[int, Option(metavar="N", help="How many earlier rows count.")] = 2,
    category: Codes = None,
    dates: Dates = None,
    decimal: Decimal = None,
    json: Json = False,
) -> None:
    """Report on correlations, precedence, normality and outliers."""
    if output is None and not json:
        raise InputError("name the report with -o FILE.html, or give --json")
    check_outputs([output], path)
    found = tables.explore(
        path,
        target or (),
        time=time,
        dates=dates,
        lags=lags,
        categories=category or (),
        form=layout.form(),
        decimal=decimal,
    )
    save_page(output, found)
    if json:
        print_json(found)
    else:
        say(f"Wrote {output}, on {found.rows:,} rows. It is exact: keep it as you keep the table.")


@grouped
def loyalty(
    path: EventsFile,
    roles: Roles,
    layout: Layout,
    output: Annotated[Path | None, written("A CSV of each customer's figures.")] = None,
    html: Page = None,
    days: Annotated[int, Option(metavar="N", help="Who returns within so many days?")] = 90,
    cutoff: Annotated[
        datetime | None,
        Option(metavar="DATE", formats=["%Y-%m-%d"], help="Look at customers as on this day."),
    ] = None,
    count: Annotated[Texts, Option(metavar="KIND=AS", help="Such as scan=view.")] = None,
    smallest: Annotated[int, Option(metavar="N", help="Customers in a rule or bar.")] = 20,
    dates: Dates = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Tell which customers will come back, and by what rules."""
    import msgspec

    from hushrec.data.csv_output import save_csv

    check_outputs([output, html], path)
    counted_as = {kind: meaning for kind, _, meaning in (c.rpartition("=") for c in count or ())}
    if "" in counted_as:
        raise InputError("--count takes a kind, = and what it counts as, such as scan=view")
    activity = tables.read_activity(
        path, form=layout.form(), dates=dates, counted_as=counted_as, **roles.columns()
    )
    moment = None if cutoff is None else cutoff.replace(tzinfo=UTC).timestamp()
    found = tables.assess_loyalty(
        activity, smallest=smallest, days=days, cutoff=moment, counted_as=counted_as, seed=seed
    )
    if output is not None:
        save_csv(output, *wording.customers(found))
    save_page(html, found)
    if json:  # this output may end up in a log, so it names nobody
        summary = {"customers": len(found.customers), "skipped": activity.skipped}
        print_json(msgspec.structs.asdict(found) | summary)
        return
    for why, rows in activity.skipped.items():
        note(f"Skipped {rows:,} of the rows: {why}.")
    table(*wording.rules(found))
    say()
    for line in wording.outlook(found):
        say(line)
    say(f"Wrote {output}." if output else "-o FILE lists the customers, and --html draws a chart.")


for _command in key, draft, protect, explore, train, predict, compare, loyalty:
    commands.command()(_command)
