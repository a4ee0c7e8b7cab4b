"""The commands, and a real server beside a chain that fails."""

import json
import re
import stat
from contextlib import closing

import httpx
import pytest
from networks import eventually

from hushrec.client.audit import read_anchor, verify_ledger
from hushrec.errors import DeniedError, InputError, UnavailableError, VerificationError
from hushrec.ledger.contract import compiled
from hushrec.ledger.ethereum import Web3
from hushrec.site.anchor import attach
from hushrec.site.chain.settings import ChainSettings
from hushrec.site.site import Site
from hushrec.store.backup import back_up, restore


def anchored(shop):
    contract = ChainSettings.read(shop.home).contract
    return read_anchor(shop.chain.url, contract, shop.home.party)


def reaches(shop, size):
    eventually(lambda: anchored(shop).size == size)


def gauge(shop, name):
    return float(
        re.search(rf"^hushrec_{name} (.*)", httpx.get(shop.url() + "/metrics").text, re.M)[1]
    )


def logged(shop):
    return (shop.folder / "shop.log").read_text()


@pytest.fixture
def ready(shop):
    shop.fund()
    shop.set_up()
    shop.configure(interval=0.1)
    return shop


@pytest.fixture
def turn(ready, monkeypatch):
    """One turn of the chore, as by a server that has just started."""

    def turn():
        with closing(ready.home.open_database()) as database:
            site = Site(ready.home, database)
            monkeypatch.setattr(site.chores, "add", lambda _, chore: chore())
            attach(site)

    return turn


def test_from_an_unfunded_key_to_a_rewrite_that_is_caught(shop, chain, run):
    folder, env = shop.home.folder, {"HUSHREC_CHAIN": chain.url}
    asked = run("ledger", "anchor", folder, "--chain", chain.url, code=1).stderr
    ether, address = re.search(r"at least (\S+) ether to (\w+) on chain 31337", asked).groups()
    chain.fund(address, Web3.to_wei(ether, "ether"))
    made = json.loads(run("ledger", "anchor", folder, "--json", env=env).stdout)
    chain.fund(address)
    assert stat.S_IMODE((folder / "chain.json").stat().st_mode) == 0o600
    shop.start()
    reaches(shop, 2)
    entry = json.loads(shop.call("GET", "/v1/ledger/entries")[1])
    assert entry == {"time": entry["time"], "what": "anchor", **made}

    def verify(code):
        options = "--pins", folder / "party.json", "--contract", made["contract"]
        return run("ledger", "verify", shop.url(), *options, code=code, env=env)

    shop.append(3)
    assert "On the chain: 2. Not anchored yet: 3." in verify(0).stdout
    assert gauge(shop, "unanchored_entries") == 3
    shop.cut(1)
    with pytest.raises(VerificationError, match="cut short"):
        verify_ledger(shop.owner()[0], shop.home.party, None, anchored(shop))
    shop.append(4, "false")
    verify_ledger(shop.owner()[0], shop.home.party, None)  # the signature alone shows nothing
    assert re.search("compared with the chain, .* rewritten", verify(1).stderr)


def test_a_server_catches_up_after_an_outage_a_lost_block_and_a_kill(ready, chain):
    shop = ready
    shop.start()
    reaches(shop, 2)
    chain.stop()
    size = shop.append(5)
    eventually(lambda: "cannot be reached" in logged(shop))
    assert shop.call("GET", "/health")["status"] == "ok"
    verify_ledger(shop.owner()[0], shop.home.party, None)
    assert gauge(shop, "unanchored_entries") >= 5
    assert gauge(shop, "held_up") == 1
    chain.start()
    reaches(shop, size)
    eventually(lambda: gauge(shop, "unanchored_entries") == gauge(shop, "held_up") == 0)

    before = chain("evm_snapshot")
    reaches(shop, size := shop.append())
    eventually(lambda: gauge(shop, "unanchored_entries") == 0)
    assert chain("evm_revert", before)
    reaches(shop, size)

    chain("evm_setAutomine", False)
    shop.append()
    (stuck,) = eventually(chain.waiting)
    shop.kill("shop")
    size = shop.append()
    shop.start()
    eventually(lambda: [tx for tx in chain.waiting() if tx["hash"] != stuck["hash"]])
    chain("evm_mine")
    assert anchored(shop).size == size
    public = httpx.get(shop.url() + "/metrics").text + str(shop.call("GET", "/v1/ledger/entries"))
    for secret in chain.token, ChainSettings.read(shop.home).key[2:]:
        assert secret not in logged(shop) + public


def test_a_stuck_transaction_is_outbid_up_to_a_limit_and_a_dropped_one_sent_again(
    ready, chain, turn
):
    ready.configure(patience=1e-9)
    chain("evm_setAutomine", False)
    offers = []
    for _ in range(3):
        with pytest.raises(UnavailableError, match="no block took"):
            turn()
        offers += chain.waiting()
    first, second, third = (int(offer["gasPrice"], 16) for offer in offers)
    assert first < second < third
    ready.configure(max_gwei=third / 1e9)
    with pytest.raises(UnavailableError, match="raise max_gwei"):
        turn()
    chain("anvil_dropAllTransactions")
    chain("evm_setAutomine", True)
    ready.configure(patience=60)
    turn()
    assert anchored(ready).size == 2


def test_nothing_is_sent_or_entered_twice(ready, chain, turn):
    turn()
    block, settings = chain("eth_blockNumber"), ChainSettings.read(ready.home)
    assert ready.set_up() == settings
    turn()
    assert (chain("eth_blockNumber"), ready.append()) == (block, 3)


def test_a_restored_log_is_reported_and_goes_on_under_a_new_contract(ready, chain, turn):
    back_up(ready.home, ready.folder / "backup")
    ready.append(3)
    turn()
    old = ChainSettings.read(ready.home).contract
    ready.home = restore(ready.folder / "backup", ready.folder / "restored", "")
    for _ in "shorter", "as long", "longer":
        with pytest.raises(UnavailableError, match=r"does not continue the 5 entries.*--new"):
            turn()
        size = ready.append(3, "later")
    with pytest.raises(VerificationError, match="does not continue"):
        ready.set_up()
    assert ready.set_up(new=True).contract != old
    turn()
    assert anchored(ready).size == size + 1
    assert read_anchor(chain.url, old, ready.home.party).size == 5


def test_a_lost_deployment_is_made_again_at_the_same_address(shop, chain):
    shop.fund()
    before = chain("evm_snapshot")
    made = shop.set_up()
    chain("evm_revert", before)
    assert shop.set_up() == made
    assert anchored(shop).size == 2


def test_a_new_key_takes_up_the_contract_once_its_owner_permits_it(shop, chain):
    owner, other = chain("eth_accounts")[:2]
    shop.fund()
    contract = shop.set_up(owner=owner).contract
    with pytest.raises(InputError, match="another owner"):
        shop.set_up(owner=other)
    (shop.home.folder / "chain.json").unlink()
    with pytest.raises(DeniedError) as refusal:
        shop.set_up(contract=contract)
    key = re.search(r"permit\((\w+)\)", str(refusal.value))[1]
    data = Web3().eth.contract(abi=compiled()["abi"]).encode_abi("permit", [key])
    chain("eth_sendTransaction", {"from": owner, "to": contract, "data": data})
    assert eventually(lambda: shop.set_up(contract=contract)).contract == contract


def test_a_node_of_another_chain_is_refused(ready, chain, turn):
    chain("anvil_setChainId", 5)
    with pytest.raises(UnavailableError, match=r"on chain 5, and chain\.json is for chain 31337"):
        turn()
    with pytest.raises(InputError, match="on chain 5"):
        ready.set_up()
