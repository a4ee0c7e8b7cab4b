"""Locks among the processes that serve one database. Each ends with the process that holds it.

On PostgreSQL they are advisory locks of a session. SQLite is served by one process, so there they
only order its threads.
"""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sql

from hushrec.errors import UnavailableError


@contextmanager
def reporting() -> Iterator[None]:
    """Report a failure of the database as an outage, which a caller may wait out."""
    try:
        yield
    except sql.exc.TimeoutError:
        raise UnavailableError("too many requests wait for the database; try again soon") from None
    except sql.exc.DatabaseError as error:
        if type(error) not in (sql.exc.OperationalError, sql.exc.DatabaseError):
            raise  # a fault in a statement, whose message may quote a value
        cause = str(error.orig).splitlines()[0]
        raise UnavailableError(
            f"the database failed ({cause}); check that it is running, undamaged and has room"
        ) from None


def lock_number(name: bytes, size: int = 8) -> int:
    return int.from_bytes(hashlib.sha256(name).digest()[:size]) >> 1


class Session:
    """A PostgreSQL connection outside the pool, which keeps its locks until it closes or breaks."""

    def __init__(self, engine: sql.Engine) -> None:
        with reporting():
            self._connection = engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        self._connection.detach()

    def ask(self, query: str) -> object:
        with reporting():
            return self._connection.exec_driver_sql(query).scalar()

    def is_alive(self) -> bool:
        if not (self._connection.closed or self._connection.invalidated):
            with suppress(UnavailableError):
                return bool(self.ask("SELECT true"))
        return False

    def close(self) -> None:
        self._connection.close()


class Locks:
    def __init__(self, engine: sql.Engine) -> None:
        self._engine, self._shared = engine, engine.name == "postgresql"
        self._threads: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._sessions: dict[str, Session] = {}
        self._duties: set[str] = set()

    @contextmanager
    def turn(self, name: str) -> Iterator[None]:
        """Wait until no other thread or process has this turn.

        A broken connection ends a turn early, so the work must be safe, if wasteful, when doubled.
        """
        with self._threads[name]:
            if not self._shared:
                yield
                return
            session, number = self._session(name), lock_number(name.encode())
            session.ask(f"SELECT pg_advisory_lock({number})")
            try:
                yield
            finally:
                try:
                    session.ask(f"SELECT pg_advisory_unlock({number})")
                except UnavailableError:
                    self._sessions.pop(name).close()

    def on_duty(self, name: str) -> bool:
        """Whether this process has the duty. The first to ask has it for as long as it lives."""
        if not self._shared:
            return True
        with self._threads[name]:
            session, number = self._session(name), lock_number(name.encode())
            if name not in self._duties and session.ask(f"SELECT pg_try_advisory_lock({number})"):
                self._duties.add(name)
            return name in self._duties

    def duty(self, name: str, chore: Callable[[], None]) -> Callable[[], None]:
        """The chore, for whichever process has the duty."""
        return lambda: chore() if self.on_duty(name) else None

    def close(self) -> None:
        """A lock that is in use is left to end with the process."""
        for name in list(self._sessions):
            if self._threads[name].acquire(blocking=False):
                self._forget(name)
                self._threads[name].release()

    def _session(self, name: str) -> Session:
        if name not in self._sessions or not self._sessions[name].is_alive():
            self._forget(name)
            self._sessions[name] = Session(self._engine)
        return self._sessions[name]

    def _forget(self, name: str) -> None:
        self._duties.discard(name)
        if session := self._sessions.pop(name, None):
            session.close()
