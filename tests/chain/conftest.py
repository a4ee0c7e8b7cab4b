import os
import shutil
import subprocess
from contextlib import closing

import httpx
import pytest
from msgspec.structs import replace
from networks import Net, eventually

from hushrec.errors import RefusedError
from hushrec.service.trial import free_ports
from hushrec.site.chain.anchoring import set_up
from hushrec.site.chain.settings import ChainSettings
from hushrec.store import ledger

ANVIL = os.environ.get("HUSHREC_TEST_ANVIL") or shutil.which("anvil")


class Anvil:
    """A real chain, which keeps its state when it is stopped."""

    token = "s3cret-token"

    def __init__(self, folder):
        self._folder, (self._port,) = folder, free_ports(1)
        self.url = f"http://127.0.0.1:{self._port}/?key={self.token}"
        self._http = httpx.Client(trust_env=False)

    def start(self):
        where = "--host", "127.0.0.1", "--port", str(self._port), "--cache-path", self._folder
        self._process = subprocess.Popen([ANVIL, "-q", *where, "--state", self._folder / "s.json"])
        eventually(self._answers)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def close(self):
        self.stop()
        self._http.close()

    def __call__(self, method, *params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self._http.post(self.url, json=request).json()["result"]

    def fund(self, address, wei=10**18):
        self("anvil_setBalance", address, hex(wei))

    def waiting(self):
        """The transactions that are in no block yet."""
        return [tx for own in self("txpool_content")["pending"].values() for tx in own.values()]

    def _answers(self):
        assert self._process.poll() is None
        try:
            return self("eth_chainId")
        except httpx.TransportError:
            return False


class Shop(Net):
    """A lone site, with ways to change its log from outside."""

    def __init__(self, folder, chain):
        super().__init__(folder, str, nodes=())
        self.chain, self.home = chain, self.homes["shop"]

    def set_up(self, **options):
        return set_up(
            self.home, self.chain.url, **{"owner": "", "contract": "", "new": False} | options
        )

    def fund(self):
        with pytest.raises(RefusedError, match="cannot pay") as refusal:
            self.set_up()
        self.chain.fund(str(refusal.value).partition("ether to ")[2][:42])

    def configure(self, **changes):
        replace(ChainSettings.read(self.home), **changes).write(self.home)

    def append(self, count=1, what="test"):
        """Return the log's new size."""
        with closing(self.home.open_database()) as database, database.writing() as tx:
            ledger.append(tx, [{"what": what}] * count)
            return ledger.size(tx)

    def cut(self, size):
        with closing(self.home.open_database()) as database, database.writing() as tx:
            tx.execute(ledger.entries.delete().where(ledger.entries.c.position >= size))
            tx.execute(ledger.hashes.delete().where(ledger.hashes.c.stop > size))


@pytest.fixture
def chain(tmp_path_factory):
    if not ANVIL:
        pytest.skip("put Foundry's anvil on PATH, or set HUSHREC_TEST_ANVIL to its path")
    with closing(Anvil(tmp_path_factory.mktemp("anvil"))) as anvil:
        anvil.start()
        yield anvil


@pytest.fixture
def shop(tmp_path, chain):
    with Shop(tmp_path, chain) as shop:
        yield shop
