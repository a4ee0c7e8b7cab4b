"""How a route asks for an API key."""

from typing import Any

from litestar.concurrency import sync_to_thread
from litestar.connection import ASGIConnection

from hushrec.site.site import Site

SCHEME = "apiKey"


def needing(site: Site, scope: str) -> dict[str, Any]:
    """A route's options. The guard runs before the body is read, and the route in a thread."""

    async def guard(connection: ASGIConnection[Any, Any, Any, Any], _route: object) -> None:
        key = connection.headers.get("authorization", "").partition(" ")[2].strip()
        await sync_to_thread(site.require, key, scope)

    return {
        "guards": [guard],
        "security": [{SCHEME: [scope]}],
        "sync_to_thread": True,
        "status_code": 200,
    }
