"""Lists, and the model that they come from. All are open: the model is public."""

from typing import Annotated, Any

import msgspec
from litestar import Request, Response, Router, get, post
from litestar.datastructures import CacheControlHeader
from litestar.handlers import HTTPRouteHandler
from litestar.params import Parameter
from msgspec import Meta

from hushrec.errors import NotFoundError
from hushrec.protocols.stamp import STAMP_HEADER
from hushrec.site.listing import ItemList, listed
from hushrec.site.showcase import Showcase, Window

LONGEST_LIST, LONGEST_INPUT = 1000, 10_000
Ids = Annotated[list[str], Meta(max_length=LONGEST_INPUT)]
Factors = Annotated[dict[str, Annotated[float, Meta(ge=0, le=1e6)]], Meta(max_length=LONGEST_INPUT)]
Count = Annotated[int, Parameter(ge=1, le=LONGEST_LIST)]
Offset = Annotated[int, Parameter(ge=0, le=LONGEST_INPUT)]


class Filtered(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    n: Annotated[int, Meta(ge=1, le=LONGEST_LIST)] = 10
    offset: Annotated[int, Meta(ge=0, le=LONGEST_INPUT)] = 0
    include_seen: bool = False
    exclude: Ids = []
    categories: Ids = []
    vendors: Ids = []
    candidates: Ids | None = None
    pins: Ids = []
    boosts: Factors | None = None


class ListRequest(Filtered):
    history: Ids | Factors = []


def list_routes(showcase: Showcase) -> Router:
    @get("/model", sync_to_thread=True, media_type="application/octet-stream")
    def download(request: Request[Any, Any, Any]) -> Response[bytes]:
        """The model file, signed in Hushrec-Stamp. With a matching If-None-Match, 304."""
        payload, stamp = showcase.download()
        tag = payload.tag
        headers = {"ETag": f'"{tag}"', STAMP_HEADER: stamp}
        if f'"{tag}"' in request.headers.get("if-none-match", ""):
            return Response(b"", headers=headers, status_code=304)
        return Response(payload.data, headers=headers)

    return lists_of(showcase, download)


def lists_of(showcase: Window, *others: HTTPRouteHandler) -> Router:
    @post("/recommend", status_code=200, cache_control=CacheControlHeader(no_store=True))
    async def recommend(data: ListRequest) -> ItemList:
        """A list for a history. The site sees that history, and neither stores nor logs it."""
        model, _, promotions = showcase.shown
        filters: Any = msgspec.structs.asdict(data)
        history, n = filters.pop("history"), filters.pop("n")
        return listed(model, model.recommend(history, n, **promotions.added_to(filters)))

    @get("/similar")
    async def similar(
        item: str, n: Count = 10, offset: Offset = 0, category: list[str] | None = None
    ) -> ItemList:
        """Items like this one, after the catalog's fixed links."""
        model = showcase.shown.model
        if item not in model.catalog:
            raise NotFoundError(
                "the model has no such item; check the id, or add it to the catalog"
            )
        return listed(model, model.similar(item, n, offset=offset, categories=category or ()))

    @get("/popular")
    async def popular(
        n: Count = 10, offset: Offset = 0, category: list[str] | None = None
    ) -> ItemList:
        """The same list for everyone."""
        model, _, promotions = showcase.shown
        filters = promotions.added_to({"offset": offset, "categories": category or ()})
        return listed(model, model.recommend((), n, **filters))

    @get("/latest")
    async def latest(
        n: Count = 10, offset: Offset = 0, category: list[str] | None = None
    ) -> ItemList:
        """The items that have a date added, newest first."""
        model = showcase.shown.latest
        return listed(model, model.recommend((), n, offset=offset, categories=category or ()))

    # A cache may keep a copy but must ask before using it, so that a hidden item goes at once.
    return Router(
        "/v1",
        route_handlers=[recommend, similar, popular, latest, *others],
        cache_control=CacheControlHeader(no_cache=True),
        tags=["lists"],
    )
