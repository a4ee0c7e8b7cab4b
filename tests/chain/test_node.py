"""Nodes that misbehave, and what the extra's libraries may not do."""

import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from hushrec.errors import InputError, UnavailableError
from hushrec.ledger.contract import Contract
from hushrec.site.chain.node import connected

TOKEN, ADDRESS = "s3cret-token", "0x" + "12" * 20


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.paths.append(self.path)
        self.rfile.read(int(self.headers["Content-Length"]))
        status, body = self.server.reply
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def node():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.url = [], f"http://127.0.0.1:{server.server_port}/{TOKEN}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def rpc(**fields):
    return {"jsonrpc": "2.0", "id": 0, **fields}


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")


@pytest.mark.parametrize(
    "reply",
    [
        (401, f"no such key: {TOKEN}"),
        (307, ""),
        (200, f"<p>{TOKEN}"),
        (200, [TOKEN]),
        (200, rpc(note=TOKEN)),
        (200, rpc(result=TOKEN)),
        (200, rpc(result=None)),
        (200, rpc(error=TOKEN)),
        (200, rpc(error={"code": TOKEN, "message": ""})),
        (200, rpc(error={"code": -32000, "message": f"{TOKEN} is over its quota"})),
        (200, '{"error": {"code": 1e999, "message": ""}}'),
        (200, "[" * 100_000),
    ],
    ids=range(12),
)
def test_a_bad_reply_is_one_error_without_the_token(node, reply, caplog):
    node.reply = reply
    with pytest.raises(UnavailableError) as failure, connected(node.url) as web3:
        Contract(web3, ADDRESS, "hushrec/shop")
    assert TOKEN not in str(failure.value) + caplog.text
    assert node.paths == [f"/{TOKEN}"]


@pytest.mark.parametrize(
    "url",
    [
        "http://node.invalid/",
        "ws://127.0.0.1/",
        "127.0.0.1/",
        "https://node.invalid:x/",
        "https:///",
    ],
)
def test_a_url_is_refused_before_any_call_and_not_repeated(url):
    with pytest.raises(InputError, match="https://") as failure, connected(url + TOKEN):
        pass
    assert TOKEN not in str(failure.value)


def test_an_off_chain_lookup_is_not_followed(node, monkeypatch):
    monkeypatch.setattr(
        "web3.eth.eth.handle_offchain_lookup", lambda *_, **__: pytest.fail("followed")
    )
    with connected(node.url) as web3:
        lookup = web3.codec.encode(
            ["address", "string[]", "bytes", "bytes4", "bytes"],
            [ADDRESS, [node.url + "/lookup"], b"", bytes(4), b""],
        )
        error = {"code": 3, "message": "execution reverted", "data": "0x556f1830" + lookup.hex()}
        node.reply = 200, rpc(error=error)
        with pytest.raises(UnavailableError, match="refused eth_call"):
            web3.eth.call({"to": ADDRESS})
    assert node.paths == [f"/{TOKEN}"]


def test_a_server_needs_no_extra_and_a_chain_names_it():
    done = python(
        "import sys; sys.modules.update(web3=None, vyper=None, eth_account=None)\n"
        "import hushrec.service.app, hushrec.client.audit, hushrec.cli\n"
        "sys.argv[1:] = 'ledger anchor shop --chain none'.split(); hushrec.cli.main()"
    )
    assert re.fullmatch(r"error: .* pip install '\.\[chain\]'\n", done.stderr)


def test_deeply_nested_json_cannot_crash_a_process_that_uses_a_chain():
    done = python("import msgspec, hushrec.site.anchor; msgspec.json.decode(b'[' * 10**6)")
    assert (done.returncode, "RecursionError" in done.stderr) == (1, True)


def test_a_contract_is_checked_only_with_its_chain(run):
    assert "give both" in run("ledger", "verify", "shop", "--contract", ADDRESS, code=1).stderr
