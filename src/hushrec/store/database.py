"""Transactions, on SQLite and PostgreSQL alike."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from hushrec.errors import InputError, missing_extra
from hushrec.store.locks import Locks, reporting

Transaction = sql.Connection
metadata = sql.MetaData()

_SCHEMA = "7"  # the newest of migrations/versions
_STORED_SCHEMA = sql.text("SELECT version_num FROM alembic_version")
_LOCK = 0x6875736872656321  # "hushrec!", the advisory lock that writers queue for
_BEGIN = {  # to write, and to read
    "sqlite": ("BEGIN IMMEDIATE", "BEGIN"),
    "postgresql": (
        f"SELECT pg_advisory_xact_lock({_LOCK})",
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
    ),
}
_SQLITE_SETTINGS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "secure_delete = ON",
    # A batch of rows with random keys changes thousands of pages, of 4 kB each.
    "cache_size = 4000",
    "wal_autocheckpoint = 8000",
)
_KEYS_A_QUERY = 5000
_OLDER_QUERIES = sql.text(
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
    " AND backend_xmin IS NOT NULL AND xact_start < now() - make_interval(secs => :age)"
)


class Database:
    """One writer at a time, across processes. A commit is on disk before it returns."""

    def __init__(self, location: str | Path) -> None:
        """A path is a SQLite file, and a string a PostgreSQL URL."""
        if isinstance(location, Path):
            url = sql.URL.create("sqlite", database=str(location))
            self._engine = sql.create_engine(
                url, hide_parameters=True, connect_args={"timeout": 60}
            )
            sql.event.listen(self._engine, "connect", _configure_sqlite)
        else:
            self._engine = postgres_engine(location)
        self.locks = Locks(self._engine)
        self.shared = not isinstance(location, Path)  # whether other processes may serve it too

    def writing(self) -> AbstractContextManager[Transaction]:
        return self._transaction(_BEGIN[self._engine.name][0])

    def reading(self) -> AbstractContextManager[Transaction]:
        """One consistent view, which does not wait for writers."""
        return self._transaction(_BEGIN[self._engine.name][1])

    def migrate(self) -> None:
        with self.writing() as tx:
            made = sql.inspect(tx).has_table("alembic_version")
            if not made or tx.scalar(_STORED_SCHEMA) != _SCHEMA:
                _upgrade(tx)

    def scrub(self, table: sql.Table, age: float) -> bool:
        """Take rows that were deleted `age` seconds ago out of the files, and say if that worked.

        It gives up soon on a reader that is in the way, since others wait while it does.
        """
        with reporting(), self._engine.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.detach()  # its short patience must not return to the pool
            run = connection.exec_driver_sql
            if self._engine.name == "sqlite":
                run("PRAGMA busy_timeout = 300")
                return not run("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
            older = connection.scalar(_OLDER_QUERIES, {"age": age})
            run("SET lock_timeout = 300")
            with suppress(sql.exc.OperationalError):
                run(f"VACUUM FULL {table.name}")
                return not older
            return False

    def close(self) -> None:
        self.locks.close()
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        with reporting(), self._engine.begin() as tx:
            tx.exec_driver_sql(begin)
            yield tx


def columns_of(keys: int, kinds: Mapping[str, type]) -> list[sql.Column[Any]]:
    """The first `keys` columns are the primary key. None may be null."""
    return [
        sql.Column(name, kind, primary_key=place < keys, nullable=False, autoincrement=False)
        for place, (name, kind) in enumerate(kinds.items())
    ]


def table_of(name: str, keys: int = 1, /, **kinds: type) -> sql.Table:
    return sql.Table(name, metadata, *columns_of(keys, kinds))


def rows_by_key(tx: Transaction, table: sql.Table, keys: Collection[Any]) -> Iterator[Any]:
    for some in _in_chunks(keys):
        yield from tx.execute(_by_key(table)[0], some).all()


def delete_rows(tx: Transaction, table: sql.Table, keys: Collection[Any]) -> None:
    for some in _in_chunks(keys):
        tx.execute(_by_key(table)[1], some)


def put_rows(tx: Transaction, table: sql.Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert whole rows, in place of any with the same key, which is the first column."""
    if rows:
        statement, names = _upsert(table, tx.dialect.name), table.columns.keys()
        tx.exec_driver_sql(statement, [tuple([row[name] for name in names]) for row in rows])


@cache
def _upsert(table: sql.Table, dialect: str) -> str:
    """In the driver's own terms, it skips SQLAlchemy's work on each value."""
    key, *others = names = table.columns.keys()
    values = ", ".join(["?" if dialect == "sqlite" else "%s"] * len(names))
    changes = ", ".join(f'"{name}" = excluded."{name}"' for name in others)
    action = f"UPDATE SET {changes}" if others else "NOTHING"
    columns = ", ".join(f'"{name}"' for name in names)
    return (
        f'INSERT INTO {table.name} ({columns}) VALUES ({values}) ON CONFLICT ("{key}") DO {action}'
    )


@cache
def _by_key(table: sql.Table) -> tuple[sql.Select[Any], sql.Delete]:
    """Building a statement takes longer than running it."""
    among = table.columns[0].in_(sql.bindparam("keys", expanding=True))
    return table.select().where(among), table.delete().where(among)


def _in_chunks(keys: Collection[Any]) -> Iterator[dict[str, list[Any]]]:
    listed = list(keys)
    for start in range(0, len(listed), _KEYS_A_QUERY):
        yield {"keys": listed[start : start + _KEYS_A_QUERY]}


def _upgrade(tx: Transaction) -> None:
    from alembic import command, config, util  # slow to import, and seldom needed

    settings = config.Config(attributes={"connection": tx})
    settings.set_main_option("script_location", "hushrec.store:migrations")
    try:
        command.upgrade(settings, _SCHEMA)
    except util.CommandError:
        raise InputError("a newer hushrec wrote this database; upgrade") from None


def _configure_sqlite(connection: Any, _record: object) -> None:
    for setting in _SQLITE_SETTINGS:
        connection.execute(f"PRAGMA {setting}")


def _configure_postgres(connection: Any, _record: object) -> None:
    """A machine that vanishes keeps its locks until the server notices: by default, for hours."""
    for setting in "keepalives_idle = 10", "keepalives_interval = 5", "keepalives_count = 4":
        connection.execute(f"SET tcp_{setting}")
    connection.commit()


def postgres_engine(location: str) -> sql.Engine:
    scheme, _, rest = location.partition("://")
    try:
        if scheme in ("postgresql", "postgres", "postgresql+psycopg"):
            url = f"postgresql+psycopg://{rest}"
            engine = sql.create_engine(url, hide_parameters=True, pool_pre_ping=True)
            sql.event.listen(engine, "connect", _configure_postgres)
            return engine
    except ImportError:
        raise missing_extra("PostgreSQL", "postgres") from None
    except (sql.exc.ArgumentError, ValueError):
        pass
    raise InputError(
        "give the database as postgresql://user:password@host/name, or none for SQLite"
    )
