"""Sending transactions with a party's own key, one at a time.

Each takes the first nonce that no block has used. So it fills the place of one that was dropped or
lost with its block, and outbids one that is stuck, and nothing need be remembered about either.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from hushrec.errors import InputError, RefusedError, UnavailableError
from hushrec.ledger.contract import Call
from hushrec.ledger.ethereum import Account, Web3, get_create_address
from hushrec.site.chain.node import OutbidError
from hushrec.site.chain.settings import ChainSettings
from hushrec.store.home import CHAIN

_POLL = 1  # seconds


class Wallet:
    def __init__(self, web3: Web3, settings: ChainSettings) -> None:
        self._eth, self._settings = web3.eth, settings
        self._account = Account.from_key(settings.key)
        self.address = self._account.address
        if (found := web3.eth.chain_id) != settings.chain_id:
            raise InputError(
                f"the node is on chain {found}, and {CHAIN} is for chain {settings.chain_id}; give"
                " `hushrec ledger anchor` a node of that chain, or move with --new"
            )

    def next_contract(self) -> str:
        """The address that a contract gets if the next transaction deploys it."""
        return get_create_address(self.address, self._nonce())

    def priced(self, call: Call) -> Call:
        """A whole transaction, once it is known to work and to be affordable."""
        asked: Any = {"from": self.address, **call}
        gas, price = _raised(self._eth.estimate_gas(asked, "latest")), _raised(self._eth.gas_price)
        terms = {"chainId": self._settings.chain_id, "nonce": self._nonce(), "gas": gas}
        return next(self._offers(call | terms | {"gasPrice": price}))

    def send(self, transaction: Call) -> None:
        """Return once a block has used its nonce. What that did is for the caller to read."""
        for offer in self._offers(transaction):
            with suppress(OutbidError):
                self._eth.send_raw_transaction(
                    self._account.sign_transaction(offer).raw_transaction
                )
                break
        deadline = time.monotonic() + self._settings.patience
        while self._nonce() <= transaction["nonce"]:
            if time.monotonic() > deadline:
                raise UnavailableError(
                    f"no block took the transaction in {self._settings.patience:g} s; the next try"
                    " replaces it"
                )
            time.sleep(_POLL)

    def _offers(self, transaction: Call) -> Iterator[Call]:
        """The transaction at ever higher prices, until one is too high."""
        price, balance = transaction["gasPrice"], self._eth.get_balance(self.address)
        while price <= self._settings.max_gwei * 10**9:
            if (cost := price * transaction["gas"]) > balance:
                raise RefusedError(
                    f"the chain key cannot pay for gas; send at least {_ether(cost)} ether to"
                    f" {self.address} on chain {self._settings.chain_id}, then try again"
                )
            yield transaction | {"gasPrice": price}
            price = _raised(price) or 1  # on some chains gas is free
        raise RefusedError(
            f"the gas price would be over {self._settings.max_gwei:g} gwei; wait, or raise max_gwei"
            f" in {CHAIN}"
        )

    def _nonce(self) -> Any:
        return self._eth.get_transaction_count(self.address, "latest")


def _raised(amount: int) -> int:
    """By a quarter: a margin for the next blocks, and more than nodes ask of a replacement."""
    return amount + (amount + 3) // 4


def _ether(wei: int) -> str:
    """Rounded up to one digit, so that a complaint does not change with every block."""
    unit = 10 ** (len(str(wei)) - 1)
    return f"{Web3.from_wei(-(-wei // unit) * unit, 'ether'):f}"
