"""Erasures and withdrawals, in a file beside the database, so that a restore can replay them.

A line is on disk before the database acts on it. It names a member by a random pseudonym, which
means nothing once that member is erased. The first line names the site.
"""

import os
import re
from pathlib import Path

from hushrec.errors import InputError, UnavailableError
from hushrec.store import facts
from hushrec.store.database import Transaction

_LINE = re.compile(
    rb"hushrec-erasures 1 [0-9a-f]{32}|(erase|withdraw|remove) [0-9a-f]{32} (member|operator)"
    rb"( personal| pool| collect| loyalty| neighbours| [0-9]+)*"
)


def append(tx: Transaction, path: Path, *words: str) -> None:
    """The transaction makes writers take turns."""
    try:
        with path.open("r+b") as file:
            done = file.seek(_done(tx))
            file.seek(done + len(whole_lines(file.read(), path)))  # over a line that was cut short
            file.write(" ".join(words).encode() + b"\n")
            file.truncate()
            os.fsync(file.fileno())
    except OSError as error:
        raise UnavailableError(f"{path.name} cannot be written ({error.strerror})") from None


def is_behind(tx: Transaction, path: Path) -> bool:
    if not path.exists() or path.stat().st_size < _done(tx):
        raise InputError(f"{path}: this is missing or cut short; put the newest copy back")
    return path.stat().st_size > _done(tx)


def take_new(tx: Transaction, path: Path) -> list[list[str]]:
    """The lines that the database has yet to act on. Act on them in this transaction."""
    with path.open("rb") as file:
        done = file.seek(_done(tx))
        new = whole_lines(file.read(), path)
    facts.put(tx, "journal", b"%d" % (done + len(new)))
    return [line.split() for line in new.decode().splitlines() if not line.startswith("hushrec")]


def whole_lines(data: bytes, path: Path) -> bytes:
    whole = data[: data.rfind(b"\n") + 1]
    if not all(map(_LINE.fullmatch, whole.split(b"\n")[:-1])):
        raise InputError(f"{path}: this is damaged, or no list of erasures; use an unedited copy")
    return whole


def _done(tx: Transaction) -> int:
    return int(facts.get(tx, "journal") or 0)
