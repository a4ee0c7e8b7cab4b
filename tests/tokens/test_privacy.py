"""What a running vendor lets out and what it keeps, on either database."""

import base64
from contextlib import closing
from types import SimpleNamespace

import msgspec
import pytest
import sqlalchemy as sql
from networks import eventually, stored_bytes
from tokens.vendors import IDS, borrow, rows, shelves

from hushrec.client.transport import Transport
from hushrec.errors import DeniedError, InputError
from hushrec.modes.tokens import forms
from hushrec.modes.tokens.client import TokenDevice
from hushrec.modes.tokens.group import Peers
from hushrec.modes.tokens.vendor import Vendor
from hushrec.protocols.tokens.edition import Copy, Edition
from hushrec.protocols.tokens.tokens import SHOWN, pack
from hushrec.site.site import Site
from hushrec.store import backup
from hushrec.store.holders import holders


def test_no_route_shows_a_count_under_the_floor_or_changes_before_twenty_people(vendors):
    vendor = vendors.start("east", item_collections="synchronised").stock("a")
    peer = vendors.start("west", item_collections="synchronised")
    vendor.join(peer)
    paths = ["/v1/tokens/collections", "/v1/popular?n=30", "/v1/similar?item=c0&n=30"]
    with closing(peer.home.open_database()) as database:
        as_peer = Peers(Site(peer.home, database))._line(vendor.home.party)

    def published():
        copy = as_peer.send("GET", "/v1/tokens/peers/west/editions/east").content
        listed = vendor.line.send("POST", "/v1/recommend", json={"history": ["c0", "d0"]}).content
        return [copy, listed, *(vendor.line.send("GET", path).content for path in paths)]

    before, counts = published(), rows(vendor.home)["token_items"]
    for k in range(19):
        borrow(vendor, f"user {k}", *(("c0", "c1") if k < 2 else ("d0", "d1")))
    borrow(vendor, None, "d0", "d1")  # without a ticket, nobody is a contributor
    eventually(
        lambda: (
            sum(row[3] for row in rows(vendor.home)["token_items"])
            == sum(row[3] for row in counts) + 38
        )
    )
    assert published() == before
    borrow(vendor, "the twentieth", "d0")
    eventually(lambda: vendor.similar("d0"))

    copy, _, parcel, popular, similar = published()
    edition = Edition.decode(Copy.verified(copy, vendor.home.party).edition)
    rare = [IDS.index("c0"), IDS.index("c1")]
    assert edition.totals[rare].tolist() == edition.sizes[rare].tolist() == [0, 0]
    assert not set(edition.own[rare]) & set(edition.tokens)
    assert edition.totals[IDS.index("d0")] == 18
    for listed in popular, similar:
        scores = {each["item"]: each["score"] for each in msgspec.json.decode(listed)["items"]}
        assert scores["c1"] == scores["c2"] == 0
    with TokenDevice() as device:
        visit = vendor.visit(device)
        visit.exchange("c0")
        assert not shelves(visit.recommend())
    assert parcel != before[2]
    as_peer.close()
    with pytest.raises(DeniedError, match="has not pinned"):  # not even with the owner's key
        vendor.call("GET", "/v1/tokens/peers/west/editions/east")


def test_repeating_an_exchange_does_not_push_an_item_up(vendors):
    vendor = vendors.start("pushed", user_collections="vendor", ranking="vendor").stock("a")

    def exchange(item, user="", **form):
        form = forms.Exchange(item, ticket=user and vendor.ticket(user), **form)
        return vendor.call("POST", "/v1/tokens/exchange", form, reply=forms.Exchanged)

    shown, card = pack([exchange("a0").token] * SHOWN, SHOWN), b""
    for _ in range(5):
        card = exchange("b0", "eager", tokens=shown, card=card).card
        exchange("b0", "eager", tokens=shown)
        exchange("b0", tokens=shown)
    with TokenDevice() as device:
        held = vendor.visit(device, "keen")
        for other in IDS[12:17]:
            held.consent(items=["a0"])
            for _ in range(3):
                held.exchange("b1")
            held.erase()
            assert held.exchange(other) == "limit"
    for k in range(18):
        borrow(vendor, f"user {k}", "d0", "d1")
    eventually(lambda: vendor.similar("d0"))
    assert {item[0] for item in vendor.similar("a0")} == {"a"}
    totals = {row[1]: row[3] for row in rows(vendor.home)["token_items"]}
    assert totals[b"b0"] == totals[b"b1"] == 1


def test_what_is_stored_does_not_depend_on_who_exchanged_or_in_which_order(vendors, new_database):
    vendor = vendors.start(f"quiet-{len(list(vendors.folder.iterdir()))}", database=new_database())
    before = rows(vendor.stock("a").home)
    borrow(vendor, "ann@example.org", "b0", "c0")
    borrow(vendor, "bo@example.org", "d0")
    eventually(lambda: sum(row[3] for row in rows(vendor.home)["token_items"]) == 153)
    after = rows(vendor.home)
    assert {table for table in after if after[table] != before[table]} == {"token_items"}
    assert [row[:3] for row in after["token_items"]] == [row[:3] for row in before["token_items"]]
    assert b"example.org" not in vendor.line.send("GET", "/metrics").content

    def earlier_snapshots():
        return sum(path.stat().st_size for path in vendor.home.folder.glob("*-wal"))

    def writers():
        with closing(vendor.home.open_database()) as database, database.reading() as tx:
            return tx.exec_driver_sql("SELECT count(DISTINCT xmin::text) FROM token_items").scalar()

    if vendor.home.settings.database:
        eventually(lambda: writers() == 1)
    borrow(vendor, "cy@example.org", "d1")
    eventually(lambda: not earlier_snapshots(), seconds=10)


def test_a_restore_brings_back_no_erased_collection(vendors, new_database, tmp_path):
    name = f"holder-{len(list(vendors.folder.iterdir()))}"
    settings = {"user_collections": "vendor", "ranking": "vendor", "database": new_database()}
    vendor = vendors.start(name, **settings).stock("a")
    with TokenDevice() as device:
        ann, bo, guest = (vendor.visit(device, user) for user in ("ann", "bo", "guest"))
        guest.exchange("b0")
        assert not rows(vendor.home)["token_holders"]
        ann.consent("Ann", ["a0"])
        anns = rows(vendor.home)["token_holders"][0]
        assert b"Ann" not in anns[3]
        bo.consent("Bo", ["a1"])
        backup.back_up(vendor.home, tmp_path / "backup")
        ann.erase()
        bo.consent("")
        assert not ann.held().held
    assert not any(anns[3] in path.read_bytes() for path in vendor.home.folder.iterdir())
    net = SimpleNamespace(homes={name: vendor.home})
    eventually(lambda: anns[3] not in stored_bytes(net, name, "token_holders"))

    with pytest.raises(InputError, match="would bring back"):
        backup.restore(tmp_path / "backup", tmp_path / "careless", new_database())
    erasures = vendor.home.folder / "erasures.log"
    home = backup.restore(tmp_path / "backup", tmp_path / "again", new_database(), erasures)
    with closing(home.open_database()) as database:
        with database.reading() as tx:
            assert tx.execute(sql.select(holders.c.listed)).all() == [(False,)]
        restored = Vendor(Site(home, database))
        assert restored.holder(vendor.ticket("ann")) is None
        assert restored.holder(vendor.ticket("bo")).wallet.got[0].item == "a1"
        assert shelves(restored.window.model.similar("a0")) == {"a"}


def test_a_held_collection_cannot_be_refilled_to_repeat_nor_read_by_asking_for_people(vendors):
    filler = [f"z{k}" for k in range(256)]
    vendor = vendors.start("refill", user_collections="vendor", ranking="vendor")
    vendor.stock("a", ids=IDS + filler)
    with TokenDevice() as device:
        ann, eve = (vendor.visit(device, user) for user in ("ann", "eve"))
        ann.consent("Ann", ["z7"])
        eve.consent("Eve")
        assert eve.people("z7") == []
        assert eve.exchange("b1") == "counted"
        eve.consent("Eve", filler)
        assert eve.exchange("b1") == "limit"


@pytest.fixture
def sent(monkeypatch):
    """The body of each call that a device or a vendor makes, by its path."""
    bodies, call = {}, Transport.call

    def recording(line, method, path, body=None, **options):
        bodies.setdefault(path, []).append(body)
        return call(line, method, path, body, **options)

    monkeypatch.setattr(Transport, "call", recording)
    return bodies


def test_a_device_shows_tokens_only_to_be_counted_and_no_ticket_beside_them_all(vendors, sent):
    vendor = vendors.start("told", ranking="vendor").stock()
    with TokenDevice() as device:
        guest, ann = vendor.visit(device), vendor.visit(device, "ann")
        for item in IDS[:18]:
            guest.exchange(item)
        ann.exchange("d5")
        ann.recommend()
        newest = sorted(got.token for got in device.wallet.got[2:18])
    *ticketless, counted = sent["/v1/tokens/exchange"]
    assert {form.tokens for form in ticketless} == {bytes(48)}
    assert base64.b64decode(counted["tokens"]) == b"".join(token.to_bytes(3) for token in newest)
    assert set(sent["/v1/tokens/list"][0]) == {"n", "offset", "tokens"}


def test_a_supplier_gets_one_byte_of_a_person_and_only_from_whom_it_supplies(vendors, sent):
    supplier = vendors.start("publisher", item_collections="synchronised").stock()
    shop = vendors.start("shop", item_collections="supplier").stock()
    supplier.join(shop)  # as a peer, who may only fetch editions
    shop.join(supplier)
    with TokenDevice() as device:
        visit = shop.visit(device, "ann")
        with pytest.raises(DeniedError, match="does not supply"):
            visit.exchange("a0")
        supplier.join(shop, route="supplied")
        assert [visit.exchange(item) for item in IDS[:4]] == ["counted"] * 4
        visit.remove("a0")
        assert visit.exchange("a0") == "repeat"
    *counted, repeat = sent["/v1/tokens/peers/shop/exchange"]
    assert {form.contributor for form in counted} == {counted[0].contributor} <= set(range(256))
    assert (repeat.contributor, repeat.tokens) == (None, bytes(48))
