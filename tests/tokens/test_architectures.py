"""The paper's 15 architectures, each as a running vendor with a real device."""

from itertools import product

import pytest
from networks import eventually
from tokens.vendors import Vendors, shelves

import hushrec
from hushrec.errors import DeniedError, RefusedError
from hushrec.modes.tokens.client import TokenDevice
from hushrec.store.settings import ServerSettings

ARCHITECTURES = [
    kind
    for kind in product(
        ("own", "synchronised", "supplier"), ("device", "friends", "vendor"), ("vendor", "device")
    )
    if kind[1:] != ("vendor", "device")
]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Shelf a is learnt at the vendor, b at its peer and c at its supplier."""
    with Vendors(tmp_path_factory.mktemp("vendors")) as vendors:
        peer = vendors.start("peer", item_collections="synchronised").stock("b")
        supplier = vendors.start("supplier").stock("c")
        made = {}
        for items, users, ranking in ARCHITECTURES:
            made[items, users, ranking] = vendor = vendors.start(
                f"{items}-{users}-{ranking}",
                item_collections=items,
                user_collections=users,
                ranking=ranking,
            ).stock("" if items == "supplier" else "ad")
            if items != "own":
                vendor.join(supplier if items == "supplier" else peer)
        peer.join(*(v for kind, v in made.items() if kind[0] == "synchronised"))
        supplier.join(*(v for kind, v in made.items() if kind[0] == "supplier"), route="supplied")
        for (items, *_), vendor in made.items():
            learnt = {"own": "a0", "synchronised": "b0", "supplier": "c0"}[items]
            eventually(lambda: vendor.similar(learnt))  # noqa: B023
        yield made, supplier


def test_there_are_fifteen_since_a_device_cannot_rank_what_it_does_not_hold():
    assert len(ARCHITECTURES) == 15
    with pytest.raises(hushrec.InputError, match="must rank"):
        ServerSettings(user_collections="vendor", ranking="device")


@pytest.mark.parametrize("kind", ARCHITECTURES, ids="-".join)
def test_each_architecture_exchanges_counts_and_recommends(world, kind):
    (items, users, ranking), vendor = kind, world[0][kind]
    shelf = {"own": "a", "synchronised": "b", "supplier": "c"}[items]
    counter = world[1] if items == "supplier" else vendor
    waiting = counter.status().waiting
    with TokenDevice() as device, TokenDevice() as friend:
        visit = vendor.visit(device, "ann")
        if users == "vendor":
            visit.consent()
        assert [visit.exchange(f"{shelf}{k}") for k in (0, 1, 0)] == ["counted"] * 2 + ["repeat"]
        assert counter.status().waiting == waiting - 1

        results = visit.recommend(4)
        assert {result.item for result in results} == {f"{shelf}{k}" for k in range(2, 6)}
        assert set(results[0].because) == {f"{shelf}0", f"{shelf}1"}
        assert len(device.wallet.got) == (0 if users == "vendor" else 2)
        assert vendor.status().holders == (users == "vendor")

        friend.accept(device.offer())
        assert shelves(vendor.visit(friend).recommend()) == (
            {shelf} if users == "friends" else set()
        )

    other = (
        ("POST", "/v1/tokens/list", {})
        if ranking == "device"
        else ("GET", "/v1/tokens/collections")
    )
    with pytest.raises(RefusedError, match=f"the {ranking} ranks"):
        vendor.call(*other)


def test_one_device_uses_vendors_of_different_kinds(world, tmp_path):
    kinds = [
        ("own", "device", "device"),
        ("synchronised", "friends", "vendor"),
        ("supplier", "vendor", "vendor"),
    ]
    with TokenDevice(tmp_path / "tokens.json") as device:
        for kind, item in zip(kinds, ("d0", "b0", "c0"), strict=True):
            assert world[0][kind].visit(device, "bo").exchange(item) == "counted"
    with TokenDevice(tmp_path / "tokens.json") as device:
        found = [shelves(world[0][kind].visit(device).recommend()) for kind in kinds]
        assert found == [{"d"}, {"b"}, {"c"}]
        # Vendors with one supplier read each other's tokens, and strangers do not.
        assert shelves(world[0]["supplier", "device", "device"].visit(device).recommend()) == {"c"}
        assert not shelves(world[0]["own", "device", "vendor"].visit(device).recommend())


def test_a_vendor_and_a_device_rank_alike(world):
    lists = []
    for ranking in "vendor", "device":
        vendor = world[0]["supplier", "device", ranking]
        vendor.call("POST", "/v1/catalog/hide", {"items": ["c5"]})
        vendor.call("POST", "/v1/catalog/promote", {"items": ["a3"], "pinned": True})
        with TokenDevice() as device:
            visit = vendor.visit(device)
            assert visit.exchange("c0") == "no ticket"
            lists.append(visit.recommend(6, exclude=["c4"], boosts={"c1": 9}))
    assert lists[0] == lists[1]
    assert [result.item for result in lists[0][:2]] == ["a3", "c1"]
    assert not {"c0", "c4", "c5"} & {result.item for result in lists[0]}


def test_people_find_each_other_only_if_both_gave_a_name(world):
    vendor = world[0]["own", "vendor", "vendor"]
    people = {"cy": ("Cy", "d0"), "di": ("Di", "d1"), "ed": ("", "d2"), "flo": ("Flo", "a2")}
    with TokenDevice() as device:
        visits = {user: vendor.visit(device, user) for user in people}
        for user, (name, item) in people.items():
            assert visits[user].consent(name, [item]).items == [item]
        assert visits["cy"].people() == ["Di"]
        assert visits["cy"].people("a3") == ["Flo"]
        with pytest.raises(DeniedError, match="only those who can be found"):
            visits["ed"].people()
        visits["di"].consent(name="")
        assert visits["cy"].people() == []
        with pytest.raises(RefusedError, match="holds no collections"):
            world[0]["own", "device", "vendor"].visit(device, "cy").consent()
        for visit in visits.values():
            visit.erase()
