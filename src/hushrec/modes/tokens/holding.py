"""The collections that a vendor holds for people who consent. Each is a pseudonymous history."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec
import sqlalchemy as sql

from hushrec.crypto.boxes import lock, unlock
from hushrec.crypto.streams import derive, fresh_seed
from hushrec.data.output import save_bytes
from hushrec.protocols.tokens.wallet import Wallet
from hushrec.site.site import Site
from hushrec.store import facts, journal, scrubbing
from hushrec.store.holders import holders, replay
from hushrec.store.home import ERASURES

HERE = "here"  # in place of the vendor's address, in a wallet that it holds


@dataclass(repr=False)
class Holder:
    id: bytes
    name: str  # under which others may find them, if any
    wallet: Wallet

    @property
    def items(self) -> list[str]:
        return [got.item for got in self.wallet.got]


class Holding:
    def __init__(self, site: Site) -> None:
        self.turn = threading.Lock()  # hold it from `find` to `write`
        self._database, self._erasures = site.database, site.home.folder / ERASURES
        self._key = derive(site.home.keys.lasting, b"held collections")
        with site.database.reading() as tx:
            # Whether this vendor has ever held collections, whatever its settings are now
            self._begun = self._erasures.exists() or facts.get(tx, "journal") is not None
        if site.home.settings.user_collections == "vendor" and not self._begun:
            save_bytes(self._erasures, f"hushrec-erasures 1 {fresh_seed().hex()}\n".encode())
            self._begun = True
        self.catch_up()  # before any request is answered

    def size(self) -> int:
        with self._database.reading() as tx:
            return tx.scalar(sql.select(sql.func.count()).select_from(holders)) or 0

    def find(self, person: bytes) -> Holder | None:
        return next(self._where(holders.c.person == person), None) if self._begun else None

    def listed(self) -> Iterator[Holder]:
        return self._where(holders.c.listed)

    def write(self, person: bytes, holder: Holder) -> None:
        box = lock(self._key, msgspec.msgpack.encode((holder.name, holder.wallet)), holder.id)
        values = {"person": person, "listed": bool(holder.name), "collection": box}
        with self._database.writing() as tx:
            if not tx.execute(holders.update().where(holders.c.id == holder.id), values).rowcount:
                tx.execute(holders.insert(), values | {"id": holder.id})

    def unlist(self, holder: Holder) -> None:
        self._note("withdraw", holder.id.hex(), "member", "pool")

    def erase(self, holder: Holder) -> None:
        self._note("erase", holder.id.hex(), "member")
        scrubbing.scrub(self._database, holders, at_once=True)

    def catch_up(self) -> None:
        if not self._begun:
            return
        with self._database.reading() as tx:
            behind = journal.is_behind(tx, self._erasures)
        if behind:
            with self._database.writing() as tx:
                replay(tx, self._erasures)
        scrubbing.scrub(self._database, holders)

    def _note(self, *words: str) -> None:
        with self._database.writing() as tx:
            journal.append(tx, self._erasures, *words)
            replay(tx, self._erasures)

    def _where(self, condition: sql.ColumnElement[bool]) -> Iterator[Holder]:
        with self._database.reading() as tx:
            rows = tx.execute(holders.select().where(condition)).all()
        for row in rows:
            plain = unlock(self._key, row.collection, row.id)
            name, wallet = msgspec.msgpack.decode(plain, type=tuple[str, Wallet])
            yield Holder(row.id, name if row.listed else "", wallet)
