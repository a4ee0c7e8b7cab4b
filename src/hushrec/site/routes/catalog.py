"""Changing the catalog."""

from typing import Annotated

import msgspec
from litestar import Router, patch, post, put
from msgspec import Meta

from hushrec.data.catalog import Item
from hushrec.site.routes.access import needing
from hushrec.site.showcase import Showcase
from hushrec.site.site import Site

LARGEST_CATALOG = 256 << 20  # bytes


class Items(msgspec.Struct, forbid_unknown_fields=True):
    items: Annotated[list[Item], Meta(min_length=1)]


class Hiding(msgspec.Struct, forbid_unknown_fields=True):
    items: list[str]
    hidden: bool = True


class CatalogSize(msgspec.Struct):
    items: int


def catalog_routes(site: Site, showcase: Showcase) -> Router:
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

    return Router("/v1/catalog", route_handlers=[replace, update, hide], tags=["catalog"])
