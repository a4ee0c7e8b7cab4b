"""Several processes of one site on one PostgreSQL, and the refusal of those that may not share."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from networks import ITEMS, Net, eventually
from platforms import Platform

from hushrec.client.transport import Transport
from hushrec.errors import DeniedError, RefusedError, UnavailableError
from hushrec.service.trial import NODE_NAMES, free_ports
from hushrec.site import api_keys
from hushrec.store import tenancy
from hushrec.store.home import Home, create_home

BOTH = "shop", "twin"
on_postgres = pytest.mark.parametrize("new_database", ["postgresql"], indirect=True)


@pytest.fixture(scope="module")
def net(tmp_path_factory, new_database):
    databases = iter(["", "", "", new_database()])  # the nodes come first
    with Net(tmp_path_factory.mktemp("twins"), databases.__next__).faulty() as net:
        net.add_process("twin")
        net.launch(*BOTH)
        net.start_here(*NODE_NAMES)
        net.wait(*BOTH)
        net.import_items()
        yield net


def popular(net, name):
    return {each["item"] for each in net.call("GET", "/v1/popular", site=name)["items"]}


def downloads(net, name):
    replies = (net.owner(name)[0].send("GET", path) for path in ("/v1/model", "/v1/bundle"))
    return [(reply.content, reply.headers["Hushrec-Stamp"]) for reply in replies]


@on_postgres
def test_a_hidden_item_and_a_revoked_key_go_from_every_process(net):
    eventually(lambda: all(popular(net, name) == set(ITEMS) for name in BOTH))
    before = downloads(net, "twin")
    with closing(net.homes["shop"].open_database()) as database:
        with database.writing() as tx:
            key = api_keys.add(tx, "clerk", ["catalog"])
        with closing(Transport(net.url("twin"), key=key)) as clerk:
            clerk.call("POST", "/v1/catalog/hide", {"items": ITEMS[:1]})
            assert downloads(net, "shop") == downloads(net, "twin") != before
            clerk.call("POST", "/v1/catalog/hide", {"items": ITEMS[:1], "hidden": False})
            eventually(lambda: popular(net, "shop") == set(ITEMS))
            with database.writing() as tx:
                api_keys.revoke(tx, "clerk")
            with pytest.raises(DeniedError):
                clerk.call("GET", "/v1/catalog")


@on_postgres
def test_uploads_through_both_all_count_and_either_finishes_a_close(net, no_noise):
    number = net.open().number

    def upload(user):
        uploads = net.sealed({f"u{user}": user % 2}, BOTH[user % 2])
        return net.send(uploads, BOTH[user // 2 % 2])

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(upload, range(40))) == [[""]] * 40
    before = downloads(net, "shop")
    (net.folder / "shop.crash").write_text("after recording closing")
    with pytest.raises(UnavailableError):
        net.call("POST", "/v1/round/close", {}, "twin")
    net.processes["twin"].wait()
    eventually(lambda: net.rounds()[-1].state == "released")
    assert net.counts(number) == {0: 20, 1: 20}
    eventually(lambda: downloads(net, "shop") != before)
    entries = net.call("GET", "/v1/ledger/entries")
    assert sum('"what":"release"' in entry for entry in entries) == 1


@on_postgres
def test_a_duty_is_held_by_one_and_passes_on_when_its_connection_ends(new_database, tmp_path):
    home = create_home(tmp_path, "shop", "site", "http://127.0.0.1:1", database=new_database())
    with closing(home.open_database()) as first, closing(home.open_database()) as second:
        assert first.locks.on_duty("anchor")
        assert not second.locks.on_duty("anchor")
        assert first.locks.on_duty("anchor")
        end_lock_holders(second)
        eventually(lambda: second.locks.on_duty("anchor"))
        assert not first.locks.on_duty("anchor")


def end_lock_holders(database):
    """As a restart of the server does, but only in the test's own database."""
    with database.reading() as tx:
        tx.exec_driver_sql(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_locks JOIN pg_database ON database ="
            " oid WHERE locktype = 'advisory' AND datname = current_database()"
        )


@on_postgres
def test_an_erasure_holds_in_every_process_from_the_next_list(new_database, tmp_path):
    with Platform(tmp_path, new_database, mode="cohorts") as site:
        site.add_process("twin")
        site.launch("twin")
        site.start_here("shop")
        site.wait("twin")
        products = [{"id": id_, "link": f"https://acme.example/{id_}"} for id_ in "abcd"]
        site.register("acme", products)
        tokens = site.crowd("acme", {f"c{k}": "ab" if k % 2 else "cd" for k in range(20)})

        def served(name):
            wish = {"company": "acme", "basket": ["a"]}
            site.call("POST", "/v1/lists", wish, name)
            entries = site.call("GET", "/v1/ledger/entries", site=name)
            return [json.loads(e) for e in entries if '"what":"list"' in e][-1]["access"]

        eventually(lambda: all(map(served, BOTH)))
        erased_at = len(site.call("GET", "/v1/ledger/entries"))
        with closing(Transport(site.url("twin"), key=tokens["c1"])) as member:
            member.call("DELETE", "/v1/me")
        for name in BOTH:
            assert (served(name) or erased_at) >= erased_at
            member = Transport(site.url(name), key=tokens["c1"])
            with closing(member), pytest.raises(DeniedError):
                member.call("GET", "/v1/me")


def test_sqlite_refuses_a_second_process_until_the_first_has_gone(tmp_path, run):
    home = create_home(tmp_path, "shop", "site", "http://127.0.0.1:1")
    with closing(tenancy.tenancy_of(home)):
        said = run("serve", tmp_path, "--port", *free_ports(1), code=1).stderr
    assert "SQLite allows only one" in said
    tenancy.tenancy_of(home).close()


@on_postgres
@pytest.mark.parametrize(
    ("role", "mode", "in_a_copy", "refusal"),
    [
        ("node", "shares", None, "keeps state in memory"),
        ("site", "tokens", None, "keeps state in memory"),
        ("site", "encrypted", None, "keeps state in memory"),
        ("site", "consent", ("", ""), "one machine, folder"),
        ("site", "shares", ("epsilon = 8", "epsilon = 9"), "differ from these"),
    ],
)
def test_what_cannot_share_a_database_is_refused(
    new_database, tmp_path, monkeypatch, role, mode, in_a_copy, refusal
):
    monkeypatch.setattr(tenancy, "_PATIENCE", 0)
    url, folder = "http://127.0.0.1:1", tmp_path / "first"
    first = second = create_home(folder, "p", role, url, mode=mode, database=new_database())
    if in_a_copy:
        settings = shutil.copytree(folder, tmp_path / "copy") / "settings.toml"
        settings.write_text(settings.read_text().replace(*in_a_copy))
        second = Home(settings.parent)
    with closing(tenancy.tenancy_of(first)) as held, closing(first.open_database()) as database:
        with pytest.raises(RefusedError, match=refusal):
            tenancy.tenancy_of(second)
        end_lock_holders(database)
        with closing(tenancy.tenancy_of(second)), pytest.raises(RefusedError, match=refusal):
            held.renew()
        eventually(lambda: held.renew() or True)
