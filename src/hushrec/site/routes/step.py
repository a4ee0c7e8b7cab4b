"""A node's one route."""

from collections.abc import Callable, Sequence
from typing import Any

from litestar import Request, Router, post
from litestar.concurrency import sync_to_thread

from hushrec.crypto.identity import SecretKeys
from hushrec.protocols.calls import CALL_HEADER, Link, verify_caller
from hushrec.protocols.network import Party

LARGEST_STEP = 1 << 30  # bytes: two answers over a working set of 10,000 take 800 MB


def step_routes(
    network: bytes, own: SecretKeys, sites: Sequence[Party], act: Callable[[str, bytes], bytes]
) -> Router:
    links = {site.name: Link(network, own, site) for site in sites}

    @post(
        "/step",
        status_code=200,
        request_max_body_size=LARGEST_STEP,
        media_type="application/msgpack",
    )
    async def step(request: Request[Any, Any, Any]) -> bytes:
        """One step of the protocol, for a site. The body is read only once the caller is known."""
        header = request.headers.get(CALL_HEADER, "")
        site, verify_body = verify_caller(links, header, request.content_length or 0)
        return await sync_to_thread(act, site, verify_body(await request.body()))

    return Router("/v1", route_handlers=[step], tags=["protocol"])
