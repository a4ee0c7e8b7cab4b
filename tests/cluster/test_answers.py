"""The encrypted servers' answers on each one's own workers."""

import json

import numpy as np
import pytest
from cluster.clusters import Workers
from networks import Net, eventually

import hushrec
from hushrec.crypto.homomorphic.bfv import Bfv
from hushrec.modes.encrypted import provider
from hushrec.modes.encrypted.partner import Partner
from hushrec.modes.encrypted.uploading import Uploader
from hushrec.service.trial import free_ports
from hushrec.site.cluster import answers

ITEMS = [f"item-{k:02}" for k in range(12)]


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    """The provider has two workers, and its partner one. Each lane has one asker."""
    folder = tmp_path_factory.mktemp
    with (
        Workers(folder("shop")) as own,
        Workers(folder("partner")) as theirs,
        pytest.MonkeyPatch.context() as patch,
        Net(folder("pair"), str, nodes=(), mode="encrypted") as net,
    ):
        net.add("partner", "node", free_ports(1)[0], mode="encrypted")
        net.pair(similarity=0.4, round_seconds=10**9)
        net.workers, net.released = {"shop": own, "partner": theirs}, []

        def release(partner, call, real=Partner._release):
            net.released.append(halves := real(partner, call))
            return halves

        patch.setattr(Bfv, "most_askers", 1)
        patch.setattr(Partner, "_release", release)
        patch.setattr("hushrec.site.chores._PAUSE_AFTER_TROUBLE", 0.2)
        own.start(2)
        theirs.start(1)
        for name, workers in net.workers.items():
            net.homes[name].scheduler = workers.address
        net.start_here()
        net.import_items(ITEMS)
        eventually(lambda: net.call("GET", "/v1/columns"))
        uploader = Uploader.fetch(net.owner()[0], net.homes["shop"].pair)
        tastes = np.repeat(np.eye(2), 6, axis=1)
        tickets = net.tickets(*map(str, range(60)))
        uploader.send(
            [uploader.sealed(t, None, tastes[k % 2], np.zeros(12)) for k, t in enumerate(tickets)]
        )
        yield net


def members(net, **histories):
    """They are all due at once, and then answered."""
    devices = [hushrec.EncryptedClient(net.url(), net.pins, net.folder / n) for n in histories]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(provider, "_QUIET", 600)
        for device, (name, history) in zip(devices, histories.items(), strict=True):
            device.add(*history)
            device.upload(*net.tickets(name))
        eventually(lambda: not net.call("GET", "/v1/operator/site")["unchecked"])
    return devices


def check_answered_once(net, devices):
    for device, own in zip(devices, (ITEMS[3:6], ITEMS[9:]), strict=True):
        with device:
            eventually(device.fetch, 120)
            assert {found.item for found in device.recommend(3)} == set(own)
    accounts = [account for halves in net.released for account in halves]
    assert len(accounts) == len(set(accounts))
    entries = map(json.loads, net.call("GET", "/v1/ledger/entries", site="partner"))
    assert sum(entry.get("answers", 0) for entry in entries) == len(accounts)


def test_each_member_of_a_job_gets_their_own_answer_from_another_worker(net):
    check_answered_once(net, members(net, ada=ITEMS[:3], bo=ITEMS[6:9]))
    assert [len(halves) for halves in net.released] == [2]
    assert [len(workers.busy("answer")) for workers in net.workers.values()] == [2, 1]
    for workers in net.workers.values():
        assert set(workers.client.run(lambda: len(answers._held)).values()) == {0}


@pytest.mark.parametrize("server", ["shop", "partner"])
def test_a_worker_that_dies_with_a_finished_share_causes_no_second_answer(net, server):
    workers, before = net.workers[server], len(net.released)
    workers.order_crash("answer")
    devices = members(net, **{f"{server}-1": ITEMS[:3], f"{server}-2": ITEMS[6:9]})
    eventually(workers.killed)
    if server == "partner":
        assert len(net.released) == before
        workers.start(1)
    check_answered_once(net, devices)
    assert sum(map(len, net.released[before:])) == 2
