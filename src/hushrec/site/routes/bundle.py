"""What a browser fetches in order to rank for itself."""

from typing import Annotated, Any

from litestar import Request, Response, Router, get
from litestar.params import Parameter

from hushrec.protocols.stamp import STAMP_HEADER
from hushrec.site.catalog import LONGEST_ID
from hushrec.site.showcase import Showcase


def bundle_routes(showcase: Showcase) -> Router:
    @get("/bundle", sync_to_thread=True, media_type="application/octet-stream")
    def bundle(request: Request[Any, Any, Any]) -> Response[bytes]:
        """The items that a browser may recommend, with their weights. Signed in Hushrec-Stamp."""
        payload, stamp = showcase.bundle()
        return payload.reply(request, "application/octet-stream", {STAMP_HEADER: stamp})

    @get("/neighbours", sync_to_thread=True)
    def neighbours(
        request: Request[Any, Any, Any], item: Annotated[str, Parameter(max_length=LONGEST_ID)]
    ) -> Response[bytes]:
        """The items that read like this one. Signed in Hushrec-Stamp."""
        payload, stamp = showcase.neighbours(item)
        # A cached copy would change the next request, and so show that the item was met before.
        headers = {STAMP_HEADER: stamp, "Cache-Control": "no-store"}
        return payload.reply(request, "application/json", headers)

    return Router("/v1", route_handlers=[bundle, neighbours], tags=["browser"])
