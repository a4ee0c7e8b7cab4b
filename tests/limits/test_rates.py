"""The limit on request rates. The test plays a proxy on this machine, and names its callers."""

from contextlib import closing

import httpx
import pytest
from networks import Net, everything_kept

from hushrec.client import transport
from hushrec.errors import BusyError, InputError
from hushrec.protocols.calls import Link
from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares.sealing import encode_letters
from hushrec.service.throttle import Allowances, Callers
from hushrec.site import api_keys
from hushrec.store.home import create_home

RATE = 3


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    net = Net(tmp_path_factory.mktemp("rates"), str, requests_a_minute=RATE)
    settings = net.folder / "node-a" / "settings.toml"
    settings.write_text(settings.read_text().replace("= 6000", f"= {RATE}"))
    net.move("node-a", settings.parent)
    with closing(net.homes["shop"].open_database()) as database, database.writing() as tx:
        net.key = api_keys.add(tx, "shop-front", ["tickets"])
    with net, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Allowances, "slot", lambda _, caller: caller[0] * 256 + caller[-1])
        net.start_here("shop", "node-a")
        yield net


def line_to(net, name, caller, key=""):
    party = net.homes[name].party
    line = transport.Transport(party.url, party.certificate, key)
    line._http.headers["X-Forwarded-For"] = caller
    return closing(line)


def statuses(line, method="GET", path="/v1/rounds", **options):
    return [line._http.request(method, path, **options).status_code for _ in range(RATE + 2)]


def test_a_caller_over_the_rate_is_told_when_to_return_and_others_are_served(net, caplog):
    with line_to(net, "shop", "192.0.2.1") as line:
        assert statuses(line) == [200] * RATE + [429] * 2
        refusal = line._http.get("/v1/rounds")
    assert 1 <= int(refusal.headers["Retry-After"]) <= 60 / RATE
    assert "3 requests a minute" in refusal.json()["error"]
    assert refusal.headers["Access-Control-Allow-Origin"] == "*"
    with line_to(net, "shop", "192.0.2.2") as line:
        assert line.call("GET", "/v1/rounds") == []
    metrics = net.owner()[0].send("GET", "/metrics").text
    assert "192.0.2." not in metrics + caplog.text
    assert b"192.0.2." not in everything_kept(net)


def test_this_machine_and_real_keys_are_not_limited(net):
    with closing(transport.Transport(net.url())) as line:
        assert set(statuses(line)) == {200}
    for key in net.key, net.homes["shop"].owner_key:
        with line_to(net, "shop", "192.0.2.3", key) as line:
            assert set(statuses(line)) == {200}
    with line_to(net, "shop", "192.0.2.3", "hush_made-up") as line:
        assert statuses(line) == [200] * RATE + [429] * 2


def test_a_sites_steps_are_not_limited_and_a_strangers_are(net):
    site, body = net.homes["shop"], encode_letters([say.Letter(say.SITE, 0, say.Sync(0))])
    tagged = Link(site.network.id, site.keys, site.network.nodes[0]).headers("shop", body)
    with line_to(net, "node-a", "192.0.2.4") as line:
        assert statuses(line, path="/health")[-1] == 429
        assert set(statuses(line, "POST", "/v1/step", content=body, headers=tagged)) == {200}
        assert statuses(line, "POST", "/v1/step", content=body) == [403] * RATE + [429] * 2


def test_an_allowance_grows_back_evenly():
    now = [1000.0]
    allowances = Allowances(6000, lambda: now[0])
    slot = allowances.slot(b"someone")

    def allowed():
        for count in range(10_000):
            if allowances.wait(slot):
                return count
            allowances.charge(slot)
        return None

    assert allowed() == 6000
    now[0] += 1
    assert allowed() == 100
    now[0] += 3600
    assert allowed() == 6000
    assert len({allowances.slot(bytes([k])) for k in range(100)}) > 90


@pytest.mark.parametrize(
    ("peer", "forwarded", "same_as"),
    [
        ("192.0.2.1", "192.0.2.9", "192.0.2.1"),  # a stranger cannot name another
        ("127.0.0.1", "192.0.2.9, 192.0.2.1", "192.0.2.1"),  # nor through a proxy
        ("10.0.0.5", "127.0.0.1, 192.0.2.1:4711, 10.0.0.6", "192.0.2.1"),
        ("::ffff:192.0.2.1", "", "192.0.2.1"),
        ("::1", "[2001:db8::7]:4711", "2001:db8::8"),
    ],
)
def test_who_a_caller_is(peer, forwarded, same_as):
    def caller(peer, forwarded=""):
        headers = [(b"x-forwarded-for", forwarded.encode())] if forwarded else []
        return Callers(["10.0.0.0/8"]).of({"client": (peer, 1), "headers": headers})

    assert caller(peer, forwarded) == caller(same_as) != caller("192.0.2.9")
    assert caller(same_as) is not None
    assert caller("10.0.0.5") is caller("::1") is None


def test_a_proxy_must_be_an_address(tmp_path):
    with pytest.raises(InputError, match=r"proxy\.example"):
        create_home(tmp_path, "shop", "site", "http://127.0.0.1:1", proxies=["proxy.example"])


def test_the_transport_waits_as_told_but_not_for_ever(monkeypatch):
    waits, asked = [], iter(["2", "soon", None, "20", "20"])

    def answer(_request):
        wait = next(asked)
        return httpx.Response(429, headers={"Retry-After": wait}) if wait else httpx.Response(200)

    monkeypatch.setattr(transport, "time", type("Clock", (), {"sleep": waits.append}))
    with closing(transport.Transport("http://127.0.0.1:1")) as line:
        line._http._transport = httpx.MockTransport(answer)
        line.send("POST", "/v1/uploads")
        with pytest.raises(BusyError):
            line.send("POST", "/v1/uploads")
    assert waits == pytest.approx([2 * 1.125, 1.125, 20 * 1.125], rel=0.125)
