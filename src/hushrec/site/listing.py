"""A list as a page wants it: over HTTP and in static files alike."""

import msgspec

from hushrec.models.model import Model, Recommendation, Source


class Listed(msgspec.Struct, gc=False):
    item: str
    score: float
    because: list[str]
    source: Source
    title: str
    link: str


class ItemList(msgspec.Struct):
    items: list[Listed]


def listed(model: Model, results: list[Recommendation]) -> ItemList:
    entries = (model.catalog[result.item] for result in results)
    return ItemList([Listed(*r, e.title, e.link) for r, e in zip(results, entries, strict=True)])
