"""A site's signature on each call to a node, so that the node can refuse a stranger unread."""

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

from hushrec.crypto.identity import SecretKeys, statement
from hushrec.errors import DeniedError
from hushrec.protocols.network import Party

CALL_HEADER = "Hushrec-Call"  # the site, the hash of the body, and a signature
_CALL = re.compile(r"(\S{1,63}) ([0-9a-f]{64}) ([0-9a-f]{128})")


class Callee(NamedTuple):
    network: bytes  # the id of the file that both pin
    node: int

    def headers(self, site: Party, keys: SecretKeys, body: bytes) -> dict[str, str]:
        body_hash = hashlib.sha256(body).digest()
        signature = keys.sign(self._statement(len(body), body_hash))
        return {CALL_HEADER: f"{site.name} {body_hash.hex()} {signature.hex()}"}

    def verify(self, sites: Sequence[Party], header: str, length: int) -> tuple[str, bytes]:
        """Return the caller's name, and the hash that the body must have."""
        if not (call := _CALL.fullmatch(header)) or not length:
            raise DeniedError(f"only a site may call a node, with a length and {CALL_HEADER}")
        known, body_hash = {site.name: site.keys for site in sites}, bytes.fromhex(call[2])
        if call[1] not in known:
            raise DeniedError("this site is not in the node's network.json")
        signed = self._statement(length, body_hash)
        known[call[1]].verify(bytes.fromhex(call[3]), signed, "the site's call")
        return call[1], body_hash

    def _statement(self, length: int, body_hash: bytes) -> bytes:
        return statement(b"call", self.network, bytes([self.node]), length.to_bytes(8), body_hash)
