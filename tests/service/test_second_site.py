"""Sites with catalogs of their own, and rounds that are given up."""

from contextlib import closing

import pytest
from networks import ITEMS, Net, eventually

import hushrec
from hushrec.errors import UnavailableError
from hushrec.modes.shares.node.records import holds_shares


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    with Net(tmp_path_factory.mktemp("sites"), str, sites=("shop", "library")).faulty() as net:
        net.start()
        net.import_items()
        yield net


def test_another_sites_ids_match_by_alias(net, run, tmp_path):
    items = [{"id": f"own-{k}", "aliases": [id_]} for k, id_ in enumerate(ITEMS)]
    net.call("PUT", "/v1/catalog", {"items": items}, "library")
    number = net.open().number
    with hushrec.Client(net.url("library"), net.pins) as device:
        device.add("own-2")
        eventually(lambda: device.contribute(*net.tickets("a", site="library")))
    (tmp_path / "e.csv").write_text("user,item\nb,own-4\n")
    run("contribute", tmp_path / "e.csv", "--site", net.folder / "library")
    net.close()
    assert net.counts(number) == {2: 1, 4: 1}


def test_abandoning_deletes_the_shares_even_at_a_node_that_was_down(net):
    def holders():
        for name in "node-a", "node-b", "node-c":
            with closing(net.homes[name].open_database()) as database, database.reading() as tx:
                yield holds_shares(tx)

    net.open()
    net.send(net.sealed({"a": 1}))
    assert all(holders())
    net.kill("node-b")
    with pytest.raises(UnavailableError, match="do not close it again"):
        net.close(abandon=True)
    net.start("node-b")
    eventually(lambda: not any(holders()))
    assert net.rounds()[-1].state == "abandoned"
