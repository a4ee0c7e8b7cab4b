"""The open round's notice as the very bytes that were signed, which a browser cannot rebuild."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from litestar import Request, Response, Router, get

from hushrec.protocols.shares.sealing import SignedNotice
from hushrec.protocols.stamp import STAMP_HEADER
from hushrec.site.payload import Payload


def notice_routes(current: Callable[[], SignedNotice]) -> Router:
    payload = lru_cache(1)(Payload)

    @get("/notice", sync_to_thread=True)
    def notice(request: Request[Any, Any, Any]) -> Response[bytes]:
        """The open round's notice, with the three nodes' signatures in Hushrec-Stamp."""
        signed = current()
        headers = {STAMP_HEADER: " ".join(signature.hex() for signature in signed.signatures)}
        return payload(signed.notice.encoded).reply(request, "application/json", headers)

    return Router("/v1", route_handlers=[notice], tags=["browser"])
