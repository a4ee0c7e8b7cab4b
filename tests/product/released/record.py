"""Keep what this release stores as a fixture for later ones: python record.py ARCHIVE.tar.xz

It fills a site of each mode that the release has, through the command and the documented Python
names alone. The archive has their folders, a backup of each, and what they answered. Every key,
person and item in it is made up for the purpose.
"""

import json
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import ExitStack, chdir
from pathlib import Path

import httpx

import hushrec
from hushrec.registry import MODES

ITEMS = [{"id": f"b{k}", "title": f"Book {k}", "categories": [f"c{k // 4}"]} for k in range(8)]
READERS = {f"r{n}": [f"b{n % 2 * 4 + k}" for k in range(4) if k != n % 5] for n in range(400)}
CONSENTS = {"personal": True, "pool": True, "collect": True}


def command(*arguments):
    line = [sys.executable, "-m", "hushrec", *map(str, arguments)]
    return subprocess.run(line, check=True, capture_output=True, text=True).stdout.strip()


def until(attempt):
    for _ in range(600):
        try:
            if result := attempt():
                return result
        except (httpx.HTTPError, hushrec.HushrecError):
            pass
        time.sleep(0.2)
    raise TimeoutError


class Party:
    def __init__(self, name, mode, role="site"):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.name, self.url, self.asked = name, f"http://127.0.0.1:{port}", []
        command("init", name, "--mode", mode, "--role", role, "--port", port)
        scopes = [f"--scope={scope}" for scope in ("console", "tickets")]
        self.key = command("keys", "add", name, "fixture", *scopes)

    def serve(self, stack):
        server = subprocess.Popen([sys.executable, "-m", "hushrec", "serve", self.name])
        stack.enter_context(server)
        stack.callback(server.terminate)
        until(lambda: self.call("GET", "/health"))

    def call(self, method, path, body=None, key=None):
        headers = {"Authorization": f"Bearer {key or self.key}"}
        reply = httpx.request(method, self.url + path, json=body, headers=headers, timeout=60)
        return reply.raise_for_status().json()

    def remember(self, method, path, body=None, key=None):
        request = {"method": method, "path": path, "body": body, "key": key or self.key}
        self.asked.append(request | {"reply": self.call(**request)})


def shares(stack):
    site = Party("shares", "shares")
    site.serve(stack)
    site.call("PUT", "/v1/catalog", {"items": ITEMS})
    command("train", "loans.csv", "--public-items", "--fraction", 0.5, "-o", "shares.hush")
    command("publish", "shares.hush", "--site", "shares")
    site.call("POST", "/v1/catalog/hide", {"items": ["b7"]})
    until(lambda: site.call("GET", "/v1/similar?item=b0")["items"][0]["source"] == "people")
    with hushrec.Client(site.url, "shares/party.json", "shares-device") as device:
        device.add("b0", "b5")
        device.sync()
    for path in "/v1/similar?item=b0", "/v1/catalog":
        site.remember("GET", path)
    return [site]


def consent(stack, mode="consent"):
    site = Party(mode, mode)
    site.serve(stack)
    terms = {"name": "acme", "site": "https://acme.example"}
    company, tokens = site.call("POST", "/v1/operator/companies", terms)["key"], []
    site.call("PATCH", "/v1/companies/acme/products", {"items": ITEMS}, company)
    for reader in list(READERS)[:50]:
        invited = {"customer": reader, "events": [{"item": item} for item in READERS[reader]]}
        ticket = site.call("POST", "/v1/companies/acme/invitations", invited, company)["ticket"]
        joining = {"ticket": ticket, "consents": CONSENTS}
        tokens.append(site.call("POST", "/v1/join", joining)["token"])
    site.call("DELETE", "/v1/me", key=tokens[0])
    site.call("PATCH", "/v1/me/consents", {"consents": {"collect": False}}, tokens[1])
    site.call("POST", "/v1/lists", {"company": "acme", "basket": ["b0"]})
    if mode == "cohorts":
        until(lambda: site.call("GET", "/v1/operator/cohorts")["cohorts"])
    site.remember("GET", "/v1/me", key=tokens[1])
    site.remember("GET", "/v1/operator/books")
    return [site]


def tokens(stack):
    site = Party("tokens", "tokens")
    site.serve(stack)
    site.call("PUT", "/v1/catalog", {"items": ITEMS})
    command("vendor", "import", "loans.csv", "--site", "tokens")
    command("train", "loans.csv", "--mode", "tokens", "-o", "tokens.hush")
    site.remember("GET", "/v1/similar?item=b0")
    return [site]


def encrypted(stack):
    site, node = Party("encrypted", "encrypted"), Party("partner", "encrypted", "node")
    command("pair", "encrypted/party.json", "partner/party.json", "--round-seconds", 10**10)
    for party in site, node:
        shutil.copy("network.json", party.name)
        party.serve(stack)
    site.call("PUT", "/v1/catalog", {"items": ITEMS})
    until(lambda: site.call("GET", "/v1/columns"))
    ticket, *others = site.call("POST", "/v1/tickets", {"users": list(READERS)[:24]})["tickets"]
    for own, folder in *((other, None) for other in others), (ticket, "encrypted-device"):
        with hushrec.EncryptedClient(site.url, "network.json", folder) as device:
            device.add("b0", "b1")
            device.upload(own)
            if folder:
                until(device.fetch)
    site.remember("POST", "/v1/answer", {"ticket": ticket})
    return [site, node]


def record(archive):
    rows = (f"{reader},{item}\n" for reader, items in READERS.items() for item in items)
    Path("loans.csv").write_text("user,item\n" + "".join(rows))
    fillers = {"shares": shares, "consent": consent, "tokens": tokens, "encrypted": encrypted}
    fillers["cohorts"] = lambda stack: consent(stack, "cohorts")
    asked = {}
    for mode in fillers.keys() & set(MODES):
        with ExitStack() as stack:
            for party in fillers[mode](stack):
                party.remember("GET", "/v1/ledger/entries?start=0&count=2")
                asked[party.name] = party.asked
    for mode in {"exact", "consent", "cohorts"} & set(MODES):
        command("train", "loans.csv", "--mode", mode, "-o", f"{mode}.hush")
    command("backup", "consent", "-o", "consent.backup")
    lists = {
        path.name: [result.item for result in hushrec.load(path).recommend(["b0"], 3)]
        for path in Path().glob("*.hush")
    }
    Path("expected.json").write_text(json.dumps({"asked": asked, "lists": lists}))
    with tarfile.open(archive, "w:xz") as packed:
        for path in sorted(Path().iterdir()):
            packed.add(path)


if __name__ == "__main__":
    output = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        record(output)
