"""A shop with no partners: train, publish and serve."""

import hashlib
import json
from contextlib import closing

import httpx
import pytest
from networks import Net, eventually

import hushrec
from hushrec.client.pins import connect
from hushrec.errors import DeniedError, InputError, VerificationError
from hushrec.models import file
from hushrec.store import ledger

LISTS = ["/v1/popular?n=1000", "/v1/latest?n=1000", "/v1/similar?item=b1&n=1000"]


@pytest.fixture(scope="module")
def quarter(loans, books, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "quarter.hush"
    hushrec.train(loans, catalog=books, fraction=0.25).save(path)
    return path


@pytest.fixture(scope="module")
def net(tmp_path_factory, new_database, run, quarter):
    with Net(tmp_path_factory.mktemp("lone"), new_database, nodes=()) as net:
        net.start()
        net.site, net.pins = net.folder / "shop", net.folder / "shop" / "party.json"
        assert "no model yet" in httpx.get(net.url() + "/v1/popular").json()["error"]
        assert "took 25% of the budget" in run("publish", quarter, "--site", net.site).stdout
        yield net


@pytest.fixture
def web(net):
    with httpx.Client(base_url=net.url()) as client:
        yield client


def ids(response):
    assert response.status_code == 200, response.text
    return [entry["item"] for entry in response.json()["items"]]


def test_the_site_and_a_device_give_the_models_lists(net, web, quarter, tmp_path):
    model, query = hushrec.load(quarter), {"categories": ["crime"], "exclude": ["b3"], "n": 5}
    expected = [result.item for result in model.recommend(["b1", "b2"], **query)]
    reply = web.post("/v1/recommend", json={"history": ["b1", "b2"], **query})
    assert (ids(reply), reply.headers["cache-control"]) == (expected, "no-store")
    assert reply.json()["items"][0]["title"] == model.catalog[expected[0]].title
    assert ids(web.get("/v1/similar?item=b1&n=3")) == [r.item for r in model.similar("b1", 3)]
    assert ids(web.get("/v1/popular?offset=2&n=3")) == [r.item for r in model.recommend()[2:5]]
    with hushrec.Client(net.url(), net.pins, tmp_path) as device:
        device.add("b1", "b2", "b9")
        device.remove("b9")
        device.sync()
    net.kill("shop")
    with hushrec.Client(net.url(), net.pins, tmp_path) as device:
        assert [result.item for result in device.recommend(**query)] == expected
    net.start()
    assert ids(web.post("/v1/recommend", json={"history": {"b1": 1, "b2": 1}, **query})) == expected


def test_a_hidden_item_leaves_every_list_at_once_and_stays_out(net, web, run, quarter):
    net.call("PATCH", "/v1/catalog", {"items": [{"id": "b5", "title": "Inquest", "added": 1}]})
    eventually(lambda: "b5" in ids(web.get("/v1/latest")))
    tag = web.get("/v1/model").headers["etag"]
    assert web.get("/v1/model", headers={"If-None-Match": tag}).status_code == 304

    def shown():
        replies = [*map(web.get, LISTS), web.post("/v1/recommend", json={"pins": ["b5"]})]
        assert all(reply.headers["cache-control"] in ("no-cache", "no-store") for reply in replies)
        with hushrec.Client(net.url(), net.pins) as device:
            local = [result.item for result in device.recommend(n=1000)]
        return ["b5" in items for items in [*map(ids, replies), local]]

    assert all(shown())
    net.call("POST", "/v1/catalog/hide", {"items": ["b5"]})
    assert not any(shown())
    changed = web.get("/v1/model", headers={"If-None-Match": tag})
    assert file.decode(changed.content, "").catalog["b5"].title == ""
    net.call("PATCH", "/v1/catalog", {"items": [{"id": "b5", "title": "Inquest"}]})
    run("publish", quarter, "--site", net.site)
    assert not any(shown())
    run("catalog", "hide", "b5", "--undo", "--site", net.site)
    assert all(shown())


def test_a_new_item_is_served_from_its_text_at_no_cost(net, web, run, tmp_path):
    before = net.call("GET", "/v1/status")["used"]
    (tmp_path / "new.csv").write_text("item,title,categories\na/b?<i>,Owls and More Owls,nature\n")
    run("catalog", "import", tmp_path / "new.csv", "--site", net.site)
    eventually(lambda: ids(web.get("/v1/latest"))[:1] == ["a/b?<i>"])
    similar = web.get("/v1/similar", params={"item": "a/b?<i>"}).json()["items"]
    assert "Owls" in similar[0]["title"]
    assert net.call("GET", "/v1/status")["used"] == before


def test_the_account_refuses_a_model_past_the_budget(net, run, loans, books, quarter, tmp_path):
    def publish(model, code=0):
        model.save(tmp_path / "m")
        return run("publish", tmp_path / "m", "--site", net.site, "--json", code=code)

    base = hushrec.load(quarter)
    assert "over budget" in publish(hushrec.train(loans, catalog=books), code=1).stderr
    assert "exact model" in publish(hushrec.train(loans, mode="exact"), code=1).stderr
    whole = hushrec.train(loans, catalog=books, base=base, fraction=0.75)
    for model in whole, hushrec.refresh(whole, books), base:
        assert json.loads(publish(model).stdout)["used"] == pytest.approx(1)
    more = hushrec.train(loans, catalog=books, fraction=0.05)
    assert "0.0% is left" in publish(more, code=1).stderr
    with hushrec.Client(net.url(), net.pins) as device:
        assert device.sync().guarantee.epsilon == 8


def test_the_site_itself_refuses_an_exact_model(net, loans):
    exact = file.encode(hushrec.train(loans, mode="exact").contents)
    with pytest.raises(InputError, match="exact model"):
        net.owner()[0].send("POST", "/v1/publish", content=exact)


def test_a_key_works_for_its_scopes_until_revoked_and_is_stored_hashed(net, web, run, tmp_path):
    key = run("keys", "add", net.site, "till", "--scope", "catalog").stdout.strip()
    hiding = "POST", "/v1/catalog/hide", {"items": ["b7"], "hidden": False}
    with closing(connect(net.url(), None, key)[0]) as transport:
        transport.call(*hiding)
        with pytest.raises(DeniedError, match="'rounds'"):
            transport.call("GET", "/v1/status")
        run("backup", net.site, "-o", tmp_path / "backup")
        stored = (tmp_path / "backup").read_bytes()
        assert key.encode() not in stored
        assert hashlib.sha256(key.encode()).digest() in stored
        run("keys", "revoke", net.site, "till")
        with pytest.raises(DeniedError):
            transport.call(*hiding)
    entries = [json.loads(entry)["what"] for entry in web.get("/v1/ledger/entries").json()]
    assert {"keys", "published", "model", "api key added", "api key revoked"} <= set(entries)


def test_every_change_needs_a_key_or_a_ticket(web):
    paths = web.get("/openapi.json").json()["paths"]
    guarded = {(m, p) for p, routes in paths.items() for m, r in routes.items() if "security" in r}
    changing = {(m, p) for p, routes in paths.items() for m in routes if m != "get"}
    open_to_all = {"/v1/recommend", "/v1/uploads", "/v1/withdrawals", "/v1/tickets/used"}
    open_to_all |= {f"/v1/backups/{action}" for action in ("save", "load", "delete")}
    assert {path for _, path in changing - guarded} == open_to_all
    for method, path in guarded:
        assert web.request(method, path, headers={"Authorization": "Bearer x"}).status_code == 403


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        (b"{", 400, "openapi.json"),
        (b'{"n": 0}', 400, "n: "),
        (b'{"history": "b1"}', 400, "history"),
        (b'{"user": "u"}', 400, "unknown field"),
        (b'{"boosts": {"b1": 0}}', 400, "above 0"),
        (b'{"history": ["\xff"]}', 400, "openapi.json"),
        (b"", 400, "openapi.json"),
        (b" " * (2 << 20), 413, "over 1,048,576 bytes"),
        (b"[" * 100_000, 400, ""),
    ],
    ids=range(9),
)
def test_a_bad_request_is_refused_with_its_reason(web, body, status, reason):
    for content in body, iter([body]):  # with a length, and in chunks
        reply = web.post("/v1/recommend", content=content)
        assert (reply.status_code, reason in reply.json()["error"]) == (status, True), reply.text


def test_a_bad_catalog_changes_nothing(net, web):
    before = ids(web.get(LISTS[0]))
    for items in [], [{"id": ""}], [{"id": "x"}] * 2, [{"id": "x", "aliases": ["y"]}, {"id": "y"}]:
        with pytest.raises(InputError):
            net.call("PUT", "/v1/catalog", {"items": items})
    assert ids(web.get(LISTS[0])) == before


def test_metrics_count_routes_and_hold_nothing_that_a_caller_sent(web):
    web.get("/v1/similar?item=private-taste")
    web.get("/private-path")
    metrics = web.get("/metrics").text
    assert 'hushrec_request_seconds_count{route="/v1/similar",status="404"} 1.0' in metrics
    assert "hushrec_budget_used" in metrics
    assert "private" not in metrics


def test_a_device_refuses_a_changed_older_or_strangers_model(net, web, run, tmp_path, monkeypatch):
    old = web.get("/v1/model")
    net.call("POST", "/v1/catalog/hide", {"items": ["b8"]})
    changed = httpx.Response(200, headers=old.headers, content=old.content[:-1] + b"!")
    run("init", tmp_path / "stranger")
    stranger = hushrec.Client(net.url(), tmp_path / "stranger" / "party.json")
    with stranger, pytest.raises(VerificationError, match="pinned key"):
        stranger.sync()
    with hushrec.Client(net.url(), net.pins) as device:
        device.sync()
        for reply, reason in (changed, "pinned key"), (old, "older model"):
            monkeypatch.setattr(httpx.Client, "request", lambda *_, reply=reply, **__: reply)
            with pytest.raises(VerificationError, match=reason):
                device.sync()


def test_ledger_verify_notices_an_edit_a_rewrite_and_a_cut(net, run, tmp_path):
    def verify(code):
        options = "--pins", net.pins, "--checkpoint", tmp_path / "checkpoint"
        return run("ledger", "verify", net.url(), *options, code=code)

    with closing(net.homes["shop"].open_database()) as database:
        with database.writing() as tx:
            ledger.append(tx, [{"what": "true"}])
        assert "no earlier" in verify(0).stdout
        with database.writing() as tx:
            ledger.append(tx, [{"what": "later"}])
        assert "continue the earlier" in verify(0).stdout
        with database.writing() as tx:
            last = ledger.size(tx) - 1
            tx.execute(ledger.entries.update().filter_by(position=last).values(entry="{}"))
        assert "edited" in verify(1).stderr
        with database.writing() as tx:
            tx.execute(ledger.entries.delete().filter_by(position=last))
            tx.execute(ledger.hashes.delete().where(ledger.hashes.c.stop > last))
        assert "cut short" in verify(1).stderr
        with database.writing() as tx:
            ledger.append(tx, [{"what": "false"}] * 2)
        assert "rewritten" in verify(1).stderr


def test_a_second_server_on_one_folder_stops(net, run):
    assert "cannot listen" in run("serve", net.site, code=1).stderr
