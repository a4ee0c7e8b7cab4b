"""A party's log beside its contract: setting the contract up, and bringing it up to date."""

import secrets
from contextlib import closing

from msgspec.structs import replace

from hushrec.errors import DeniedError, InputError, NotFoundError, VerificationError
from hushrec.ledger.checkpoint import Checkpoint
from hushrec.ledger.contract import Call, Contract, checked_address, deployment
from hushrec.ledger.ethereum import Web3
from hushrec.ledger.merkle import consistency_runs
from hushrec.site.chain.node import connected
from hushrec.site.chain.settings import ChainSettings
from hushrec.site.chain.wallet import Wallet
from hushrec.store import facts, ledger
from hushrec.store.database import Database
from hushrec.store.home import CHAIN, Home


def set_up(home: Home, url: str, *, owner: str, contract: str, new: bool) -> ChainSettings:
    """Deploy a contract, or take up the one named here or in chain.json. Safe to run again."""
    owner, contract = (address and checked_address(address) for address in (owner, contract))
    with connected(url) as web3, closing(home.open_database()) as database:
        settings = replace(_settings(home, web3, url), url=url)
        if new or contract or not settings.contract:
            settings = replace(settings, chain_id=web3.eth.chain_id, contract=contract)
        wallet = Wallet(web3, settings)
        # A contract at the next address is one whose deployment was cut short, or lost.
        if settings.contract in ("", address := wallet.next_contract()):
            first = _newest(home, database)
            transaction = wallet.priced(deployment(web3, first, owner or wallet.address))
            settings = replace(settings, contract=address)
            settings.write(home)
            wallet.send(transaction)
        found = own_contract(home, web3, settings)
        if owner and found.owner() != owner:
            raise InputError(
                f"the contract has another owner, {found.owner()}; leave --owner out, or add --new"
            )
        next_call(database, found, found.latest(), wallet)  # fails as the server would
        settings.write(home)
        entry = {"what": "anchor", "chain": settings.chain_id, "contract": settings.contract}
        with database.writing() as tx:
            if facts.put_changed(tx, "anchor", entry):
                ledger.append(tx, [entry])
    return settings


def own_contract(home: Home, web3: Web3, settings: ChainSettings) -> Contract:
    if not settings.contract:
        raise NotFoundError("no contract is deployed yet; run `hushrec ledger anchor` again")
    try:
        return Contract(web3, settings.contract, home.party.origin)
    except NotFoundError as error:
        raise NotFoundError(
            f"{error}; if it was lost, run `hushrec ledger anchor` again, if need be with --new"
        ) from None


def next_call(
    database: Database, contract: Contract, anchored: Checkpoint, wallet: Wallet
) -> Call | None:
    """What takes the contract from `anchored` to the log's newest checkpoint, if that is newer."""
    with database.reading() as tx:
        tree = ledger.frontier(tx)
        if tree.size < anchored.size or ledger.proof(tx, [(0, anchored.size)]) != [anchored.root]:
            raise VerificationError(
                f"the log does not continue the {anchored.size:,} entries anchored at"
                f" {contract.address}: it was restored or rewritten, or another copy has the chain"
                " key; restore a newer backup, or run `hushrec ledger anchor --new`"
            )
        proof = ledger.proof(tx, consistency_runs(anchored.size, tree.size))
    if contract.writer() != wallet.address:
        raise DeniedError(
            f"the contract at {contract.address} does not permit this chain key; have its owner"
            f" call permit({wallet.address}), then try again"
        )
    return contract.anchoring(tree.size, tree.root(), proof) if tree.size > anchored.size else None


def _settings(home: Home, web3: Web3, url: str) -> ChainSettings:
    """A new key is on disk before anyone is asked to fund it."""
    if not (home.folder / CHAIN).exists():
        ChainSettings(url, web3.eth.chain_id, "0x" + secrets.token_hex(32)).write(home)
    return ChainSettings.read(home)


def _newest(home: Home, database: Database) -> Checkpoint:
    with database.reading() as tx:
        tree = ledger.frontier(tx)
    return Checkpoint(home.party.origin, tree.size, tree.root())
