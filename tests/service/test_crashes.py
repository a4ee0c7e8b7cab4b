"""kill -9 at every step, outages and restores. The noise is off, so the counts are exact."""

import json
from collections import Counter
from contextlib import suppress
from itertools import cycle

import pytest
from networks import Net, eventually

from hushrec.errors import RefusedError, UnavailableError
from hushrec.modes.shares.site.nodes import remote_driver
from hushrec.service.trial import NODE_NAMES
from hushrec.store.backup import back_up, restore

MOMENTS = "before committing {}", "after committing {}"


@pytest.fixture(scope="module")
def net(tmp_path_factory, new_database):
    """Each test opens rounds, on a twentieth of the budget each."""
    folder = tmp_path_factory.mktemp("crashes")
    with Net(folder, new_database, releases_a_year=20).faulty() as net:
        net.start()
        net.import_items()
        yield net


def crash(net, name, moment, command):
    (net.folder / f"{name}.crash").write_text(moment)
    with suppress(UnavailableError):
        command()
    assert net.processes[name].wait(30) == -9, moment
    net.start(name)


def at_nodes(*steps):
    moments = [moment.format(step) for step in steps for moment in MOMENTS]
    return list(zip(cycle(NODE_NAMES), moments, strict=False))


def at_site(command, steps):
    return [("shop", f"relaying {command}, step {step + 1}") for step in range(steps)]


def released(net):
    return eventually(lambda: (last := net.rounds()[-1]).state == "released" and last)


def logged(net, name, number):
    entries = map(json.loads, net.call("GET", "/v1/ledger/entries", site=name))
    return [
        (entry["what"], entry.get("digest")) for entry in entries if entry.get("round") == number
    ]


def test_any_party_can_be_killed_at_any_step_of_one_round(net):
    for name, moment in [*at_nodes("Open"), *at_site("Open", 1)][::-1]:
        number = len(net.rounds()) + 1
        crash(net, name, moment, net.open)
        assert eventually(net.open).number == number
        net.close(abandon=True)
    number, expected = net.open().number, Counter()
    for k, (name, moment) in enumerate(
        at_nodes("Submit", "Fingerprints", "Verdicts") + at_site("Submit", 3)
    ):
        uploads = net.sealed({f"user-{k}": k % 6, f"other-{k}": 0})
        crash(net, name, moment, lambda uploads=uploads: net.send(uploads))
        assert eventually(lambda uploads=uploads: net.send(uploads)) == ["", ""]
        expected.update([k % 6, 0])
    for k, (name, moment) in enumerate(at_nodes("Withdraw") + at_site("Withdraw", 1)):
        withdrawal = "POST", "/v1/withdrawals", {"tickets": net.tickets(f"other-{k}")}
        crash(net, name, moment, lambda withdrawal=withdrawal: net.call(*withdrawal))
        eventually(lambda withdrawal=withdrawal: net.call(*withdrawal))
        expected[0] -= 1
    net.close()
    assert net.counts(number) == expected


@pytest.mark.parametrize(
    ("name", "moment"),
    [
        *at_nodes("Close", "Roster", "Answer"),
        *at_site("Close", 3),
        ("shop", "after recording closing"),
    ],
)
def test_a_close_that_is_cut_short_finishes_by_itself(net, name, moment):
    number = net.open().number
    assert net.send(net.sealed({"a": 1, "b": 1, "c": 4})) == [""] * 3
    crash(net, name, moment, net.close)
    assert released(net).number == number
    assert net.counts(number) == {1: 2, 4: 1}
    ledgers = [logged(net, party, number) for party in net.homes]
    assert [what for what, _ in ledgers[0]] == ["notice", "release"]
    assert ledgers == ledgers[:1] * 4


def test_a_node_that_is_down_delays_the_round_and_the_site_serves_on(net):
    number = net.open().number
    net.send(net.sealed({"a": 2}))
    partial, before = net.sealed({"reached two nodes": 3}), net.call("GET", "/v1/popular")
    net.kill("node-c")
    for command in lambda: net.send(partial), net.close:
        with pytest.raises(UnavailableError, match="node-c"):
            command()
    assert net.call("GET", "/v1/popular") == before
    assert net.call("GET", "/health")["status"] == "ok"
    eventually(lambda: "node-c" in net.call("GET", "/v1/status")["problem"])
    net.start("node-c")
    assert released(net).number == number
    assert net.counts(number) == {2: 1}


@pytest.mark.parametrize("name", ["node-b", "shop"])
def test_a_restore_from_an_old_backup_loses_no_upload_and_repeats_no_round(
    net, name, new_database, tmp_path
):
    back_up(net.homes[name], tmp_path / "old")
    net.open()
    net.close()
    number, used = net.open().number, net.call("GET", "/v1/status")["used"]
    tickets = net.tickets("a")
    assert net.send(net.sealed({"a": 5, "b": 5})) == ["", ""]
    net.kill(name)
    net.move(
        name, restore(tmp_path / "old", net.folder / f"{name}-restored", new_database()).folder
    )
    net.start(name)
    assert eventually(lambda: net.tickets("a")) == tickets
    assert "second upload" in eventually(lambda: net.send(net.sealed({"a": 0})))[0]
    assert net.close().number == number
    assert net.counts(number) == {5: 2}
    assert net.call("GET", "/v1/status")["used"] == pytest.approx(used)
    if name == "shop":
        return
    net.kill(name)
    net.move(name, restore(tmp_path / "old", net.folder / f"{name}-again", new_database()).folder)
    net.start(name)
    with pytest.raises(RefusedError, match=f"roster of round {number} changed"):
        remote_driver(net.homes["shop"], net.homes["shop"].network).close(number)
