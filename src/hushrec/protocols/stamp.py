"""A site's signature on what it serves: the model, the bundle or an item's neighbours."""

import hashlib
import re

from hushrec.crypto.identity import SecretKeys, statement
from hushrec.errors import VerificationError
from hushrec.protocols.network import Party

STAMP_HEADER = "Hushrec-Stamp"
_STAMP = re.compile(r"([0-9]{1,18}) ([0-9a-f]{128})")


def stamp(keys: SecretKeys, what: str, data: bytes, serial: int) -> str:
    return f"{serial} {keys.sign(_statement(what, data, serial)).hex()}"


def verify_stamp(site: Party, model: bytes, stamped: str) -> int:
    """Return the model's serial number, which is larger for each later model."""
    if not (found := _STAMP.fullmatch(stamped)):
        raise VerificationError(f"the model came without a signature in {STAMP_HEADER}")
    serial = int(found[1])
    site.keys.verify(bytes.fromhex(found[2]), _statement("model", model, serial), "the model")
    return serial


def _statement(what: str, data: bytes, serial: int) -> bytes:
    return statement(what.encode(), serial.to_bytes(8), hashlib.sha256(data).digest())
