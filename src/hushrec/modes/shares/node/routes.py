"""A node's one route."""

import hashlib
import re
from typing import Any

from litestar import Request, Router, post
from litestar.concurrency import sync_to_thread

from hushrec.errors import DeniedError
from hushrec.modes.shares.node.server import NodeServer
from hushrec.protocols.shares.sealing import CALL_HEADER

LARGEST_STEP = 1 << 30  # bytes: two answers over a working set of 10,000 take 800 MB
_CALL = re.compile(r"(\S{1,63}) ([0-9a-f]{64}) ([0-9a-f]{128})")


def node_routes(server: NodeServer) -> Router:
    @post(
        "/step",
        status_code=200,
        request_max_body_size=LARGEST_STEP,
        media_type="application/msgpack",
    )
    async def step(request: Request[Any, Any, Any]) -> bytes:
        """One step of the protocol, for a site. The body is read only once its signature holds."""
        call = _CALL.fullmatch(request.headers.get(CALL_HEADER, ""))
        if not call or not request.content_length:
            raise DeniedError(f"only a site may call a node, with a length and {CALL_HEADER}")
        body_hash, signature = bytes.fromhex(call[2]), bytes.fromhex(call[3])
        site = server.verify_caller(call[1], request.content_length, body_hash, signature)
        if hashlib.sha256(body := await request.body()).digest() != body_hash:
            raise DeniedError("the body is not the one that the site signed")
        return await sync_to_thread(server.step, site, body)

    return Router("/v1", route_handlers=[step], tags=["protocol"])
