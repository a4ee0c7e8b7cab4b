"""How a route asks for an API key."""

from typing import Any

from litestar.concurrency import sync_to_thread
from litestar.connection import ASGIConnection

from hushrec.site.site import Site

SCHEME = "apiKey"


def bearer(connection: ASGIConnection[Any, Any, Any, Any]) -> str:
    return connection.headers.get("authorization", "").partition(" ")[2].strip()


def needing(site: Site, scope: str) -> dict[str, Any]:
    """A route's options. The guard runs before the body is read, and the route in a thread.

    `scope` may name one of the path's parameters in braces.
    """

    async def guard(connection: ASGIConnection[Any, Any, Any, Any], _route: object) -> None:
        await sync_to_thread(
            site.require, bearer(connection), scope.format(**connection.path_params)
        )

    return {
        "guards": [guard],
        "security": [{SCHEME: [scope]}],
        "sync_to_thread": True,
        "status_code": 200,
    }
