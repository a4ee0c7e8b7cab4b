"""`hushrec vendor …`: a site in the tokens mode, and the group that it synchronises with."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from hushrec.cli.options import Calling, EventsFile, Json, Reading, grouped
from hushrec.cli.terminal import note, print_json, say, table
from hushrec.cli.training import describe

Cards = Annotated[list[Path] | None, Argument(metavar="party.json...")]
commands = Typer(name="vendor", help="Run a site in the tokens mode, alone or in a group.")


@commands.command("import")
@grouped
def import_events(
    path: EventsFile,
    calling: Calling,
    reading: Reading,
    public_items: Annotated[
        bool, Option("--public-items", help="Add the items that the catalog lacks to it.")
    ] = False,
    again: Annotated[
        bool, Option("--again", help="None of these events was imported before.")
    ] = False,
    json: Json = False,
) -> None:
    """Count earlier events, as if each person's device had made the exchanges."""
    from hushrec.modes.tokens import importing
    from hushrec.protocols.tokens.collections import Visits

    site, _ = calling.connect()
    site.call("GET", "/v1/tokens/terms")  # fail before the file is read, not after
    events = reading.events(path, None)
    visits = Visits.of(events.user, events.item, events.time)
    exchanges = importing.send(site, events.items, visits, public_items=public_items, again=again)
    if json:
        print_json({"events": len(events), "exchanges": exchanges, "skipped": events.skipped})
        return
    for line in describe(events.summary()):
        note(line)
    say(f"Counted {exchanges:,} exchanges. The site was sent no user id, and keeps no history.")
    if rest := len(events) - exchanges:
        say(f"Passed over {rest:,} events: repeats, or items that the catalog lacks.")


@commands.command()
@grouped
def join(calling: Calling, cards: Cards = None, json: Json = False) -> None:
    """Synchronise with exactly these vendors, or use this one supplier. They must name you too."""
    _call(calling, "PUT", "group", _read(cards), json)


@commands.command()
@grouped
def supply(calling: Calling, cards: Cards = None, json: Json = False) -> None:
    """Hold the item collections for exactly these vendors."""
    _call(calling, "PUT", "supplied", _read(cards), json)


@commands.command()
@grouped
def leave(calling: Calling, json: Json = False) -> None:
    """Leave the group with your counts. Keep the site running until the others have heard."""
    _call(calling, "POST", "group/leave", None, json)


@commands.command()
@grouped
def status(calling: Calling, json: Json = False) -> None:
    """Show the site's kind, its last edition and its peers."""
    _call(calling, "GET", "status", None, json)


def _read(cards: list[Path] | None) -> dict[str, object]:
    from hushrec.protocols.network import Party
    from hushrec.store.documents import read_document

    wanted = "a party.json from `hushrec init`"
    return {"cards": [read_document(card, Party, wanted) for card in cards or ()]}


def _call(calling: Calling, method: str, route: str, body: object, json: bool) -> None:
    from hushrec.modes.tokens.forms import Status

    now: Status = calling.connect()[0].call(method, f"/v1/tokens/{route}", body, reply=Status)
    if json:
        print_json(now)
        return
    terms = now.terms
    say(
        f"Item collections: {terms.item_collections}. User collections: {terms.user_collections}."
        f" Ranking: {terms.ranking}."
    )
    say(f"{now.items:,} items, and {now.holders:,} collections held for people.")
    if terms.item_collections != "supplier":
        say(f"Last change: {_dated(now.serial)}. A new edition needs {now.waiting} more people.")
    if now.peers:
        rows = [(peer.name, _dated(peer.serial), peer.problem) for peer in now.peers]
        table(("peer", "its edition", "problem"), rows)
    if now.supplied:
        say("Supplies " + ", ".join(now.supplied) + ".")


def _dated(serial: int) -> str:
    """A serial number is a time in milliseconds."""
    return (
        f"{datetime.fromtimestamp(serial / 1000, UTC):%Y-%m-%d %H:%M:%S} UTC" if serial else "none"
    )
