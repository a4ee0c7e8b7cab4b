"""The keys that a caller trusts, which must reach it by another road than the server's replies."""

import os
from pathlib import Path
from typing import NamedTuple

from hushrec.client.transport import Transport
from hushrec.errors import InputError
from hushrec.protocols.network import Network, Party, checked_url
from hushrec.protocols.pair import Pair
from hushrec.store.documents import read_document
from hushrec.store.home import Home

Source = str | os.PathLike[str]


class Pins(NamedTuple):
    party: Party
    network: Network | None
    pair: Pair | None = None

    @property
    def nodes(self) -> Network:
        if self.network is None:
            raise InputError("rounds need the nodes' keys: pin network.json, not party.json")
        return self.network


def read_pins(path: Source, url: str) -> Pins:
    """From network.json, or from the party.json of a site that has no network."""
    pinned = read_document(path, Network | Pair | Party, "network.json or a party.json")
    if isinstance(pinned, Party):
        return Pins(pinned, None)
    for party in pinned.parties:
        if party.url == checked_url(url):
            return Pins(party, None, pinned) if isinstance(pinned, Pair) else Pins(party, pinned)
    raise InputError(f"{path}: no party has the address {url}; give it as that file does")


def connect(where: str, pins: Source | None, key: str) -> tuple[Transport, Pins | None]:
    """To a URL, or, as its owner, to the party whose folder this is."""
    if "://" not in where:
        home = Home(Path(where))
        own = Transport(home.party.url, home.party.certificate, home.owner_key)
        return own, Pins(home.party, home.network, home.pair)
    pinned = None if pins is None else read_pins(pins, where)
    return Transport(where, pinned.party.certificate if pinned else "", key), pinned
