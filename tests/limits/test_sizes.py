"""Input past each limit is refused in plain words, by a process that may take little memory."""

import gzip
import json
import os
import socket
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import duckdb
import openpyxl
import pytest
from networks import Net, eventually

import hushrec
from hushrec.errors import InputError
from hushrec.service.trial import Trial

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
ROOM = 400 << 20  # bytes of address space, beyond what the process has once it is warm
FRUGAL = {"MALLOC_ARENA_MAX": "1", "OPENBLAS_NUM_THREADS": "1"}  # neither reserves for each core
DEEP = b"[" * 100_000 + b"]" * 100_000


def cap(process):
    import resource

    pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[0])
    most = pages * resource.getpagesize() + ROOM
    resource.prlimit(process.pid, resource.RLIMIT_AS, (most, most))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Net(tmp_path_factory.mktemp("capped"), str, nodes=()) as net:
        with pytest.MonkeyPatch.context() as patch:
            for name, value in FRUGAL.items():
                patch.setenv(name, value)
            Trial.launch(net, "shop")  # not forked, since these are read as a process starts
        net.wait("shop")
        net.import_items()
        eventually(lambda: net.call("GET", "/v1/popular"))
        cap(net.processes["shop"])
        yield net
        assert net.call("POST", "/v1/recommend", {"history": ["x" * 90] * 10_000})["items"]


def history(ids):
    return json.dumps({"history": ids}).encode()


@pytest.mark.parametrize(
    ("path", "body", "refusal"),
    [
        ("/v1/recommend", lambda: history(["a"] * 10_001), "length <= 10000"),
        ("/v1/recommend", lambda: b'{"n": 1001}', "<= 1000"),
        ("/v1/recommend", lambda: b'{"history": %s}' % DEEP, "nested too deeply"),
        ("/v1/recommend", lambda: iter([b" " * 2**16] * 17), "over 1,048,576 bytes"),
        ("/v1/tickets", lambda: json.dumps({"users": ["a"] * 1001}), "length <= 1000"),
        ("/v1/uploads", lambda: b'{"uploads": [%s[]]}' % (b"[]," * 11_000_000), "uploads"),
        ("/v1/publish", lambda: b"\xff" * 64, "not a hushrec model"),
    ],
)
def test_a_body_past_a_limit(site, path, body, refusal):
    with pytest.raises(InputError, match=refusal):
        site.owner()[0].send("POST", path, content=body())


def test_a_large_body_under_its_limit_is_taken(site):
    items = [{"id": f"item-{k}", "picture": "x" * 100_000} for k in range(20)]
    assert site.call("PATCH", "/v1/catalog", {"items": items}) == {"items": 20}


def exchange(site, *pieces):
    with socket.create_connection(("127.0.0.1", site.homes["shop"].settings.port), 60) as line:
        with suppress(ConnectionError):
            for piece in pieces:
                line.sendall(piece)
        reply = b""
        with suppress(ConnectionError):
            while not reply.endswith(b"}") and (more := line.recv(4096)):
                reply += more
        return reply.decode()


@pytest.mark.parametrize(
    ("route", "limit"),
    [("POST /v1/uploads", 32 << 20), ("PUT /v1/catalog", 256 << 20), ("POST /v1/publish", 1 << 30)],
)
def test_too_large_a_body_is_refused_before_it_is_sent(site, route, limit):
    key = f"Authorization: Bearer {site.homes['shop'].owner_key}"
    head = f"{route} HTTP/1.1\r\nHost: a\r\n{key}\r\nContent-Length: {limit + 1}\r\n\r\n"
    reply = exchange(site, head.encode())
    assert reply.startswith("HTTP/1.1 413")
    assert f"over {limit:,} bytes" in reply


@pytest.mark.parametrize("start", [b"GET /v1/popular?category=", b"GET /health HTTP/1.1\r\nA: "])
def test_an_endless_address_or_header(site, start):
    assert "over 65,536 bytes" in exchange(site, start, *[b"a" * 2**20] * 600)


def test_headers_just_under_the_limit_are_served_again_and_again(site):
    for _ in range(3):
        site.owner()[0].send("GET", "/health", headers={"Cookie": "a" * 65_000})


READER = """
import sys, hushrec
from hushrec.client.pins import read_pins
readers = {"hush": hushrec.load, "pins": lambda path: read_pins(path, "")}
for path in map(str.strip, sys.stdin):
    try:
        readers.get(path.rpartition(".")[2], hushrec.read_events)(path)
        print("read", flush=True)
    except hushrec.HushrecError as error:
        print(error, flush=True)
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([sys.executable, "-c", READER], env=os.environ | FRUGAL, **options) as it:

        def read(path):
            print(path, file=it.stdin, flush=True)
            return it.stdout.readline()

        (warm := tmp_path_factory.mktemp("warm") / "events.csv").write_text("user,item\na,b\n")
        assert read(warm) == "read\n"
        cap(it)
        yield read


def huge(path):
    with path.open("wb") as file:
        file.truncate(2**31 + 1)


def stray_cell(path, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.active["XFD1048576"] = "x"
    book.save(path)


def swollen(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.filelist[0].file_size = 2**31 + 1


def of(data):
    return lambda path: path.write_bytes(data())


FILES = {
    "huge.csv": (huge, "over 2 GiB"),
    "huge.hush": (huge, "over 2,147,483,648 bytes"),
    "long.csv": (of(lambda: b"user,item\n" + b"a" * 2_000_001), "over 2,000,000 bytes"),
    "wide.csv": (of(lambda: b"user,item" + b",x" * 2000 + b"\n"), "2,000 column"),
    "blank.csv.gz": (of(lambda: gzip.compress(b" " * 2**22) * 200), "blank space"),
    "deep.jsonl": (of(lambda: b'{"user": "a", "item": %s}' % DEEP), "1,000 characters"),
    "corner.xlsx": (stray_cell, "over 100,000,000 cells"),
    "stray.xlsx": (lambda path: stray_cell(path, ["user", "item"]), "over 100,000,000 cells"),
    "swollen.xlsx": (swollen, "unpacks to over 2 GiB"),
    "deep.pins": (of(lambda: b'{"a": %s}' % DEEP), "nested too deeply"),
    "endless.pins": (lambda path: path.symlink_to("/dev/zero"), "over 67,108,864 bytes"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit(read, tmp_path, name):
    make, refusal = FILES[name]
    make(tmp_path / name)
    assert refusal in read(tmp_path / name)


def test_parquet_is_refused_by_the_rows_that_it_states(tmp_path, monkeypatch):
    duckdb.sql("SELECT 'a' AS user, 'b' AS item FROM range(11)").write_parquet(f"{tmp_path}/a.pq")
    monkeypatch.setattr("hushrec.data.read_table.MAX_ROWS", 10)
    with pytest.raises(InputError, match="over 10 rows"):
        hushrec.read_events(tmp_path / "a.pq")
