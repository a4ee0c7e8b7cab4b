"""API keys. Each has a name and scopes, and only its hash is stored."""

import hashlib
import hmac
import re
import secrets
from collections.abc import Collection

import sqlalchemy as sql

from hushrec.errors import DeniedError, InputError
from hushrec.store import ledger
from hushrec.store.database import Transaction, table_of

SCOPES = ("catalog", "publish", "rounds", "tickets", "operator", "console")
CONSOLE_SCOPES = ("catalog", "rounds", "operator")  # `console` grants these too
COMPANY_SCOPES = ("products", "customers", "coupons")  # each as COMPANY/SCOPE
_SCOPE = re.compile(rf"{'|'.join(SCOPES)}|[a-z0-9.-]+/({'|'.join(COMPANY_SCOPES)})")

api_keys = table_of("api_keys", hash=sql.LargeBinary, name=sql.Text, scopes=sql.Text)


def add(tx: Transaction, name: str, scopes: Collection[str]) -> str:
    """Return the new key, which cannot be shown again."""
    if not scopes or not all(map(_SCOPE.fullmatch, scopes)):
        known = [*SCOPES, *(f"COMPANY/{scope}" for scope in COMPANY_SCOPES)]
        raise InputError(f"give a key one or more of the scopes {', '.join(known)}")
    if not re.fullmatch(r"[\w.-]{1,80}", name) or name in listed(tx):
        raise InputError("give the key a name of its own, of letters, digits, dots and dashes")
    key, granted = "hush_" + secrets.token_urlsafe(32), sorted(set(scopes))
    tx.execute(api_keys.insert().values(hash=hash_of(key), name=name, scopes=" ".join(granted)))
    ledger.append(tx, [{"what": "api key added", "name": name, "scopes": granted}])
    return key


def revoke(tx: Transaction, name: str) -> None:
    if name not in listed(tx):
        raise InputError(f"there is no key named {name!r}; `hushrec keys list` shows them")
    tx.execute(api_keys.delete().where(api_keys.c.name == name))
    ledger.append(tx, [{"what": "api key revoked", "name": name}])


def listed(tx: Transaction) -> dict[str, list[str]]:
    rows = tx.execute(api_keys.select().order_by(api_keys.c.name))
    return {row.name: row.scopes.split() for row in rows}


def hashes(tx: Transaction) -> set[bytes]:
    return set(tx.scalars(sql.select(api_keys.c.hash)))


def require(tx: Transaction, key: str, scope: str, owner_key: str) -> None:
    if hmac.compare_digest(hash_of(key), hash_of(owner_key)):
        return
    scopes = tx.scalar(sql.select(api_keys.c.scopes).where(api_keys.c.hash == hash_of(key)))
    granted = (scopes or "").split()
    if scope not in granted and not ("console" in granted and scope in CONSOLE_SCOPES):
        raise DeniedError(
            f"this needs an API key with the scope {scope!r}; make one with `hushrec keys add`,"
            " and send it as `Authorization: Bearer KEY`"
        )


def hash_of(key: str) -> bytes:
    """A key, or a member's token, is 256 random bits, so a plain hash cannot be reversed."""
    return hashlib.sha256(key.encode()).digest()
