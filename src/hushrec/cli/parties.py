"""The commands that work on a party's own folder."""

import re
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from hushrec.cli.options import Folder, Json, Text, check_output
from hushrec.cli.terminal import note, print_json, say, table
from hushrec.errors import InputError
from hushrec.registry import SERVED_MODES

Epsilon = Annotated[float, Option(metavar="E", help="The budget for each account and year.")]
People = Annotated[int, Option(metavar="N", min=1, help="The most people expected; it fixes δ.")]
DatabaseUrl = Annotated[
    str, Option(metavar="URL", envvar="HUSHREC_DATABASE", help="An empty PostgreSQL database.")
]
keys = Typer(name="keys", help="Manage API keys, and rotate a party's own keys.")


def init(
    folder: Folder,
    role: Annotated[str, Option(metavar="site|node", help="What this party is.")] = "site",
    mode: Annotated[str, Option(metavar="M", help=", ".join(SERVED_MODES) + ".")] = "shares",
    name: Annotated[Text, Option(metavar="TEXT", help="[default: the folder's]")] = None,
    url: Annotated[Text, Option(metavar="ADDRESS", help="Where others reach it.")] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where it listens.")] = "127.0.0.1",
    port: Annotated[int | None, Option(metavar="P", help="[default: the URL's, or 8700]")] = None,
    database: DatabaseUrl = "",
    epsilon: Epsilon = 8,
    people: People = 100_000,
) -> None:
    """Make a party's folder, with its own keys and database.

    --epsilon and --people are for a lone site in the shares mode. A network or pair has its own.
    """
    from hushrec.store.home import CARD, NETWORK, create_home

    if mode not in SERVED_MODES:
        raise InputError(f"no party serves --mode {mode}; choose from {', '.join(SERVED_MODES)}")
    if role != "site" and (role != "node" or mode not in ("shares", "encrypted")):
        raise InputError("a party is a site, or a node in --mode shares or encrypted")
    name = name or re.sub(r"[^a-z0-9]+", "-", folder.resolve().name.lower()).strip("-") or role
    options = {
        "mode": mode,
        "host": host,
        "database": database,
        "epsilon": epsilon,
        "people": people,
    }
    options |= {} if port is None else {"port": port}
    home = create_home(folder, name, role, url or f"http://127.0.0.1:{port or 8700}", **options)
    say(f"Made the {role} {name} in {folder}, at {home.party.url}. Share only {folder / CARD}.")
    if command := {"shares": "network", "encrypted": "pair"}.get(mode):
        when = "To pool histories with others" if (mode, role) == ("shares", "site") else "Next"
        say(f"{when}, make {NETWORK} with `hushrec {command}`, and put it in {folder}.")
    say(f"Then: hushrec serve {folder}")


def network(
    cards: Annotated[list[Path], Argument(metavar="party.json...", help="The first site leads.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE")] = Path("network.json"),
    epsilon: Epsilon = 8,
    people: People = 100_000,
) -> None:
    """Write the public file that names three nodes, the sites and the budget."""
    from hushrec.privacy.budget import Budget
    from hushrec.protocols.network import Network, Party
    from hushrec.store.documents import read_document, write_document

    check_output(output, *cards)
    parties = [read_document(card, Party, "a party.json from `hushrec init`") for card in cards]
    made = Network.of(parties, Budget.for_people(epsilon, people), people)
    write_document(output, made, public=True)
    say(f"Wrote {output}: ε={epsilon:g}, δ={made.budget.delta:.2g} for each account and year.")
    say("Each party checks that its card is in it, and puts the same file in its folder.")


def serve(
    folder: Folder,
    port: Annotated[
        int | None, Option(metavar="P", min=1, max=65535, help="For a site's further process.")
    ] = None,
    scheduler: Annotated[str, Option(metavar="URL", help="This party's own Dask scheduler.")] = "",
) -> None:
    """Run a site or a node."""
    from hushrec.service import server
    from hushrec.store.home import Home

    home = Home(folder)
    if scheduler and home.party.role != "node" and home.settings.mode != "encrypted":
        raise InputError("only a node, or a site in --mode encrypted, has work for a --scheduler")
    home.scheduler = scheduler
    server.serve(home, port)


def backup(
    folder: Folder,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The file to write.")],
) -> None:
    """Copy a party's keys, settings and database to one file, without any shares."""
    from hushrec.store.backup import back_up
    from hushrec.store.home import Home

    home = Home(folder)
    check_output(output, *folder.iterdir())
    back_up(home, output)
    say(f"Wrote {output}. It holds the party's secret keys, so keep it secret.")


def restore(
    path: Annotated[Path, Argument(metavar="FILE", help="What `backup` wrote.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="A new folder.")],
    database: DatabaseUrl = "",
    erasures: Annotated[
        Path | None, Option(metavar="FILE", help="The site's newest erasures.log.")
    ] = None,
    erasures_lost: Annotated[bool, Option("--erasures-lost", help="Do without it.")] = False,
) -> None:
    """Make a party again from a backup."""
    from hushrec.store import backup as backups

    home = backups.restore(path, folder, database, erasures or erasures_lost)
    if home.settings.holds_members:
        from hushrec.modes.consent import forgetting
        from hushrec.modes.consent.office import Office

        with closing(home.open_database()) as opened:
            forgetting.replay(Office(home, opened))
    say(f"Restored the {home.party.role} {home.party.name}. Next: hushrec serve {folder}")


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
