"""Three vendors in their own processes, through crashes and a parting."""

import json
from contextlib import closing

import pytest
from networks import eventually
from tokens.vendors import IDS, Owner, Vendors, readers, shelves
from typer.testing import CliRunner

from hushrec.cli.vendor import commands
from hushrec.client.transport import Transport
from hushrec.data.csv_output import save_csv
from hushrec.errors import UnavailableError
from hushrec.modes.tokens import group
from hushrec.modes.tokens.client import TokenDevice
from hushrec.service.trial import Trial, free_ports

NAMES = "east", "north", "west"


def vendor_command(owner, *arguments):
    words = [*map(str, arguments), "--site", str(owner.home.folder)]
    return CliRunner().invoke(commands, words, catch_exceptions=False).stdout


def known(owner):
    return {shelf for shelf in "abcd" if owner.similar(f"{shelf}0")}


@pytest.fixture
def trial(tmp_path):
    with Trial(tmp_path) as trial:
        for name, port in zip(NAMES, free_ports(3), strict=True):
            trial.add(name, "site", port, mode="tokens", item_collections="synchronised")
        trial.start(NAMES[0])  # alone, so that only one compiles
        yield trial
        for process in trial.processes.values():
            process.kill()


def test_a_group_catches_up_stands_in_survives_a_kill_and_lets_a_vendor_leave(trial, tmp_path):
    def kill(name):
        trial.processes[name].kill()
        trial.processes[name].wait()

    east, north, west = owners = [Owner(trial.homes[name]) for name in NAMES]
    cards = [owner.home.folder / "party.json" for owner in owners]
    loans = [(f"reader {k // 5}", IDS[item]) for k, item in enumerate(readers("a").items)]
    save_csv(tmp_path / "loans.csv", ("user", "item"), loans)
    said = vendor_command(east, "import", tmp_path / "loans.csv", "--public-items")
    assert "Counted 150 exchanges" in said
    trial.start("north", "west")
    for owner, shelf in (east, ""), (north, "b"), (west, "c"):
        vendor_command(owner.stock(shelf), "join", *cards)
    eventually(lambda: all(known(owner) == set("abc") for owner in owners))
    assert east.similar("b0") == pytest.approx(west.similar("b0"))

    # West misses east's next edition, and then gets it from north while east is down.
    kill("west")
    with TokenDevice() as device:
        assert east.visit(device, "ann").exchange("a0") == "counted"
        for k in range(19):
            with TokenDevice() as other:
                visit = east.visit(other, f"user {k}")
                visit.exchange("d0"), visit.exchange("d1")
        eventually(lambda: "d" in known(north))
        before = east.similar("d0") or eventually(lambda: east.similar("d0"))
        kill("east")
        trial.start("west")
        eventually(lambda: west.similar("d0") == pytest.approx(before))
        assert "cannot be reached" in eventually(lambda: west.status().peers[0].problem)
        results = west.visit(device, "ann").recommend(5)  # it stands in, for east's tokens too
        assert shelves(results) == {"a"}
        assert results[0].because == ["a0"]

    trial.start("east")
    assert east.similar("d0") == before
    # The live counts came back too: the next edition goes on from them.
    for k in range(20):
        with TokenDevice() as other:
            east.visit(other, f"late {k}").exchange("b5")
    serial = north.status().peers[0].serial
    eventually(lambda: east.status().waiting == 20 and north.status().peers[0].serial > serial)
    assert "d1" in east.similar("d0")

    assert not json.loads(vendor_command(east, "leave", "--json"))["peers"]
    assert known(east) == set("ad")
    eventually(lambda: known(north) == known(west) == set("bc"))
    vendor_command(east, "join", *cards)
    eventually(lambda: known(north) == known(east) == set("abcd"))
    assert "north" in vendor_command(east, "status")
    assert not any(b"reader 1" in path.read_bytes() for path in east.home.folder.iterdir())


def test_an_edition_is_passed_on_only_to_those_whom_its_vendor_pinned(tmp_path):
    with Vendors(tmp_path) as vendors:
        east, north, west = (
            vendors.start(name, item_collections="synchronised").stock(shelf)
            for name, shelf in zip(NAMES, "abc", strict=True)
        )
        east.join(north)
        north.join(east, west)
        eventually(lambda: known(north) == set("ab"))
        west.join(east, north)
        eventually(lambda: "b" in known(west) and west.status().peers[0].problem)
        assert "a" not in known(west)


def test_a_peers_reply_is_cut_off_at_the_limit_however_well_it_compresses(tmp_path, monkeypatch):
    monkeypatch.setattr(group, "_LARGEST_EDITION", 500)
    with Vendors(tmp_path) as vendors:
        east = vendors.start("east", item_collections="synchronised").stock("a")
        west = vendors.start("west", item_collections="synchronised").stock()
        east.join(west)
        west.join(east)
        eventually(lambda: "over 500 bytes" in west.status().peers[0].problem)
        assert not known(west)

        def download(largest):
            with closing(Transport(east.url, largest_reply=largest)) as line:
                return line.send("GET", "/v1/tokens/collections")

        whole = download(None)
        assert int(whole.headers["Content-Length"]) < len(whole.content) - 1
        assert download(len(whole.content)).content == whole.content
        with pytest.raises(UnavailableError, match="answered with over"):
            download(len(whole.content) - 1)


def test_a_vendor_goes_on_serving_while_its_supplier_is_down(tmp_path):
    with Vendors(tmp_path) as vendors, TokenDevice() as device:
        shop = vendors.start("shop", item_collections="supplier").stock()
        with Vendors(tmp_path) as for_now:
            supplier = for_now.start("supplier").stock("c")
            supplier.join(shop, route="supplied")
            shop.join(supplier)
            eventually(lambda: known(shop))
        visit = shop.visit(device, "ann")
        assert visit.exchange("c0") == "no supplier"
        assert shelves(visit.recommend()) == {"c"}
