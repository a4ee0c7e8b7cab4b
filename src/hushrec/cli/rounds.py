"""The commands that bring evidence to a running site: rounds, uploads and published models."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import hushrec
from hushrec.cli.options import (
    Calling,
    EventsFile,
    Json,
    ModelFile,
    Reading,
    grouped,
    required,
)
from hushrec.cli.terminal import note, print_json, say, table
from hushrec.cli.training import describe
from hushrec.errors import RefusedError

if TYPE_CHECKING:
    from hushrec.data.histories import Histories
    from hushrec.modes.shares.forms import Status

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
