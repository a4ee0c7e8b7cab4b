"""Receipts and coupons: what the site signs, with Ed25519, which is a Schnorr signature."""

import hashlib
from typing import Annotated, TypeVar

import msgspec

from hushrec.crypto.identity import PublicKeys, SecretKeys, statement
from hushrec.errors import VerificationError
from hushrec.modes.consent.forms import Signed, Wish


class Receipt(msgspec.Struct, tag_field="signed", tag="receipt 1"):
    """The site keeps only its hash, which the guest's random id salts."""

    guest: str
    time: int
    request: Wish
    site: str  # the company's registered origin
    items: list[str]
    links: list[str]
    position: Annotated[int, msgspec.Meta(ge=0, le=2**62)]  # of its entry in the ledger
    access: int | None  # of the logged access that its model came from
    paid: dict[str, int]  # the units that it paid to each cluster that it drew on


class Coupon(msgspec.Struct, tag_field="signed", tag="coupon 1"):
    """Whoever holds it can spend it, once. It does not name the member."""

    id: str
    company: str
    offer: str
    title: str


S = TypeVar("S", Receipt, Coupon)


def text_of(value: Receipt | Coupon) -> str:
    return msgspec.json.encode(value).decode()


def hash_of(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()


def sign(keys: SecretKeys, body: str) -> Signed:
    return Signed(body, keys.sign(statement(b"consent", body.encode())))


def verify(keys: PublicKeys, signed: Signed, kind: type[S]) -> S:
    message = statement(b"consent", signed.body.encode())
    keys.verify(signed.signature, message, f"the {kind.__name__.lower()}")
    return read(signed, kind)


def read(signed: Signed, kind: type[S]) -> S:
    """Unverified: for the site itself, which checks the body's hash against its own records."""
    try:
        return msgspec.json.decode(signed.body, type=kind)
    except ValueError:
        raise VerificationError(f"this is not a {kind.__name__.lower()}") from None
