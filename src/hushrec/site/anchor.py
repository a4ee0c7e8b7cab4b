"""The chore that anchors a party's ledger. Each turn begins from what the chain holds."""

import time

from hushrec.errors import UnavailableError
from hushrec.ledger.contract import compiled
from hushrec.site.chain.anchoring import next_call, own_contract
from hushrec.site.chain.node import connected
from hushrec.site.chain.settings import ChainSettings
from hushrec.site.chain.wallet import Wallet
from hushrec.site.chores import described
from hushrec.site.site import Site
from hushrec.store import ledger

_RETRY = 30  # seconds: a node's operator may charge for every call


def attach(site: Site) -> None:
    anchor = _Anchor(site, ChainSettings.read(site.home))
    compiled()  # now, so that it does not hold requests up
    site.chores.add("anchor", anchor.tick)
    site.gauge("unanchored_entries", "Ledger entries not yet seen on the chain", anchor.waiting)


class _Anchor:
    def __init__(self, site: Site, settings: ChainSettings) -> None:
        self._site, self._settings = site, settings
        self._due, self._problem = time.monotonic(), ""
        self._anchored, self._on_duty = 0, True  # for the gauge alone

    def waiting(self) -> int:
        with self._site.database.reading() as tx:
            return ledger.size(tx) - self._anchored if self._on_duty else 0

    def tick(self) -> None:
        """A problem stands, and is reported, until a turn succeeds."""
        self._on_duty = self._site.database.locks.on_duty("anchor")
        if not self._on_duty:
            return
        if time.monotonic() >= self._due:
            self._problem, pause = "", self._settings.interval
            try:
                self._turn()
            except Exception as error:
                self._problem, pause = described(error), min(pause, _RETRY)
            self._due = time.monotonic() + pause
        if self._problem:
            raise UnavailableError(self._problem)

    def _turn(self) -> None:
        with connected(self._settings.url) as web3:
            wallet = Wallet(web3, self._settings)
            contract = own_contract(self._site.home, web3, self._settings)
            anchored = contract.latest()
            call = next_call(self._site.database, contract, anchored, wallet)
            self._anchored = anchored.size
            if call:
                wallet.send(wallet.priced(call))
                self._anchored = contract.latest().size
