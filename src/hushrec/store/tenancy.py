"""Which processes may serve one database at the same time. Any other is refused at its start."""

import secrets
import socket
import sqlite3
import time
from importlib.metadata import version

import msgspec

from hushrec.errors import InputError, RefusedError
from hushrec.store.database import postgres_engine
from hushrec.store.home import NETWORK, SETTINGS, Home
from hushrec.store.locks import Session, lock_number

_LOCK_FILE = "serving.lock"
_PATIENCE = 2  # seconds, for the lock of a process that has just been killed
_SERVING, _ENTERING = lock_number(b"serving", 4), lock_number(b"entering")
_STRANGERS = (
    "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 2"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    f" AND classid = {_SERVING} AND objid <> {{}}"
)


class FileTenancy:
    """SQLite's own lock on an empty file, which works wherever SQLite does."""

    def __init__(self, home: Home) -> None:
        try:
            self._file = sqlite3.connect(home.folder / _LOCK_FILE, _PATIENCE)
            self._file.execute("PRAGMA journal_mode = OFF")
            self._file.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise InputError(
                    f"{home.folder / _LOCK_FILE}: {error}; check that the folder is yours"
                ) from None
            raise RefusedError(
                f"another process serves {home.folder}, and SQLite allows only one; stop it, or"
                " move to PostgreSQL with `hushrec backup` and `hushrec restore --database`"
            ) from None

    def renew(self) -> None:
        """The lock cannot be lost."""

    def close(self) -> None:
        self._file.close()


class PostgresTenancy:
    """Each process holds a shared lock on its company's number, and no other number may be held."""

    def __init__(self, home: Home) -> None:
        self._engine = postgres_engine(home.settings.database)
        company, self._rule = _company(home)
        self._number = lock_number(company, 4)
        self._session = self._enter()

    def renew(self) -> None:
        """A restart of the database ends every lock, and another process may have come since."""
        if not self._session.is_alive():
            self._session.close()
            self._session = self._enter()

    def close(self) -> None:
        self._session.close()
        self._engine.dispose()

    def _enter(self) -> Session:
        session, deadline = Session(self._engine), time.monotonic() + _PATIENCE
        try:
            session.ask(f"SELECT pg_advisory_lock({_ENTERING})")
            while session.ask(_STRANGERS.format(self._number)):
                if time.monotonic() > deadline:
                    raise RefusedError(f"another process serves this database, and {self._rule}")
                time.sleep(0.1)
            session.ask(f"SELECT pg_advisory_lock_shared({_SERVING}, {self._number})")
            session.ask(f"SELECT pg_advisory_unlock({_ENTERING})")
        except BaseException:
            session.close()
            raise
        return session


def tenancy_of(home: Home) -> FileTenancy | PostgresTenancy:
    return PostgresTenancy(home) if home.settings.database else FileTenancy(home)


def _company(home: Home) -> tuple[bytes, str]:
    """What processes must have in common to serve together, and how to say so."""
    settings, role = home.settings, home.party.role
    if role != "site" or not (settings.mode == "shares" or settings.holds_members):
        rule = f"a {role} in the {settings.mode} mode keeps state in memory; stop the other first"
        return secrets.token_bytes(16), rule
    common = [version("hushrec"), home.keys.public, settings.of_the_party(), home.network]
    if settings.holds_members:  # each process must append to the same list of erasures
        folder = home.folder.stat()
        common += [socket.gethostname(), folder.st_dev, folder.st_ino]
        rule = "processes that hold members must share one machine, folder, release and settings"
    else:
        rule = f"its release, keys, {SETTINGS} or {NETWORK} differ from these"
    return msgspec.json.encode(common), f"{rule}; make them the same, or stop the other first"
