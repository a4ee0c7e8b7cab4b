"""Handing a table over: `hushrec table key`, `draft` and `protect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from hushrec import tables
from hushrec.cli.options import Json, check_output, grouped
from hushrec.cli.table_options import Layout, Page, SchemaFile, TableFile, written
from hushrec.cli.terminal import note, print_json, say, table
from hushrec.errors import InputError
from hushrec.tables import wording

if TYPE_CHECKING:
    from hushrec.tables.pages import Reported


def key(path: Annotated[Path, Argument(metavar="FILE", help="A new file.")]) -> None:
    """Make the secret key for hashed columns."""
    made = tables.Key.new()
    made.save(path)
    say(f"Wrote {path}, with fingerprint {made.fingerprint}. Back it up, and never hand it over.")


@grouped
def draft(
    path: TableFile,
    layout: Layout,
    output: Annotated[Path | None, written("A new file; by default it is printed.")] = None,
) -> None:
    """Draft a schema, taking no bound or value from the data."""
    from hushrec.data.output import save_bytes

    if output is not None and output.exists():
        raise InputError(f"{output}: exists, and would be lost; give -o another name")
    text = tables.draft_schema(path, form=layout.form())
    if output is None:
        for line in text.removesuffix("\n").split("\n"):
            say(line)
    else:
        save_bytes(output, text.encode())
        say(f"Wrote {output}. Give a treatment to each column that the partner needs.")


@grouped
def protect(
    path: TableFile,
    schema: SchemaFile,
    output: Annotated[Path, written("The CSV file to write.")],
    layout: Layout,
    key: Annotated[Path | None, Option(metavar="FILE", help="The key for hashed columns.")] = None,
    html: Page = None,
    json: Json = False,
) -> None:
    """Hash, noise, keep or drop each column, for a partner."""
    check_outputs([output, html], path, schema, key)
    protection = tables.protect(path, output, schema, key=key, form=layout.form())
    save_page(html, protection)
    if json:
        print_json(protection)
        return
    table(*wording.treatments(protection))
    say()
    for line in protection.statement:
        say(line)
    if protection.key_fingerprint:
        say(f"The key's fingerprint is {protection.key_fingerprint}.")
    say(f"Wrote {protection.rows:,} rows to {output}.")
    counts = "; ".join(f"{what}: {count:,}" for what, count in protection.for_owner.items())
    note(f"For your eyes only. Dropped: {', '.join(protection.dropped) or 'no column'}; {counts}.")


def check_outputs(outputs: list[Path | None], *inputs: Path | None) -> None:
    given = [output for output in outputs if output is not None]
    if len({output.resolve() for output in given}) < len(given):
        raise InputError(f"{given[0]}: two outputs have this name; give each its own")
    for output in given:
        check_output(output, *inputs)


def save_page(path: Path | None, report: "Reported") -> None:
    if path is not None:
        from hushrec.data.output import save_bytes

        save_bytes(path, tables.as_html(report).encode())
