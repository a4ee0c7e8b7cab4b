"""How much disk a node needs for a round, and the refusal when it has less."""

import shutil
from pathlib import Path

from hushrec.errors import RefusedError
from hushrec.modes.shares.node.share_file import TAG_BYTES
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.upload import first_bytes

LARGEST_IN_ROW = 2048  # bytes: a larger piece goes to the share file
_ROWS = 500  # bytes for a person in the database, with its indexes
_SPARE = 128 << 20  # for the ledger, logs and withdrawals


def bytes_needed(node: int, notice: Notice, held: int, coming: int) -> int:
    """To store `coming` more uploads, and then still to close the round.

    A close stores an answer, and deleting a row writes it once more, to the database's log.
    """
    piece = first_bytes(node, notice)
    row, filed = (_ROWS, piece + TAG_BYTES) if piece > LARGEST_IN_ROW else (_ROWS + 2 * piece, 0)
    totals = notice.width * (notice.width + 1) // 2 if notice.kind == "pairs" else len(notice.items)
    return coming * (row + filed) + (held + coming) * row + 3 * 8 * totals + _SPARE


def free_bytes(folder: Path) -> int:
    return shutil.disk_usage(folder).free


def too_small(notice: Notice, people: int, needed: int, free: int) -> RefusedError:
    return RefusedError(
        f"round {notice.number} will not fit: for the {people:,} people of network.json, this node"
        f" needs {needed / 1e9:,.2f} GB of disk and has {free / 1e9:,.2f} GB free; give it more,"
        " and open the round again"
    )


def nearly_full() -> RefusedError:
    return RefusedError(
        "its disk is nearly full, so it takes no uploads until it has more room; those that it"
        " holds are safe, and the round can be closed"
    )
