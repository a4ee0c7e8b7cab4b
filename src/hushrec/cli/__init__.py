"""The `hushrec` command. Its modules import heavy libraries only inside a command."""

import atexit
import gc
import sys
from typing import Annotated

import typer

import hushrec
from hushrec import progress
from hushrec.cli import (
    audit,
    backups,
    catalog,
    compare,
    demo,
    keys,
    ledger,
    lists,
    pairing,
    parties,
    rounds,
    table,
    terminal,
    training,
    vendor,
)
from hushrec.errors import HushrecError

app = typer.Typer(
    help="Recommendations without a database of what each person read or bought.",
    add_completion=False,
    pretty_exceptions_enable=False,  # they can print local variables, which hold histories
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _command in (
    demo.demo,
    training.inspect,
    training.train,
    lists.recommend,
    lists.similar,
    training.evaluate,
    compare.compare,
    audit.audit,
    training.refresh,
    lists.export,
    parties.init,
    parties.network,
    pairing.pair,
    parties.serve,
    rounds.publish,
    rounds.contribute,
    catalog.company,
    backups.backup,
    backups.restore,
):
    app.command()(_command)
for _group in (
    catalog.catalog,
    rounds.rounds,
    keys.keys,
    ledger.ledger,
    vendor.commands,
    table.commands,
):
    app.add_typer(_group)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version or context.invoked_subcommand is None:
        print(f"hushrec {hushrec.__version__}" if version else context.get_help())
        raise typer.Exit


def main() -> None:
    atexit.register(gc.freeze)  # collecting at exit would take a quarter of a short command's time
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    if sys.stderr.isatty():
        progress.display.set(terminal.progress_bar)
    try:
        sys.exit(app(prog_name="hushrec", standalone_mode=False))
    except (HushrecError, OSError) as error:
        terminal.note(f"error: {error}")
        sys.exit(1)
    except typer.TyperException as error:
        terminal.note(f"error: {error.format_message().rstrip('.')}; see --help")
        sys.exit(2)
