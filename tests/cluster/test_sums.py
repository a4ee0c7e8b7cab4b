"""A node's sum on its own workers, and the guards on whose workers those are."""

import sys
from functools import partial

import numpy as np
import pytest
from cluster.clusters import Workers, distributed
from networks import Net, eventually
from rounds import Trio, gram, notice_of

from hushrec.cli.parties import serve
from hushrec.crypto.certificates import self_signed
from hushrec.errors import InputError, UnavailableError
from hushrec.service.trial import NODE_NAMES
from hushrec.site.cluster import connection, sums
from hushrec.site.cluster.connection import Cluster
from hushrec.store.home import Home

pytestmark = pytest.mark.usefixtures("no_noise")


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    with Net(tmp_path_factory.mktemp("net"), str).faulty() as net:
        yield net


@pytest.fixture(scope="module")
def workers(tmp_path_factory, net):
    """They are node-a's."""
    with Workers(tmp_path_factory.mktemp("workers")) as workers:
        workers.cluster = cluster_of(net, "node-a", workers.address)
        workers.start(2)
        yield workers


def cluster_of(net, name, address):
    home = Home(net.folder / name)
    home.scheduler = address
    return Cluster(home)


@pytest.mark.parametrize("crash", [False, True])
def test_the_totals_are_identical_even_if_a_worker_is_killed(workers, monkeypatch, crash):
    monkeypatch.setattr(sums, "block_rows", lambda _: 50)
    trio = Trio(notice_of(40), [partial(sums.spread, workers.cluster), None, None])
    tickets, vectors = trio.contribute(np.random.default_rng(0).random((420, 40)) < 0.2)
    trio.withdraw(1, tickets[:10])
    if crash:
        workers.order_crash("sum")
    assert trio.opened().tolist() == gram(trio.notice, vectors[10:]).tolist()
    assert (len(workers.busy("sum")), len(workers.killed())) == (2, crash)
    eventually(lambda: not any(workers.client.has_what().values()))


def test_serve_takes_a_scheduler(net, workers):
    for path in workers.folder.glob("sum.*"):
        path.unlink()
    net.options["node-a"] = "--scheduler", workers.address
    net.start("node-a")
    net.start_here(*NODE_NAMES[1:], "shop")
    net.import_items()
    number = net.open().number
    assert net.send(net.sealed({"a": 1, "b": 1, "c": 4})) == [""] * 3
    net.close()
    assert net.counts(number) == {1: 2, 4: 1}
    assert workers.busy("sum")


def test_a_second_party_is_refused_and_the_first_keeps_its_scheduler(net, workers):
    with pytest.raises(InputError, match="another party uses this scheduler"):
        cluster_of(net, "node-b", workers.address)
    cluster_of(net, "node-a", workers.address)


def test_a_site_of_this_mode_takes_no_scheduler(net, workers):
    with pytest.raises(InputError, match="only a node"):
        serve(net.folder / "shop", scheduler=workers.address)


def test_a_failed_task_puts_no_share_in_a_log(workers):
    def broken(tickets):
        yield ["a secret share"]

    trio = Trio(notice_of(4))
    trio.contribute(np.eye(4))
    with pytest.raises(UnavailableError, match="keeps failing"):
        sums.spread(workers.cluster, 0, trio.nodes[0]._count._terms, [[b"ticket"]], broken)
    logged = (workers.folder / "workers.log").read_text()
    assert "a task failed" in logged
    assert "a secret share" not in logged


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("tcp://scheduler.example:8786", "in the clear"),
        ("tcp://127.0.0.1.example:8786", "in the clear"),
        ("tcp://127.0.0.1@scheduler.example:8786", "give --scheduler as"),
        ("scheduler.example:8786", "give --scheduler as"),
        ("ws://127.0.0.1:8786", "give --scheduler as"),
        ("tcp://127.0.0.1", "give --scheduler as"),
    ],
)
def test_only_tls_may_leave_this_machine(address, cause):
    with pytest.raises(InputError, match=cause):
        connection._checked(address)


def test_a_worker_elsewhere_without_tls_is_sent_nothing(workers, monkeypatch):
    with workers.cluster.connected() as client:
        monkeypatch.setattr(client, "nthreads", lambda: {"tcp://worker.example:1": 1})
        with pytest.raises(InputError, match="without TLS"):
            workers.cluster.workers(client)


def test_over_tls_only_the_partys_own_certificate_will_do(net, tmp_path, monkeypatch):
    def certify(name):
        paths = [net.folder / name / file for file in (connection.CERTIFICATE, connection.KEY)]
        for path, text in zip(paths, self_signed("127.0.0.1"), strict=True):
            path.write_text(text)
        return map(str, paths)

    certificate, key = certify("node-b")
    files = {f"tls_{role}_cert": certificate for role in ("scheduler", "client", "worker")}
    files |= {f"tls_{role}_key": key for role in ("scheduler", "client", "worker")}
    security = distributed.Security(require_encryption=True, tls_ca_file=certificate, **files)
    with Workers(tmp_path, security) as own:
        with pytest.raises(InputError, match=r"cluster\.crt"):
            cluster_of(net, "node-c", own.address)
        certify("node-c")
        with pytest.raises(UnavailableError, match="certificate"):
            cluster_of(net, "node-c", own.address)
        cluster_of(net, "node-b", own.address)


def test_a_missing_extra_is_named(net, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install '\.\[cluster\]'"):
        cluster_of(net, "node-a", "tcp://127.0.0.1:1")
