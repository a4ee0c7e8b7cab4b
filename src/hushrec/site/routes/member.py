"""How a route asks for a member's token."""

from typing import Any

from litestar import Request, Router
from litestar.di import Provide
from litestar.types import ControllerRouterHandler

from hushrec.site.custody import Custody
from hushrec.site.routes.access import SCHEME, bearer

PLAIN: dict[str, Any] = {"sync_to_thread": True, "status_code": 200}


def for_members(custody: Custody, path: str, handlers: list[ControllerRouterHandler]) -> Router:
    """Each handler's `member` is the id of whoever sent the token."""

    def signed_in(request: Request[Any, Any, Any]) -> bytes:
        return custody.signed_in(bearer(request))

    return Router(
        path,
        route_handlers=handlers,
        dependencies={"member": Provide(signed_in, sync_to_thread=True)},
        security=[{SCHEME: []}],
        tags=["members"],
    )
