"""Checking a served ledger."""

from hushrec.client.transport import Transport
from hushrec.errors import VerificationError
from hushrec.ledger.checkpoint import Checkpoint, verify_checkpoint
from hushrec.ledger.merkle import Frontier, verify_consistency
from hushrec.protocols.network import Party


def read_anchor(url: str, address: str, party: Party) -> Checkpoint:
    """What a chain holds for this party. Read it before the log, which it might else overtake."""
    from hushrec.ledger.contract import Contract  # its libraries are an extra
    from hushrec.site.chain.node import connected

    with connected(url) as web3:
        return Contract(web3, address, party.origin).latest()


def verify_ledger(
    transport: Transport,
    party: Party,
    earlier: Checkpoint | None,
    anchored: Checkpoint | None = None,
) -> str:
    """Return the present checkpoint's note, once these hold:

    1. The pinned key signed it.
    2. Its log begins with that of the earlier checkpoint, and with that of the anchored one.
    3. The entries that are served are exactly that log.
    """
    note = transport.send("GET", "/v1/ledger/checkpoint").text
    now = verify_checkpoint(note, party.origin, party.keys)
    if earlier is not None:
        _verify_continues(transport, earlier, now)
    if anchored is not None:
        try:
            _verify_continues(transport, anchored, now)
        except VerificationError as error:
            raise VerificationError(f"compared with the chain, {error}") from None
    tree = Frontier()
    while tree.size < now.size:
        page = transport.call("GET", f"/v1/ledger/entries?start={tree.size}", reply=list[str])
        if not page:
            break
        for entry in page[: now.size - tree.size]:
            tree.add(entry.encode())
    if (tree.size, tree.root()) != (now.size, now.root):
        raise VerificationError(
            "the entries do not match the checkpoint: one was edited, dropped or moved"
        )
    return note


def _verify_continues(transport: Transport, earlier: Checkpoint, now: Checkpoint) -> None:
    if earlier.origin != now.origin:
        raise VerificationError(f"the earlier checkpoint is for {earlier.origin}, another log")
    if earlier.size > now.size:
        raise VerificationError(
            f"the log has {now.size} entries and had {earlier.size}: it was cut short, or"
            " restored from an older backup"
        )
    path = f"/v1/ledger/consistency?old={earlier.size}&new={now.size}"
    proof = transport.call("GET", path, reply=list[bytes])
    verify_consistency(earlier.size, now.size, proof, earlier.root, now.root)
