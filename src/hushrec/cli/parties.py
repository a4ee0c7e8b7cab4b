"""The commands that make a party, join it to others and run it."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hushrec.cli.options import Folder, Text, check_output
from hushrec.cli.terminal import say
from hushrec.errors import InputError
from hushrec.registry import SERVED_MODES

Epsilon = Annotated[float, Option(metavar="E", help="The budget for each account and year.")]
People = Annotated[int, Option(metavar="N", min=1, help="The most people expected; it fixes δ.")]
DatabaseUrl = Annotated[
    str, Option(metavar="URL", envvar="HUSHREC_DATABASE", help="An empty PostgreSQL database.")
]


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
