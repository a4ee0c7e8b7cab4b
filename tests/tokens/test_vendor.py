"""A running vendor: what it learns, what it refuses and how it stops."""

import numpy as np
import pytest
from networks import eventually
from tokens.vendors import IDS, Vendors, borrow, readers, rows

import hushrec
from hushrec.errors import DeniedError, InputError, NotFoundError, RefusedError
from hushrec.modes.tokens import importing
from hushrec.modes.tokens.client import TokenDevice
from hushrec.protocols.tokens.collections import Visits


def test_random_minting_serves_lists_without_what_was_seen(vendors):
    vendor = vendors.start("random", minting="random", ranking="vendor").stock("ab")
    with TokenDevice() as device:
        visit = vendor.visit(device, "ann")
        assert [visit.exchange(item) for item in ("b0", "b1")] == ["counted"] * 2
        assert {result.item for result in visit.recommend(4)} == {"b2", "b3", "b4", "b5"}
        assert visit.recommend(2, offset=2) == visit.recommend(4)[2:]


def test_bad_requests_are_refused_with_their_cause(vendors):
    vendor = vendors.start("strict")
    with pytest.raises(NotFoundError, match="no items yet"):
        borrow(vendor, "ann", "a0")
    vendor.stock("a")
    good = readers("a")
    for error, cause, attempt in (
        (NotFoundError, "no such item", lambda: borrow(vendor, "ann", "unknown")),
        (RefusedError, "--again", lambda: importing.send(vendor.line, IDS, good)),
        (
            InputError,
            "not in the list",
            lambda: importing.send(vendor.line, IDS[:2], good, again=True),
        ),
        (InputError, "first set item_collections", lambda: vendor.join(vendor)),
    ):
        with pytest.raises(error, match=cause):
            attempt()
    for error, route, body in (
        (InputError, "exchange", {"item": "a0", "tokens": bytes(51)}),
        (InputError, "exchange", {"item": "a0", "version": 2}),
        (DeniedError, "exchange", {"item": "a0", "ticket": "made up"}),
        (InputError, "held/consent", {"ticket": vendor.ticket("ann"), "consent": False}),
        (InputError, "imports", {}),
    ):
        with pytest.raises(error):
            vendor.call("POST", f"/v1/tokens/{route}", body)
    vendor.line.use_key("")
    for route in "tickets", "imports", "group/leave":
        with pytest.raises(DeniedError, match="API key"):
            vendor.call("POST", f"/v1/tokens/{route}", {})


def test_a_site_learns_from_devices_what_it_would_from_an_import(vendors):
    ids = [f"z{k}" for k in range(20)]
    live, imported = (vendors.start(name).stock(ids=ids) for name in ("live", "imported"))
    for reader in range(20):
        borrow(live, f"reader {reader}", *ids)
    importing.send(
        imported.line, ids, Visits(np.full(20, 20, "i4"), np.tile(np.arange(20, dtype="i4"), 20))
    )

    def pairs(vendor):
        return [
            np.count_nonzero(np.frombuffer(row[4], "<u4"))
            for row in rows(vendor.home)["token_items"]
        ]

    assert (min(pairs(imported)), max(pairs(imported))) == (16, 19)
    eventually(lambda: pairs(live) == pairs(imported), seconds=10)


def test_a_refusal_spoils_neither_the_catalog_nor_the_days_card(vendors):
    supplier = vendors.start("wholesale").stock("c")
    with pytest.raises(hushrec.RefusedError):
        importing.send(
            supplier.line, ["secret"], Visits(*np.array([[1], [0]], "i4")), public_items=True
        )
    assert supplier.status().items == len(IDS)
    shop = vendors.start("corner", item_collections="supplier").stock(ids=[*IDS, "own"])
    supplier.join(shop, route="supplied")
    shop.join(supplier)
    with TokenDevice() as device:
        visit = shop.visit(device, "ann")
        with pytest.raises(hushrec.HushrecError, match="supplier's catalog"):
            visit.exchange("own")
        assert visit.exchange("c1") == "counted"


def test_an_orderly_stop_keeps_the_last_exchange(tmp_path):
    with Vendors(tmp_path) as vendors:
        vendor = vendors.start("closing").stock()
        assert borrow(vendor, "ann", "b0") == ["counted"]
    assert sum(row[3] for row in rows(vendor.home)["token_items"]) == 1
