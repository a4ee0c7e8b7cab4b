"""The commands for API keys and a party's own keys."""

from contextlib import closing
from typing import Annotated

from typer import Argument, Option, Typer

from hushrec.cli.options import Folder, Json
from hushrec.cli.terminal import note, print_json, say, table
from hushrec.errors import InputError

keys = Typer(name="keys", help="Manage API keys, and rotate a party's own keys.")


@keys.command()
def add(
    folder: Folder,
    name: Annotated[str, Argument(metavar="NAME", help="It appears in the public ledger.")],
    scope: Annotated[
        list[str], Option(metavar="S", help="Such as catalog or tickets; repeatable.")
    ],
) -> None:
    """Make an API key, and print it once."""
    from hushrec.site import api_keys
    from hushrec.store.home import Home

    with closing(Home(folder).open_database()) as database, database.writing() as tx:
        key = api_keys.add(tx, name, scope)
    print(key)
    note("Only its hash is stored, so it cannot be shown again.")


@keys.command("list")
def list_keys(folder: Folder, json: Json = False) -> None:
    """Show the API keys' names and scopes."""
    from hushrec.site import api_keys
    from hushrec.store.home import Home

    with closing(Home(folder).open_database()) as database, database.reading() as tx:
        listed = api_keys.listed(tx)
    if json:
        print_json(listed)
    else:
        table(("name", "scopes"), [(name, " ".join(scopes)) for name, scopes in listed.items()])


@keys.command()
def revoke(folder: Folder, name: Annotated[str, Argument(metavar="NAME")]) -> None:
    """Stop an API key from working, at once."""
    from hushrec.site import api_keys
    from hushrec.store.home import Home

    with closing(Home(folder).open_database()) as database, database.writing() as tx:
        api_keys.revoke(tx, name)
    say(f"Revoked {name}.")


@keys.command()
def rotate(
    folder: Folder,
    force: Annotated[bool, Option("--force", help="Even if a round would be lost.")] = False,
) -> None:
    """Replace a party's own keys. Everyone who pins them then needs the new ones."""
    from hushrec.modes.shares.node.records import holds_shares
    from hushrec.store.home import CARD, NETWORK, Home

    home = Home(folder)
    with closing(home.open_database()) as database, database.reading() as tx:
        if holds_shares(tx) and not force:
            raise InputError(
                "this node holds shares, which would be lost; close the round, or --force"
            )
    home.rotate_keys()
    home.open_database().close()  # enters the change in the ledger
    say(f"Made new keys. Share {folder / CARD}, renew any {NETWORK}, and restart every party.")
