"""The commands that call a running party."""

from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

from typer import Argument, Option, Typer

import hushrec
from hushrec.cli.options import (
    Calling,
    CatalogReading,
    EventsFile,
    Json,
    ModelFile,
    Reading,
    grouped,
    required,
)
from hushrec.cli.terminal import note, print_json, say, table
from hushrec.cli.training import describe
from hushrec.errors import InputError, RefusedError

if TYPE_CHECKING:
    from hushrec.data.histories import Histories
    from hushrec.modes.shares.forms import Status

Items = Annotated[list[str], Argument(metavar="ITEM...")]
Company = Annotated[str | None, Option(metavar="NAME", help="Whose products, in consent mode.")]
catalog = Typer(name="catalog", help="Change a site's catalog.")
rounds = Typer(name="round", help="Open and close rounds, and see the budget.")


@grouped
def publish(path: ModelFile, calling: Calling, json: Json = False) -> None:
    """Have a site serve a private model, if the year's budget allows."""
    from hushrec.models import file
    from hushrec.modes.shares.evidence import releases_of
    from hushrec.modes.shares.forms import Status

    model = hushrec.load(path)
    releases_of(model)  # an exact model must not even be sent
    transport, _ = calling.connect()
    reply = transport.send("POST", "/v1/publish", content=file.encode(model.contents))
    note(f"Published at {transport.url}.")
    _show(transport.decoded(reply, Status), json)


@grouped
def contribute(path: EventsFile, calling: Calling, reading: Reading, json: Json = False) -> None:
    """Contribute an export, as if from each user's device. Rerun to resume."""
    from hushrec.client.device import fetch_model
    from hushrec.modes.encrypted import forms, uploading
    from hushrec.modes.shares import contributing

    transport, pins = calling.connect()
    pins = required(pins)

    def read() -> "tuple[Histories, hushrec.Catalog]":
        items = fetch_model(transport, pins.party).catalog
        events = reading.events(path, items)
        for line in describe(events.summary()):
            note(line)
        return events.histories(), items

    if pins.pair:
        outcomes = uploading.Uploader.fetch(transport, pins.pair).contribute(read()[0])
        found = {"counted": outcomes.pop("", 0), "already": outcomes.pop(forms.ALREADY, 0)}
        text = "Uploaded {counted:,} profiles, and left {already:,} to the members themselves."
    else:
        round_ = contributing.OpenRound.fetch(transport, pins)
        outcomes = contributing.contribute(round_, *read())
        found = {"round": round_.notice.number, "counted": outcomes.pop(contributing.COUNTED, 0)}
        found["already"] = outcomes.pop(contributing.ALREADY, 0)
        text = "Round {round}: {counted:,} people counted now, and {already:,} tickets used before."
    if json:
        print_json(found | {"refused": outcomes})
    else:
        say(text.format(**found))
    if outcomes:
        raise RefusedError("; ".join(f"{n:,} refused ({why})" for why, n in outcomes.items()))


@catalog.command("import")
@grouped
def import_catalog(
    path: Annotated[Path, Argument(metavar="FILE")],
    calling: Calling,
    reading: CatalogReading,
    replace: Annotated[bool, Option("--replace", help="Remove all other items.")] = False,
    company: Company = None,
) -> None:
    """Add or update the items in a file."""
    body = {"items": reading.read_from(path).items}
    if company:
        if replace:
            raise InputError("a company's products cannot be replaced; hide those that are gone")
        listed = calling.connect()[0].call("PATCH", _catalog_path(company), body)["items"]
        say(f"Listed {listed:,} products.")
        return
    size = calling.connect()[0].call("PUT" if replace else "PATCH", "/v1/catalog", body)["items"]
    say(f"The catalog has {size:,} items. The model follows shortly, at no cost in budget.")


@catalog.command()
@grouped
def hide(
    items: Items,
    calling: Calling,
    undo: Annotated[bool, Option("--undo", help="Show them again.")] = False,
    company: Company = None,
) -> None:
    """Take items out of every list, at once."""
    calling.connect()[0].call(
        "POST", _catalog_path(company) + "/hide", {"items": items, "hidden": not undo}
    )
    say("Shown again." if undo else "Hidden.")


@grouped
def company(
    name: Annotated[str, Argument(metavar="NAME", help="Lower-case letters, digits and dashes.")],
    url: Annotated[str, Argument(metavar="URL", help="Its site; every link must lie on it.")],
    calling: Calling,
    points_a_list: Annotated[int | None, Option(metavar="N", help="At first, 1.")] = None,
    daily_cap: Annotated[int | None, Option(metavar="N", help="In points. At first, 1000.")] = None,
) -> None:
    """Register a company at a consent site and print its key, or change its price and cap."""
    terms = {"name": name, "site": url, "points_a_list": points_a_list, "daily_cap": daily_cap}
    terms = {term: value for term, value in terms.items() if value is not None}
    if key := calling.connect()[0].call("POST", "/v1/operator/companies", terms)["key"]:
        print(key)
    note("Give the company this key; it cannot be shown again." if key else "Changed its terms.")


@rounds.command("open")
@grouped
def open_round(
    calling: Calling,
    fraction: Annotated[
        float | None, Option(metavar="F", help="Of the year's budget, for the whole cycle.")
    ] = None,
    people: Annotated[int | None, Option(metavar="N", help="How many you expect.")] = None,
    json: Json = False,
) -> None:
    """Begin a cycle of rounds. The schedule carries on from there."""
    _run_round(calling, "POST", "/v1/round/open", {"fraction": fraction, "people": people}, json)


@rounds.command("close")
@grouped
def close_round(
    calling: Calling,
    number: Annotated[int | None, Argument(metavar="[N]", help="Only if it is this one.")] = None,
    abandon: Annotated[bool, Option("--abandon", help="Release nothing; it stays spent.")] = False,
    empty: Annotated[bool, Option("--empty", help="Even if nobody has contributed.")] = False,
    json: Json = False,
) -> None:
    """Release the open round, and open the next of its cycle."""
    last = (calling.connect()[0].call("GET", "/v1/status")["rounds"] or [{}])[-1]
    if (last.get("state"), last.get("people")) == ("open", 0) and not (empty or abandon):
        raise RefusedError(
            f"nobody has contributed to round {last['number']}, so closing it would waste its"
            " budget; wait, or give --empty"
        )
    closing = {"abandon": abandon, "round": last.get("number") if number is None else number}
    _run_round(calling, "POST", "/v1/round/close", closing, json)


@rounds.command()
@grouped
def status(calling: Calling, json: Json = False) -> None:
    """Show every round, and how much of the budget is spent."""
    _run_round(calling, "GET", "/v1/status", None, json)


def _catalog_path(company: str | None) -> str:
    return f"/v1/companies/{quote(company, '')}/products" if company else "/v1/catalog"


def _run_round(calling: Calling, method: str, path: str, body: object, json: bool) -> None:
    from hushrec.modes.shares.forms import Status

    _show(calling.connect()[0].call(method, path, body, reply=Status), json)


def _show(found: "Status", json: bool) -> None:
    if json:
        print_json(found)
        return
    rows = [
        (
            *(str(r.number), r.kind, r.state, f"{r.fraction:.1%}", f"{r.items:,}"),
            "" if r.people is None else f"{r.people:,}",
            f"{datetime.fromtimestamp(r.closes, UTC):%Y-%m-%d}" if r.state == "open" else "",
        )
        for r in found.rounds
    ]
    if rows:
        table(("round", "kind", "state", "budget", "items", "people", "due to close"), rows)
    say(f"The last 365 days took {found.used:.0%} of the budget of ε={found.epsilon:g}.")
    say(f"All releases so far add up to ε={found.lifetime_epsilon:.3g}.")
    if found.problem:
        say(f"Held up: {found.problem}")
