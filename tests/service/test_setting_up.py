"""The commands of the manual, from empty folders to a running network."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from networks import Net

from hushrec.service.trial import NODE_NAMES, free_ports
from hushrec.store.home import Home


def test_each_party_makes_its_own_keys_and_one_file_joins_them(run, tmp_path):
    for name in "abc":
        run("init", tmp_path / name, "--role", "node", "--url", f"https://{name}.example:8701")
    run.cold("init", tmp_path / "shop", "--mode", "shares")
    assert "hushrec network" in run("serve", tmp_path / "a", code=1).stderr
    cards = [tmp_path / name / "party.json" for name in ("a", "b", "c", "shop")]
    assert "three nodes" in run("network", *cards[1:], "-o", tmp_path / "n.json", code=1).stderr
    run.cold("network", *cards, "--people", 10**6, "-o", tmp_path / "a" / "network.json")
    network = Home(tmp_path / "a").network
    assert [party.name for party in network.parties] == ["a", "b", "c", "shop"]
    assert network.budget.delta == pytest.approx(1e-7)


def test_a_nodes_keys_can_be_rotated_between_rounds(run, tmp_path):
    with Net(tmp_path, str) as net:
        net.start()
        net.import_items()
        net.open()
        net.send(net.sealed({"a": 1}))
        assert "holds shares" in run("keys", "rotate", tmp_path / "node-a", code=1).stderr
        net.close()
        run("keys", "rotate", tmp_path / "node-a")
    assert "keys are not in it" in run("serve", tmp_path / "node-a", code=1).stderr
    net.move("node-a", tmp_path / "node-a")
    net.join(2000)
    for name in net.homes:
        net.move(name, tmp_path / name)
    with net:
        net.start()
        net.open()
        assert net.send(net.sealed({"a": 1})) == [""]
        assert net.close().people == 1
        for name in "shop", NODE_NAMES[0]:
            what = [json.loads(e)["what"] for e in net.call("GET", "/v1/ledger/entries", site=name)]
            assert (what.count("keys"), what.count("network")) == (1 if name == "shop" else 2, 2)


def test_the_demo_serves_and_leaves_nothing_behind():
    (port,) = free_ports(1)
    command = [sys.executable, "-m", "hushrec", "demo", "--serve", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as demo:
        try:
            said = ""
            while "ledger verify" not in said and (line := demo.stdout.readline()):
                said += line
            assert "protects nothing" in said
            similar = httpx.get(f"http://127.0.0.1:{port}/v1/similar?item=b1").json()["items"]
            assert similar[0]["because"] == ["b1"]
        finally:
            demo.send_signal(signal.SIGTERM)
    assert not Path(re.search(r"--pins (.*)", said)[1]).parent.exists()
    with pytest.raises(httpx.ConnectError):
        httpx.get(f"http://127.0.0.1:{port}/health")
