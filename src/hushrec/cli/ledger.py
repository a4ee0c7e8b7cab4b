"""The commands for a party's public log."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from hushrec.cli.options import Json, Pinned, required
from hushrec.cli.terminal import print_json, say

ledger = Typer(name="ledger", help="Check a party's public log.")


@ledger.command()
def verify(
    url: Annotated[str, Argument(metavar="URL", help="A site or node, or its own folder.")],
    pins: Pinned = None,
    checkpoint: Annotated[
        Path | None, Option(metavar="FILE", help="Check against this one, then save the new one.")
    ] = None,
    json: Json = False,
) -> None:
    """Check that a served log is signed, whole, and continues an earlier checkpoint."""
    from hushrec.client.audit import verify_ledger
    from hushrec.client.pins import connect
    from hushrec.data.output import read_bytes, save_bytes
    from hushrec.ledger.checkpoint import parse_checkpoint

    transport, pinned = connect(url, pins, "")
    earlier = None
    if checkpoint and checkpoint.exists():
        saved = read_bytes(checkpoint, "a saved checkpoint", 1 << 20).decode("utf-8-sig", "replace")
        earlier = parse_checkpoint("\n".join(saved.splitlines()) + "\n")
    signed = verify_ledger(transport, required(pinned).party, earlier)
    if checkpoint:
        save_bytes(checkpoint, signed.encode(), public=True)
    size = parse_checkpoint(signed).size
    if json:
        print_json({"entries": size, "earlier": earlier and earlier.size})
    elif earlier:
        say(f"Verified {size:,} entries, which continue the earlier {earlier.size:,}.")
    else:
        say(f"Verified {size:,} entries. With no earlier --checkpoint, a rewrite would not show.")
