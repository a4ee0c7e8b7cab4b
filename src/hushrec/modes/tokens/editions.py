"""The stored editions: the vendor's own, and one copy for each peer."""

import time
from collections.abc import Collection

import msgspec
import sqlalchemy as sql

from hushrec.errors import RefusedError
from hushrec.protocols.network import Party
from hushrec.protocols.tokens.edition import Copy, Edition
from hushrec.store import facts
from hushrec.store.database import Transaction, put_rows, table_of

_BYTES = sql.LargeBinary
copies = table_of(
    "token_copies", vendor=sql.Text, serial=sql.BigInteger, readers=_BYTES, signed=_BYTES
)


def publish(tx: Transaction, edition: Edition) -> None:
    facts.put(tx, "edition", edition.encode())
    renumber(tx)


def renumber(tx: Transaction) -> None:
    """The serial number comes from the clock, so that it rises even after a restore."""
    facts.put(tx, "edition serial", b"%d" % max(serial(tx) + 1, time.time_ns() // 10**6))


def serial(tx: Transaction) -> int:
    return int(facts.get(tx, "edition serial") or 0)


def own_bytes(tx: Transaction) -> bytes:
    return facts.get(tx, "edition") or b""


def own(tx: Transaction) -> Edition | None:
    return Edition.decode(data) if (data := own_bytes(tx)) else None


def of_peers(tx: Transaction) -> list[Edition]:
    stored = tx.scalars(sql.select(copies.c.signed).order_by(copies.c.vendor))
    held = (msgspec.msgpack.decode(signed, type=Copy).edition for signed in stored)
    return [Edition.decode(edition) for edition in held if len(edition)]


def serials(tx: Transaction, reader: Party | None = None) -> dict[str, int]:
    """Of the copies that are held, or of those that their vendors let `reader` have."""
    rows = tx.execute(sql.select(copies.c.vendor, copies.c.serial, copies.c.readers))
    return {r.vendor: r.serial for r in rows if not reader or reader.keys.signing in r.readers}


def signed(tx: Transaction, vendor: str) -> bytes:
    return tx.scalar(sql.select(copies.c.signed).where(copies.c.vendor == vendor)) or b""


def take(tx: Transaction, data: bytes, vendor: Party, keyed: bool | None = None) -> None:
    """Unless one as new is held already. `keyed` is how it must have been minted, if given."""
    copy = Copy.verified(data, vendor)
    if len(copy.edition) and keyed not in (None, Edition.decode(copy.edition).keyed):
        raise RefusedError(f"{vendor.name} mints its tokens the other way; a group needs one way")
    if copy.serial > serials(tx).get(vendor.name, 0):
        row = {"vendor": vendor.name, "serial": copy.serial, "readers": b"".join(copy.readers)}
        put_rows(tx, copies, [row | {"signed": data}])


def keep_only(tx: Transaction, vendors: Collection[str]) -> None:
    tx.execute(copies.delete().where(copies.c.vendor.not_in(vendors)))
