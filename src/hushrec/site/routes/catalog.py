"""Searching and changing the catalog."""

from typing import Annotated

import msgspec
from litestar import Router, get, patch, post, put
from litestar.handlers import HTTPRouteHandler
from litestar.params import Parameter
from msgspec import Meta

from hushrec.data.catalog import Item
from hushrec.site import catalog
from hushrec.site.forms import Form
from hushrec.site.routes.access import needing
from hushrec.site.showcase import Window
from hushrec.site.site import Site

LARGEST_CATALOG = 256 << 20  # bytes


class Items(Form):
    items: Annotated[list[Item], Meta(min_length=1)]


class Hiding(Form):
    items: list[str]
    hidden: bool = True


class Promoting(Form):
    """What is left out stays as it is."""

    items: list[str]
    pinned: bool | None = None
    boost: float | None = None


class CatalogSize(msgspec.Struct):
    items: int


class Found(msgspec.Struct):
    total: int
    items: list[Item]


def search_route(site: Site, path: str, scope: str) -> HTTPRouteHandler:
    @get(path, **needing(site, scope))
    def search(
        words: Annotated[str, Parameter(max_length=1000)] = "",
        among: catalog.Among = "all",
        n: Annotated[int, Parameter(ge=1, le=1000)] = 25,
        offset: Annotated[int, Parameter(ge=0)] = 0,
    ) -> Found:
        """Items with all these words in their id, aliases, title, vendor or categories, by id."""
        with site.database.reading() as tx:
            found = catalog.search(tx, words, among)
        return Found(len(found), found[offset : offset + n])

    return search


def catalog_routes(site: Site, showcase: Window) -> Router:
    access = needing(site, "catalog")

    @put("/", request_max_body_size=LARGEST_CATALOG, **access)
    def replace(data: Items) -> CatalogSize:
        """Replace the whole catalog. The model follows in the background, at no cost in budget."""
        return CatalogSize(showcase.update_catalog(data.items, replace=True))

    @patch("/", request_max_body_size=LARGEST_CATALOG, **access)
    def update(data: Items) -> CatalogSize:
        """Add these items, or put them in place of those with the same ids."""
        return CatalogSize(showcase.update_catalog(data.items, replace=False))

    @post("/hide", **access)
    def hide(data: Hiding) -> Hiding:
        """Take items out of every list at once, or with `hidden: false` put them back."""
        showcase.set_hidden(data.items, data.hidden)
        return data

    @post("/promote", **access)
    def promote(data: Promoting) -> Promoting:
        """Pin or boost items, at once. Imports and published models do not undo it."""
        with site.database.writing() as tx:
            catalog.promote(tx, data.items, data.pinned, data.boost)
        showcase.mask()
        return data

    handlers = [search_route(site, "/", "catalog"), replace, update, hide, promote]
    return Router("/v1/catalog", route_handlers=handlers, tags=["catalog"])
