"""Backup and restore. A backup is one SQLite file, whichever database the party uses.

It holds the party's own files, secret keys included, and every table but the `live_` ones, which
hold the shares of the round under way.
"""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import msgspec
import sqlalchemy as sql

from hushrec.data.output import read_bytes, replacing, save_bytes
from hushrec.errors import InputError, UnavailableError
from hushrec.store import holders
from hushrec.store import home as files
from hushrec.store.database import Database, Transaction
from hushrec.store.home import Home, new_folder
from hushrec.store.journal import whole_lines
from hushrec.store.settings import read_settings

_NAMES = (
    files.SETTINGS,
    files.KEYS,
    files.CARD,
    files.NETWORK,
    files.TLS_CERTIFICATE,
    files.TLS_KEY,
    files.CHAIN,
    files.ERASURES,
)
_files = sql.Table(
    "backup_files",
    sql.MetaData(),
    sql.Column("name", sql.Text, primary_key=True),
    sql.Column("data", sql.LargeBinary, nullable=False),
)


def back_up(home: Home, path: Path) -> None:
    """Safe while the party is serving."""
    present = [home.folder / name for name in _NAMES if (home.folder / name).exists()]
    with (
        closing(home.open_database()) as database,
        replacing(path) as draft,
        closing(Database(draft)) as backup,
    ):
        backup.migrate()
        with database.reading() as source, backup.writing() as target:
            _copy_rows(source, target, tables_of=target)
            _files.create(target)
            target.execute(
                _files.insert(), [{"name": p.name, "data": p.read_bytes()} for p in present]
            )


def restore(path: Path, folder: Path, database_url: str, erasures: Path | bool = False) -> Home:
    """Into a new folder and an empty database, so that nothing is overwritten.

    A site with members needs its newest `erasures`, or True to do with the backup's own.
    """
    with new_folder(folder), tempfile.TemporaryDirectory(dir=folder) as scratch:
        copy = Path(scratch, "backup")  # an older backup is migrated, and must itself not change
        with closing(Database(copy)) as backup:
            try:
                shutil.copyfile(path, copy)
                with backup.reading() as source:
                    saved: dict[str, bytes] = dict(
                        source.execute(_files.select().where(_files.c.name.in_(_NAMES))).all()
                    )
            except (OSError, sql.exc.DatabaseError, UnavailableError):
                raise InputError(f"{path}: name a file that `hushrec backup` wrote") from None
            if files.ERASURES in saved and erasures is not True:
                saved[files.ERASURES] = _later_erasures(erasures, saved[files.ERASURES])
            backup.migrate()
            home = _write_files(folder, saved, database_url)
            if home.settings.mode == "tokens" and files.ERASURES in saved:
                with backup.writing() as source:
                    holders.replay(source, folder / files.ERASURES)
            with (
                closing(home.open_database(create=True)) as database,
                backup.reading() as source,
                database.writing() as target,
            ):
                _copy_rows(source, target, tables_of=source)
    return home


def _later_erasures(path: Path | bool, earlier: bytes) -> bytes:
    if not isinstance(path, Path):
        raise InputError(
            "this would bring back members who were erased since the backup; give the site's"
            f" newest {files.ERASURES} with --erasures, or --erasures-lost if there is none"
        )
    later = read_bytes(path, f"the site's {files.ERASURES}", 1 << 30)
    if not whole_lines(later, path).startswith(whole_lines(earlier, path)):
        raise InputError(
            f"{path}: this is older than the backup, or another site's; give the newest"
        )
    return later


def _write_files(folder: Path, saved: dict[str, bytes], database_url: str) -> Home:
    for name, data in saved.items():
        save_bytes(folder / name, data, public=name in (files.CARD, files.NETWORK))
    settings = msgspec.structs.replace(
        read_settings(folder / files.SETTINGS), database=database_url
    )
    save_bytes(folder / files.SETTINGS, settings.as_toml(Home(folder).party.role).encode())
    return Home(folder)


def _copy_rows(source: Transaction, target: Transaction, tables_of: Transaction) -> None:
    """The backup's side lists the tables, as a shared server may hold others too."""
    found = sql.MetaData()
    found.reflect(tables_of)
    for name, table in found.tables.items():
        if not name.startswith(("live_", "backup_", "alembic_")):
            target.execute(table.delete())
            result = source.execute(table.select().execution_options(yield_per=200))
            for rows in result.mappings().partitions():
                target.execute(table.insert(), [dict(row) for row in rows])
