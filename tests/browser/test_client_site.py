"""What a site does for the browser client. These need no browser."""

from contextlib import closing

import httpx
import pytest
from networks import Net, eventually

import hushrec
from hushrec.errors import InputError, NotFoundError, RefusedError
from hushrec.site import backups


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    with Net(tmp_path_factory.mktemp("site"), str, nodes=()) as net:
        net.start()
        items = [{"id": f"i{k}", "title": "Tea", "popularity": 9 - k} for k in range(5)]
        items[3]["boost"], items[4]["pinned"] = 2, True
        items[0]["picture"], items[1]["picture"] = "https://a.example/0", "data:image/gif,1"
        net.call("PUT", "/v1/catalog", {"items": items})
        eventually(lambda: net.call("GET", "/v1/popular"))
        yield net


@pytest.fixture
def web(net):
    with httpx.Client(base_url=net.url()) as client:
        yield client


@pytest.mark.parametrize("path", ["/web/hushrec.js", "/v1/bundle"])
def test_a_download_is_compressed_and_not_sent_twice(web, path):
    reply = web.get(path)
    assert reply.headers["content-encoding"] == "gzip"
    assert reply.headers["x-content-type-options"] == "nosniff"
    assert web.get(path, headers={"Accept-Encoding": "identity"}).content == reply.content
    assert web.get(path, headers={"If-None-Match": reply.headers["etag"]}).status_code == 304


def test_pages_have_a_strict_policy_and_nothing_else_is_served(web):
    policy = web.get("/web/console", follow_redirects=True).headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    for path in "/web/%2e%2e/device.py", "/web/missing.js":
        assert web.get(path).status_code == 404


def test_other_origins_may_call_open_routes_only_and_never_with_cookies(web):
    for path, routes in web.get("/openapi.json").json()["paths"].items():
        headers = web.options(path).headers
        assert "access-control-allow-credentials" not in headers
        if any("security" in route for route in routes.values()) or "console" in path:
            assert "access-control-allow-origin" not in headers
    assert web.options("/v1/uploads").headers["access-control-allow-origin"] == "*"


def test_no_pictures_address_reaches_a_browser_and_no_cache_keeps_neighbours(web):
    whole, near = web.get("/v1/bundle"), web.get("/v1/neighbours?item=i2")
    assert b"data:image/gif,1" in whole.content
    assert b"a.example" not in whole.content + near.content
    assert near.headers["cache-control"] == "no-store"


def test_the_sites_pins_and_boosts_apply_to_all_but_similar_lists(net, web):
    def ids(reply):
        return [entry["item"] for entry in reply.json()["items"]]

    promoted = ["i4", "i3", "i0", "i1", "i2"]
    assert ids(web.get("/v1/popular")) == ids(web.post("/v1/recommend", json={})) == promoted
    with hushrec.Client(net.url(), net.homes["shop"].folder / "party.json") as device:
        assert [result.item for result in device.recommend()] == promoted
    own = {"pins": ["i2"], "boosts": {"i3": 1}}
    assert ids(web.post("/v1/recommend", json=own)) == ["i2", "i4", "i0", "i1", "i3"]
    assert ids(web.get("/v1/similar?item=i0")) == ["i1", "i2", "i3", "i4"]


def test_backups_are_bounded_in_size_number_and_age(net, monkeypatch):
    for box in b"", bytes(backups.BOX_BYTES + 1):
        with pytest.raises(InputError, match="box"):
            net.call("POST", "/v1/backups/save", {"token": bytes(32), "box": box})
    monkeypatch.setattr(backups, "MOST_BACKUPS", 2)
    with closing(net.homes["shop"].open_database()) as database, database.writing() as tx:
        for token, box, day in (b"a", b"old", 0), (b"b", b"other", 0), (b"a", b"new", 1):
            backups.save(tx, token, box, day)
        with pytest.raises(RefusedError, match="no room"):
            backups.save(tx, b"c", b"", 1)
        backups.expire(tx, backups.KEPT_FOR_DAYS + 1)
        assert backups.load(tx, b"a") == b"new"
        with pytest.raises(NotFoundError):
            backups.load(tx, b"b")
