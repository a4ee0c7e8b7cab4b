"""A node's real store: its share file, its disk, and what an earlier release left in it."""

import errno
import os
import tarfile
from pathlib import Path

import pytest
from networks import Net
from rounds import Stored, notice_of
from service.conftest import new_database  # noqa: F401

from hushrec.errors import RefusedError, UnavailableError
from hushrec.modes.shares.node import records, room, share_file
from hushrec.protocols.shares import roster

pytestmark = pytest.mark.usefixtures("no_noise")
WIDTH = 260  # enough for the share file


@pytest.fixture(scope="module")
def network(tmp_path_factory, new_database):  # noqa: F811
    with Stored(Net(tmp_path_factory.mktemp("store"), new_database).folder) as nodes:
        yield nodes


def next_notice(nodes):
    return notice_of(WIDTH, number=len(nodes.sync()[0].rounds) + 1, fraction=0.05)


@pytest.fixture
def nodes(network, monkeypatch):
    monkeypatch.setattr(roster, "PAGE", 3)
    network.begin(next_notice(network))
    return network


def file_of(nodes, node=0):
    return nodes.homes[node].folder / share_file.NAME


def test_the_file_is_useless_without_its_keys_and_goes_at_the_close(nodes):
    uploads = nodes.contribute([0, 1, 1, 2, 2, 2, 259])
    filed = file_of(nodes).read_bytes()
    assert len(filed) > 7 * 8 * WIDTH
    assert not [upload for upload in uploads if upload[0].first[:16] in filed]
    nodes.withdraw(nodes.notice.number, [uploads[0][0].ticket])
    with nodes.databases[0].reading() as tx:
        assert len(tx.execute(records.parts.select()).all()) == 6
    nodes.restart(1)
    assert nodes.counts() == {1: 2, 2: 3, 259: 1}
    assert not any(file_of(nodes, node).exists() for node in range(3))


def test_a_damaged_file_is_named_and_a_lost_one_comes_back_from_the_peers(nodes):
    nodes.contribute([3] * 8)
    file_of(nodes).write_bytes(bytes(file_of(nodes).stat().st_size))
    nodes.restart(0)
    with pytest.raises(UnavailableError, match="delete that file"):
        nodes.counts()
    file_of(nodes).unlink()
    nodes.restart(0)
    assert nodes.counts() == {3: 8}


def test_a_file_system_without_direct_writes_will_do(nodes, monkeypatch):
    def without_direct(path, flags, *more, real=os.open):
        if flags & getattr(os, "O_DIRECT", 0):
            raise OSError(errno.EINVAL, "")
        return real(path, flags, *more)

    monkeypatch.setattr(os, "open", without_direct)
    nodes.contribute([4])
    nodes.restart(0)
    assert nodes.counts() == {4: 1}


def test_a_round_that_will_not_fit_waits_for_room_and_is_charged_once(network, monkeypatch):
    notice, small = next_notice(network), network.homes[1].folder
    needed = room.bytes_needed(1, notice, 0, network.network.people)
    monkeypatch.setattr(room, "free_bytes", lambda folder: needed - (folder == small))
    for _ in range(2):  # the second time, it has taken the round over from its peer
        with pytest.raises(RefusedError, match=r"will not fit: for the 2,000 people.*GB"):
            network.begin(notice)
        network.restart(1)
    monkeypatch.setattr(room, "free_bytes", lambda folder: needed)
    network.begin(notice)
    assert [len(standing.rounds) for standing in network.sync()] == [notice.number] * 3


def test_uploads_stop_while_there_is_still_room_to_close(nodes, monkeypatch):
    uploads = nodes.contribute([5, 5, 6])
    monkeypatch.setattr(room, "free_bytes", lambda _: room.bytes_needed(0, nodes.notice, 3, 1))
    nodes.contribute([7])
    with pytest.raises(RefusedError, match="nearly full"):
        nodes.contribute([8])
    nodes.withdraw(nodes.notice.number, [uploads[2][0].ticket])
    assert nodes.counts() == {5: 2, 7: 1}


def test_a_failed_write_loses_nothing_that_was_acknowledged(nodes, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    nodes.contribute([1])
    with monkeypatch.context() as patch:
        patch.setattr(os, "pwrite", full)
        with pytest.raises(UnavailableError, match="No space left"):
            nodes.contribute([2])
    nodes.contribute([3])
    assert nodes.counts() == {1: 1, 3: 1}


@pytest.mark.parametrize("state", ["open", "closing"])
def test_a_round_from_before_an_upgrade_finishes(state, tmp_path):
    """released/record.py made the archive."""
    with tarfile.open(Path(__file__).with_name("released") / "schema-3.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    with Stored(tmp_path / state) as nodes:
        nodes.notice, later = nodes.sync()[0].notice, {}
        if state == "open":
            nodes.contribute([7])
            with nodes.databases[0].writing() as tx:  # so it gets back parts of both releases
                tx.execute(records.entries.delete())
                tx.execute(records.parts.delete())
            nodes.restart(0)
            later = {7: 1}
        assert nodes.counts() == {1: 2, 259: 1} | later
        nodes.begin(notice_of(4, number=2, fraction=0.5))
        nodes.contribute([2])
        assert nodes.counts() == {2: 1}
