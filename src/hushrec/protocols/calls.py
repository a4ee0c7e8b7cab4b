"""Two tags on each call of a site to a node, under keys that only those two can compute.

The body's is GMAC, which takes a quarter of the time of a hash. The head's is HMAC, over the length
and the body's tag, so that the node can refuse a stranger unread.
"""

import hmac
import re
from collections.abc import Callable, Mapping
from functools import partial

from hushrec.crypto.boxes import lock, unlock
from hushrec.crypto.identity import SecretKeys
from hushrec.crypto.streams import derive
from hushrec.errors import DeniedError, VerificationError
from hushrec.protocols.network import Party

CALL_HEADER = "Hushrec-Call"  # the site, the body's tag, and the head's
_CALL = re.compile(r"(\S{1,63}) ([0-9a-f]{56}) ([0-9a-f]{32})")


class Link:
    """Either end of it. `network` is the id of the file that both pin."""

    def __init__(self, network: bytes, own: SecretKeys, peer: Party) -> None:
        self._body_key = own.agree(peer.keys, b"call body", network)
        self._head_key = own.agree(peer.keys, b"call head", network)

    def headers(self, site: str, body: bytes) -> dict[str, str]:
        body_tag = lock(self._body_key, b"", body)
        head_tag = self._head_tag(len(body), body_tag)
        return {CALL_HEADER: f"{site} {body_tag.hex()} {head_tag.hex()}"}

    def verify_head(
        self, length: int, body_tag: bytes, head_tag: bytes
    ) -> Callable[[bytes], bytes]:
        """Return what verifies the body."""
        if not hmac.compare_digest(head_tag, self._head_tag(length, body_tag)):
            raise VerificationError(
                "the site's call is not made with the pinned keys: it was changed, or the two pin"
                " different files"
            )
        return partial(self._verify_body, body_tag)

    def _verify_body(self, body_tag: bytes, body: bytes) -> bytes:
        try:
            unlock(self._body_key, body_tag, body)
        except VerificationError:
            raise DeniedError("the body is not the one that the site sent") from None
        return body

    def _head_tag(self, length: int, body_tag: bytes) -> bytes:
        return derive(self._head_key, length.to_bytes(8), body_tag)


def verify_caller(
    links: Mapping[str, Link], header: str, length: int
) -> tuple[str, Callable[[bytes], bytes]]:
    """Return the site's name, and what verifies the body. `links` are by site."""
    if not (call := _CALL.fullmatch(header)) or not length:
        raise DeniedError(
            f"only a site may call a node, with a length and {CALL_HEADER}; check that all parties"
            " run one release"
        )
    if call[1] not in links:
        raise DeniedError("this site is not in the node's network.json")
    return call[1], links[call[1]].verify_head(length, *map(bytes.fromhex, call.group(2, 3)))
