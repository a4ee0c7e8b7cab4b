"""A vendor among others. Each fetches what is newer from every peer, so none is a hub."""

import hmac
import threading
from concurrent.futures import Future, wait
from typing import Annotated

import msgspec

from hushrec.client.transport import Transport
from hushrec.errors import DeniedError, InputError, NotFoundError, UnavailableError
from hushrec.modes.tokens import editions, forms
from hushrec.protocols.network import Party
from hushrec.protocols.tokens.edition import Copy
from hushrec.protocols.tokens.wallet import Token
from hushrec.site.chores import described
from hushrec.site.site import Site
from hushrec.store import facts, ledger
from hushrec.store.database import Transaction

_PATIENCE, _WAITED = 10, 5  # seconds
_LARGEST_REPLY = 1 << 20  # bytes
_LARGEST_EDITION = 10**9  # bytes: SQLite stores no longer value
_SLOW = "its answer is taking long"
_Serials = Annotated[dict[str, int], msgspec.Meta(max_length=1000)]


class Peers:
    def __init__(self, site: Site) -> None:
        self._home, self._database = site.home, site.database
        self._kind = site.home.settings.item_collections
        self._keyed = None if self.supplied else site.home.settings.minting == "keyed"
        self.problems: dict[str, str] = {}
        self._fetching: dict[Party, Future[str]] = {}
        self._lines: dict[tuple[Party, int], Transport] = {}
        with site.database.reading() as tx:
            self.group = _stored(tx)
        if self.sources and (self._kind == "own" or (self.supplied and len(self.sources) > 1)):
            raise InputError(
                "this vendor is in a group; set item_collections back, and run"
                " `hushrec vendor leave` first"
            )

    @property
    def sources(self) -> list[Party]:
        return [] if self.group.left else self.group.peers

    @property
    def supplied(self) -> bool:
        return self._kind == "supplier"

    def join(self, cards: list[Party]) -> None:
        """These take the place of all earlier peers. The vendor's own card may be among them."""
        peers = self._others(cards)
        if self._kind == "own":
            raise InputError(
                'first set item_collections = "synchronised" or "supplier" in settings.toml, and'
                " restart the site"
            )
        if not peers or (self.supplied and len(peers) > 1):
            raise InputError("give the party.json of each other vendor, or of the one supplier")
        self._change(peers=peers, left=False)

    def supply(self, cards: list[Party]) -> None:
        if self.supplied:
            raise InputError("this vendor's collections are its supplier's; ask that supplier")
        self._change(supplied=self._others(cards))

    def leave(self) -> None:
        self._change(left=True)

    def caller(self, name: str, key: str) -> Party:
        for party in *self.group.peers, *self.group.supplied:
            if party.name == name and hmac.compare_digest(key.encode(), self._key(party, name)):
                return party
        raise DeniedError(
            f"{self._home.party.name} has not pinned this vendor's keys; it must name its"
            " party.json to `hushrec vendor join` or `supply`"
        )

    def on_offer(self, reader: Party) -> dict[str, int]:
        with self._database.reading() as tx:
            return editions.serials(tx, reader) | {self._home.party.name: editions.serial(tx)}

    def copy_for(self, reader: Party, vendor: str) -> bytes:
        with self._database.reading() as tx:
            if vendor in editions.serials(tx, reader):
                return editions.signed(tx, vendor)
            if vendor != self._home.party.name:
                raise NotFoundError("there is no such edition here")
            group, serial = _stored(tx), editions.serial(tx)
            gone = group.left and reader not in group.supplied
            edition = b"" if gone or self.supplied else editions.own_bytes(tx)
        readers = [reader] if reader in group.supplied else group.peers
        keys = [party.keys.signing for party in readers]
        return Copy(vendor, serial, keys, memoryview(edition)).signed(self._home.keys)

    def synchronise(self) -> None:
        """Each peer has a thread of its own, so that a slow one does not hold up the others."""
        for peer in self.sources:
            if peer not in self._fetching or self._fetching[peer].done():
                self._fetching[peer] = Future()
                threading.Thread(target=self._try, args=(peer,), daemon=True).start()
        running = {
            peer.name: self._fetching[peer] for peer in self.sources if peer in self._fetching
        }
        wait(running.values(), _WAITED)
        found = {name: each.result() if each.done() else _SLOW for name, each in running.items()}
        problems = {name: problem for name, problem in found.items() if problem}
        self.problems = problems
        if problems:
            raise UnavailableError("; ".join(f"{name}: {why}" for name, why in problems.items()))

    def pass_on(self, supply: forms.Supply) -> int:
        if not self.sources:
            raise UnavailableError("this vendor has no supplier yet; run `hushrec vendor join`")
        path = f"/v1/tokens/peers/{self._home.party.name}/exchange"
        token: int = self._line(self.sources[0]).call("POST", path, supply, reply=Token)
        return token

    def _try(self, peer: Party) -> None:
        problem = ""
        try:
            self._fetch(peer)
        except Exception as error:
            problem = described(error)
        self._fetching[peer].set_result(problem)

    def _fetch(self, peer: Party) -> None:
        path = f"/v1/tokens/peers/{self._home.party.name}/editions"
        offered = self._line(peer).call("GET", path, reply=_Serials)
        for vendor in self.sources:
            with self._database.reading() as tx:
                if offered.get(vendor.name, 0) <= editions.serials(tx).get(vendor.name, 0):
                    continue
            data = self._line(peer, _LARGEST_EDITION).send("GET", f"{path}/{vendor.name}").content
            with self._database.writing() as tx:
                group = _stored(tx)  # it may have changed meanwhile
                if vendor in group.peers and not group.left:
                    editions.take(tx, data, vendor, self._keyed)

    def _line(self, peer: Party, largest_reply: int = _LARGEST_REPLY) -> Transport:
        if (peer, largest_reply) not in self._lines:
            key = self._key(peer, self._home.party.name).decode()
            line = Transport(peer.url, peer.certificate, key, _PATIENCE, largest_reply)
            self._lines[peer, largest_reply] = line
        return self._lines[peer, largest_reply]

    def _key(self, peer: Party, caller: str) -> bytes:
        """Only the two of them can work it out, and it differs for each direction."""
        return self._home.keys.agree(peer.keys, b"tokens peer", caller.encode()).hex().encode()

    def _others(self, cards: list[Party]) -> list[Party]:
        own = self._home.party
        others = [card for card in dict.fromkeys(cards) if card.keys != own.keys]
        if len({own.name, *(card.name for card in others)}) != len(others) + 1:
            raise InputError("two vendors have one name; each needs its own `init --name`")
        return others

    def _change(self, **changes: object) -> None:
        with self._database.writing() as tx:
            before = _stored(tx)
            group = msgspec.structs.replace(before, **changes)
            if facts.put_changed(tx, "group", group):
                staying = [] if group.left else [p.name for p in group.peers if p in before.peers]
                editions.keep_only(tx, staying)
                editions.renumber(tx)  # a copy names its readers
                peers, supplied = ([p.name for p in ps] for ps in (group.peers, group.supplied))
                entry = {"what": "group", "peers": peers, "supplied": supplied, "left": group.left}
                ledger.append(tx, [entry])
        self.group = group


def _stored(tx: Transaction) -> forms.Group:
    return msgspec.json.decode(facts.get(tx, "group") or b"{}", type=forms.Group)
