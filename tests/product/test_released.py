"""What each released version stored opens whole. released/record.py made the archives."""

import json
import math
import socket
import tarfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from networks import eventually

import hushrec
from hushrec.client.transport import Transport
from hushrec.service.app import application
from hushrec.service.demo.front import Front, serving
from hushrec.store import backup, migrations
from hushrec.store.home import Home

ARCHIVES = sorted(Path(__file__).with_name("released").glob("schema-*.tar.xz"))


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: path.name)
def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    return folder, json.loads((folder / "expected.json").read_text())


@pytest.fixture
def when_recorded(stored, monkeypatch):
    """Today a site may rightly delete the archive's events, as past their retention."""
    now = time.time
    age = now() - (stored[0] / "expected.json").stat().st_mtime
    monkeypatch.setattr(time, "time", lambda: now() - age)


@contextmanager
def served(home):
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        closing(home.open_database()) as database,
        serving(Front(application(home, database)), listener),
        closing(Transport(f"http://127.0.0.1:{listener.getsockname()[1]}")) as transport,
    ):
        yield transport


def holds(new, old):
    """A later release may add fields, and changes no others."""
    if isinstance(old, dict):
        return all(holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    if isinstance(old, float):  # another processor may round a float32 the other way
        return math.isclose(new, old, rel_tol=1e-6)
    return new == old


def answers_as_before(home, asked):
    with served(home) as site:
        for call in asked:
            site.use_key(call["key"])
            reply = eventually(lambda c=call: site.call(c["method"], c["path"], c["body"]))
            assert holds(reply, call["reply"]), (home.party.name, call["path"])


def test_the_newest_schema_has_a_fixture():
    newest = len(list(Path(migrations.__file__).with_name("versions").glob("v*.py")))
    assert f"schema-{newest}.tar.xz" in [path.name for path in ARCHIVES]


@pytest.mark.usefixtures("when_recorded")
def test_every_party_answers_as_it_did(stored):
    folder, expected = stored
    for name, asked in expected["asked"].items():
        answers_as_before(Home(folder / name), asked)


@pytest.mark.usefixtures("when_recorded")
def test_a_backup_restores(stored, tmp_path):
    folder, expected = stored
    erasures = folder / "consent" / "erasures.log"
    home = backup.restore(folder / "consent.backup", tmp_path / "new", "", erasures)
    answers_as_before(home, expected["asked"]["consent"])


def test_models_and_devices_give_the_same_lists(stored):
    folder, expected = stored
    for name, items in expected["lists"].items():
        assert [result.item for result in hushrec.load(folder / name).recommend(["b0"], 3)] == items
    url, pins = Home(folder / "shares").party.url, folder / "shares" / "party.json"
    with hushrec.Client(url, pins, folder / "shares-device") as device:  # it stays offline
        assert device.history == {"b0": 1, "b5": 1}
        assert {result.item for result in device.recommend(5)} == {"b1", "b2", "b3", "b4", "b6"}
