"""Three nodes and two sites, as users run them."""

import json
import secrets
import socket
import ssl
from contextlib import closing

import httpx
import pytest
from msgspec.structs import replace
from networks import Net, eventually, everything_kept, stored_bytes

import hushrec
from hushrec.client.transport import Transport
from hushrec.crypto.identity import SecretKeys
from hushrec.errors import DeniedError, RefusedError, UnavailableError, VerificationError
from hushrec.evaluation.metrics import measure
from hushrec.evaluation.splits import split
from hushrec.modes.shares import forms
from hushrec.modes.shares.site.nodes import remote_driver
from hushrec.protocols.shares.check import MALFORMED, SECOND_UPLOAD, WAS_WITHDRAWN
from hushrec.service.trial import NODE_NAMES

USER, PRIVATE_ITEM = "reader-with-a-name", "a-book-nobody-may-know-of"


@pytest.fixture(scope="module")
def running(tmp_path_factory, new_database):
    folder = tmp_path_factory.mktemp("network")
    with Net(folder, new_database, sites=("shop", "library"), releases_a_year=20) as net:
        net.start()
        net.import_items(site="library")
        yield net


@pytest.fixture
def net(running):
    """With a fresh pairs round open."""
    running.import_items()
    running.number = running.open().number
    yield running
    if running.rounds()[-1].state == "open":
        running.close(abandon=True)


def pages(net):
    return b"".join(stored_bytes(net, name, "live_parts") for name in NODE_NAMES)


def test_an_export_goes_in_and_a_good_model_comes_out(running, run, sample, loans, tmp_path):
    train, test = split(loans.histories())
    rows = zip(*train.interest.nonzero(), strict=True)
    lines = [f"{train.users[user]},{train.items[item]}\n" for user, item in rows]
    (tmp_path / "some.csv").write_text("user,item\n" + "".join(lines[: len(lines) // 2]))
    (tmp_path / "all.csv").write_text("user,item\n" + "".join(lines))
    scopes = [f"--scope={scope}" for scope in ("catalog", "rounds", "tickets")]
    key = run("keys", "add", running.folder / "shop", "importer", *scopes).stdout
    env = {"HUSHREC_SITE": running.url(), "HUSHREC_API_KEY": key, "HUSHREC_PINS": str(running.pins)}

    def printed(*arguments):
        return json.loads(run(*arguments, "--json", env=env).stdout)

    run("catalog", "import", sample / "books.csv", "--replace", env=env)
    assert printed("round", "open", "--fraction", 0.5)["rounds"][-1]["kind"] == "census"
    first = printed("contribute", tmp_path / "some.csv")
    resumed = printed("contribute", tmp_path / "all.csv")
    assert (resumed["already"], resumed["counted"]) == (first["counted"], 2000 - first["counted"])
    assert printed("round", "status")["rounds"][-1]["people"] == 2000
    assert printed("round", "close")["rounds"][-1]["kind"] == "pairs"
    assert "nobody has contributed" in run("round", "close", env=env, code=1).stderr
    assert printed("contribute", tmp_path / "all.csv")["counted"] == 2000
    assert "not 1" in run("round", "close", 1, env=env, code=1).stderr
    assert printed("round", "close")["rounds"][-1]["state"] == "released"
    with hushrec.Client(running.url(), running.pins) as device:
        model = device.sync()
    assert model.weights.people.nnz > 0
    assert measure(model, train, test, 20).ndcg > 0.15


def test_two_sites_feed_one_round_and_both_get_its_release(net, run):
    eventually(lambda: net.round("library").notice.number == net.number)
    for site in "shop", "library":
        with hushrec.Client(net.url(site), net.pins) as device:
            device.add("item-1", "item-2")
            (ticket,) = net.tickets(USER, site=site)
            with pytest.raises(DeniedError, match="forged"):
                device.contribute(ticket[:-32] + "0" * 32)
            assert device.contribute(ticket)
            assert not device.contribute(ticket)
            with pytest.raises(RefusedError, match="another ticket"):
                device.contribute(*net.tickets("a second name", site=site))
    with pytest.raises(RefusedError, match="shop opens and closes"):
        net.call("POST", "/v1/round/close", {}, "library")
    library = remote_driver(net.homes["library"], net.homes["library"].network)
    with pytest.raises(UnavailableError, match="only the network's first site"):
        library.close(net.number)
    library.withdraw(net.number, [bytes.fromhex(net.tickets(USER)[0].split(".")[1])])
    assert net.close().people == 2
    theirs = eventually(lambda: net.release(net.number, "library"))
    assert theirs.totals.tolist() == net.release(net.number).totals.tolist()
    for name in net.homes:
        entries = map(json.loads, net.call("GET", "/v1/ledger/entries", site=name))
        assert [e["what"] for e in entries if e.get("round") == net.number] == ["notice", "release"]
    run("ledger", "verify", net.url("node-b"), "--pins", net.pins)


def test_a_replayed_forged_or_second_upload_is_refused_and_the_rest_count(net):
    (old,) = net.sealed({USER: 0}).uploads
    net.close()
    net.open()
    good, other, moved, short = net.sealed({USER: 0, "b": 1, "c": 2, "d": 3}).uploads
    assert good.ticket.split(".")[1] != old.ticket.split(".")[1]
    assert net.tickets(USER) == [good.ticket]
    forged = good.ticket[:-32] + secrets.token_hex(16)
    refusals = net.send(
        forms.Uploads(
            [
                old,
                replace(old, ticket=good.ticket.split(".")[0] + old.ticket[-66:]),
                replace(good, ticket=forged),
                replace(good, ticket=moved.ticket),
                replace(short, parts=[b"", b"", b""]),
                good,
                other,
            ]
        )
    )
    assert [refusal.split(":")[0] for refusal in refusals] == [
        f"a ticket for round {net.number} is no good in round {net.number + 1}",
        *["forged"] * 2,
        *[MALFORMED.split(":")[0]] * 2,
        *[""] * 2,
    ]
    assert net.send(net.sealed({USER: 5})) == [SECOND_UPLOAD]
    with hushrec.Client(net.url(), net.pins) as device:
        device.withdraw(other.ticket)
    assert net.send(forms.Uploads([good, other])) == ["", WAS_WITHDRAWN]
    assert net.close().people == 1


def test_a_round_over_budget_is_refused_by_the_site_and_by_the_nodes(net):
    notice = net.round().notice
    net.close()
    with pytest.raises(RefusedError, match="over budget"):
        net.open(fraction=1)
    driver = remote_driver(net.homes["shop"], net.homes["shop"].network)
    with pytest.raises(RefusedError, match="node node-a: over budget"):
        driver.open(replace(notice, number=notice.number + 1, fraction=1.0))


def test_a_node_speaks_pinned_tls_and_only_to_the_networks_sites(net, monkeypatch):
    node, shop = net.homes["node-a"].party, net.homes["shop"]
    with closing(Transport(node.url)) as unpinned, pytest.raises(UnavailableError, match="CERTIF"):
        unpinned.call("GET", "/health")
    with pytest.raises(httpx.TransportError):
        httpx.get(node.url.replace("https", "http") + "/health")
    unsigned = httpx.post(
        node.url + "/v1/step",
        content=b"x",
        verify=ssl.create_default_context(cadata=node.certificate),
    )
    assert (unsigned.status_code, "only a site" in unsigned.text) == (403, True)
    network = shop.network
    monkeypatch.setattr(shop, "keys", SecretKeys.generate())
    with pytest.raises(UnavailableError, match="not made with the pinned keys"):
        remote_driver(shop, network).sync()


def test_an_oversized_upload_is_refused_before_it_is_sent(net):
    with socket.create_connection(("127.0.0.1", net.homes["shop"].settings.port), 10) as link:
        link.sendall(
            b"POST /v1/uploads HTTP/1.1\r\nHost: shop\r\nContent-Length: 999999999\r\n\r\n"
        )
        assert b" 413 " in link.recv(1000)


def test_a_device_refuses_a_notice_that_the_nodes_did_not_sign(net, monkeypatch):
    (ticket,), real = net.tickets(USER), Transport.call

    def tampering(*arguments, **options):
        signed = real(*arguments, **options)
        return replace(signed, notice=replace(signed.notice, fraction=1.0))

    with hushrec.Client(net.url(), net.pins) as device, monkeypatch.context() as patch:
        patch.setattr(Transport, "call", tampering)
        with pytest.raises(VerificationError, match="notice"):
            device.contribute(ticket)
    assert net.call("POST", "/v1/tickets/used", {"tickets": [ticket]}) == {"used": [False]}


def test_no_party_keeps_a_history_or_a_user_id_or_any_share_after_the_close(net, run, tmp_path):
    (tmp_path / "e.csv").write_text(f"user,item\n{USER}-2,item-1\n{USER}-2,{PRIVATE_ITEM}\n")
    run("contribute", tmp_path / "e.csv", "--site", net.folder / "shop")
    with hushrec.Client(net.url(), net.pins) as device:
        device.add("item-3", PRIVATE_ITEM)
        device.contribute(*net.tickets(USER))
    for body in (
        {"history": ["item-3", PRIVATE_ITEM]},
        {"history": {PRIVATE_ITEM: "?"}},
        {USER: PRIVATE_ITEM},
    ):
        httpx.post(net.url() + "/v1/recommend", json=body)
    httpx.get(net.url() + f"/v1/similar?item={PRIVATE_ITEM}")
    shares = []
    for name in "node-a", "node-b", "node-c":
        with closing(net.homes[name].open_database()) as database, database.reading() as tx:
            rows = tx.exec_driver_sql('SELECT "first", "second" FROM live_parts').all()
        shares += [piece[:16] for row in rows for piece in row]
    during, rows = everything_kept(net), everything_kept(net, "*.log")
    assert rows.count(b"item-1") == rows.count(b"item-3") == rows.count(b"item-4") > 0
    run("backup", net.folder / "node-a", "-o", tmp_path / "backup")
    assert all(share in pages(net) for share in shares)
    net.close()
    eventually(lambda: not any(share in pages(net) for share in shares), seconds=15)
    after = everything_kept(net) + (tmp_path / "backup").read_bytes()
    assert len(shares) == 12
    assert all(share in during and share not in after for share in shares)
    for secret in USER.encode(), PRIVATE_ITEM.encode():
        assert secret not in during + after
