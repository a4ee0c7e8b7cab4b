import json
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from hushrec.data.catalog import Item
from hushrec.errors import InputError
from hushrec.ledger.merkle import Frontier
from hushrec.registry import SERVED_MODES, served_modes
from hushrec.site import catalog
from hushrec.site.custody import Products
from hushrec.store import facts, ledger, migrations
from hushrec.store.backup import back_up, restore
from hushrec.store.database import _SCHEMA, delete_rows, metadata
from hushrec.store.home import Home, create_home

URL = "http://127.0.0.1:8700"


@pytest.fixture
def home(tmp_path, new_database):
    return create_home(tmp_path / "shop", "shop", "site", URL, database=new_database())


@pytest.fixture
def database(home):
    with closing(home.open_database()) as opened:
        yield opened


def test_the_migrations_give_the_tables_that_the_code_uses(database):
    for mode in SERVED_MODES:
        served_modes(mode)
    with database.reading() as tx:
        assert compare_metadata(MigrationContext.configure(tx), metadata) == []


def test_an_entry_is_rolled_back_with_the_thing_that_it_records(database):
    def fail():
        with database.writing() as tx:
            facts.put(tx, "thing", b"done")
            ledger.append(tx, [{"what": "thing"}])
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    with database.reading() as tx:
        assert (facts.get(tx, "thing"), ledger.size(tx)) == (None, 1)


def test_writers_take_turns(home, database):
    def write(worker):
        with closing(home.open_database()) as own:
            for _ in range(15):
                with own.writing() as tx:
                    ledger.append(tx, [{"what": worker}] * 2)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    tree = Frontier()
    with database.reading() as tx:
        for entry in ledger.read(tx, 0, 1000):
            tree.add(entry.encode())
        assert (tree.size, tree.root()) == (121, ledger.frontier(tx).root())


def test_a_backup_moves_between_the_two_databases(home, database, tmp_path, new_database):
    with database.writing() as tx:
        facts.put(tx, "thing", b"\0\xff")
        root = ledger.frontier(tx).root()
    for step, url in enumerate(["", new_database()]):
        back_up(home, tmp_path / "backup")
        home = restore(tmp_path / "backup", tmp_path / f"restored-{step}", url)
    with closing(Home(home.folder).open_database()) as restored, restored.reading() as tx:
        assert (facts.get(tx, "thing"), ledger.frontier(tx).root()) == (b"\0\xff", root)
    assert stat.S_IMODE((tmp_path / "backup").stat().st_mode) == 0o600


def test_nothing_is_overwritten(home, tmp_path):
    back_up(home, tmp_path / "backup")
    (tmp_path / "notes").write_text("not a backup" * 100)
    with pytest.raises(InputError, match="not empty"):
        restore(tmp_path / "backup", home.folder, "")
    with pytest.raises(InputError, match="not empty"):
        create_home(home.folder, "shop", "site", URL)
    with pytest.raises(InputError, match="hushrec backup"):
        restore(tmp_path / "notes", tmp_path / "new", "")
    if url := home.settings.database:
        with pytest.raises(InputError, match="in use already"):
            restore(tmp_path / "backup", tmp_path / "new", url)
    assert list((tmp_path / "new").iterdir()) == []
    assert Home(home.folder).keys == home.keys


def test_the_schema_in_use_is_the_newest_migration():
    assert ScriptDirectory(Path(migrations.__file__).parent).get_heads() == [_SCHEMA]


def test_a_newer_database_asks_for_an_upgrade(home, database):
    with database.writing() as tx:
        tx.exec_driver_sql("UPDATE alembic_version SET version_num = 'later'")
    with pytest.raises(InputError, match="upgrade"):
        home.open_database()


def test_a_catalog_that_was_stored_before_editions_is_read(database):
    with database.writing() as tx:
        catalog.update(tx, [Item("acme/tea")], 0, replace=True)
        delete_rows(tx, facts.facts, [catalog.EDITION])
        assert "acme/tea" in Products().current(tx)


def test_secrets_stay_in_the_partys_own_folder(tmp_path):
    home = create_home(tmp_path / "a", "a", "node", "https://a.example")
    assert (home.settings.host, home.settings.port) == ("127.0.0.1", 443)
    assert stat.S_IMODE(home.folder.stat().st_mode) == 0o700
    card = (home.folder / "party.json").read_text()
    secrets = json.loads((home.folder / "secret-keys.json").read_text()).values()
    assert not any(secret in card for secret in [*secrets, "PRIVATE"])
    assert repr(home.keys) == "<secret keys>"


@pytest.mark.parametrize(
    ("url", "options"), [("http://a.example", {}), (URL, {"host": "0.0.0.0"}), (URL, {"host": ""})]
)
def test_plain_http_is_never_served_to_other_machines(tmp_path, url, options):
    with pytest.raises(InputError, match="plain HTTP"):
        create_home(tmp_path / "a", "a", "site", url, **options)
