"""Erasures and withdrawals, in a file beside the database, so that a restore can replay them.

A line is on disk before the database acts on it. It names a member by a random pseudonym, which
means nothing once that member is erased.
"""

import os
from pathlib import Path

from hushrec.errors import InputError, UnavailableError
from hushrec.store import facts
from hushrec.store.database import Transaction


def append(tx: Transaction, path: Path, *words: str) -> None:
    """The transaction makes writers take turns."""
    try:
        with path.open("r+b") as file:
            done = _done(tx)
            file.seek(done)
            file.seek(done + file.read().rfind(b"\n") + 1)  # over any line that was cut short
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
    done = _done(tx)
    with path.open("rb") as file:
        file.seek(done)
        whole = file.read().rpartition(b"\n")
    facts.put(tx, "journal", b"%d" % (done + len(whole[0]) + len(whole[1])))
    return [line.split() for line in whole[0].decode().splitlines()]


def _done(tx: Transaction) -> int:
    return int(facts.get(tx, "journal") or 0)
