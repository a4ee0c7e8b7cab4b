"""The commands for a party's public log."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from hushrec.cli.options import Folder, Json, Pinned, Text, required
from hushrec.cli.terminal import print_json, say
from hushrec.errors import InputError

ledger = Typer(name="ledger", help="Check a party's public log, and anchor it on a chain.")
_CHAIN = Option(metavar="URL", envvar="HUSHREC_CHAIN", help="An Ethereum node.")


@ledger.command()
def anchor(
    folder: Folder,
    chain: Annotated[str, _CHAIN],
    owner: Annotated[
        Text, Option(metavar="ADDRESS", help="Who may change the permitted key. [default: itself]")
    ] = None,
    contract: Annotated[Text, Option(metavar="ADDRESS", help="Take up this contract.")] = None,
    new: Annotated[bool, Option("--new", help="Leave the present contract for a new one.")] = False,
    json: Json = False,
) -> None:
    """Deploy the contract that fixes a party's log on an Ethereum chain. Safe to run again."""
    from hushrec.site.chain.anchoring import set_up
    from hushrec.store.home import Home

    if new and contract:
        raise InputError("--new deploys a contract and --contract takes one up; give only one")
    made = set_up(Home(folder), chain, owner=owner or "", contract=contract or "", new=new)
    if json:
        print_json({"chain": made.chain_id, "contract": made.contract})
    else:
        say(f"The contract is {made.contract} on chain {made.chain_id}. Give auditors both.")
        say(f"Start or restart `hushrec serve {folder}`: it anchors every {made.interval:g} s.")


@ledger.command()
def verify(
    url: Annotated[str, Argument(metavar="URL", help="A site or node, or its own folder.")],
    pins: Pinned = None,
    checkpoint: Annotated[
        Path | None, Option(metavar="FILE", help="Check against this one, then save the new one.")
    ] = None,
    chain: Annotated[Text, _CHAIN] = None,
    contract: Annotated[Text, Option(metavar="ADDRESS", help="The log's contract there.")] = None,
    json: Json = False,
) -> None:
    """Check that a served log is signed, whole, and continues an earlier or anchored checkpoint."""
    from hushrec.client.audit import read_anchor, verify_ledger
    from hushrec.client.pins import connect
    from hushrec.data.output import read_bytes, save_bytes
    from hushrec.ledger.checkpoint import parse_checkpoint

    if (chain is None) != (contract is None):
        raise InputError("give both --chain (or HUSHREC_CHAIN) and --contract, or neither")
    transport, pinned = connect(url, pins, "")
    party, earlier, anchored = required(pinned).party, None, None
    if checkpoint and checkpoint.exists():
        saved = read_bytes(checkpoint, "a saved checkpoint", 1 << 20).decode("utf-8-sig", "replace")
        earlier = parse_checkpoint("\n".join(saved.splitlines()) + "\n")
    if chain is not None and contract is not None:
        anchored = read_anchor(chain, contract, party)
    signed = verify_ledger(transport, party, earlier, anchored)
    if checkpoint:
        save_bytes(checkpoint, signed.encode(), public=True)
    size = parse_checkpoint(signed).size
    if json:
        on_chain = (
            {"anchored": anchored.size, "unanchored": size - anchored.size} if anchored else {}
        )
        print_json({"entries": size, "earlier": earlier and earlier.size, **on_chain})
        return
    if earlier:
        say(f"Verified {size:,} entries, which continue the earlier {earlier.size:,}.")
    elif anchored:
        say(f"Verified {size:,} entries.")
    else:
        say(f"Verified {size:,} entries. With no earlier --checkpoint, a rewrite would not show.")
    if anchored:
        say(f"On the chain: {anchored.size:,}. Not anchored yet: {size - anchored.size:,}.")
