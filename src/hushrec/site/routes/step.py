"""A node's one route."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

from litestar import Request, Router, post
from litestar.concurrency import sync_to_thread

from hushrec.errors import DeniedError
from hushrec.protocols.calls import CALL_HEADER, Callee
from hushrec.protocols.network import Party

LARGEST_STEP = 1 << 30  # bytes: two answers over a working set of 10,000 take 800 MB


def step_routes(own: Callee, sites: Sequence[Party], act: Callable[[str, bytes], bytes]) -> Router:
    @post(
        "/step",
        status_code=200,
        request_max_body_size=LARGEST_STEP,
        media_type="application/msgpack",
    )
    async def step(request: Request[Any, Any, Any]) -> bytes:
        """One step of the protocol, for a site. The body is read only once its signature holds."""
        header = request.headers.get(CALL_HEADER, "")
        site, body_hash = own.verify(sites, header, request.content_length or 0)
        if hashlib.sha256(body := await request.body()).digest() != body_hash:
            raise DeniedError("the body is not the one that the site signed")
        return await sync_to_thread(act, site, body)

    return Router("/v1", route_handlers=[step], tags=["protocol"])
