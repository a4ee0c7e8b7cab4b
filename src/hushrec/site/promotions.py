"""A site's own pins and boosts, which apply to its for-you and popular lists."""

from typing import NamedTuple

from hushrec.data.catalog import Catalog
from hushrec.models.query import Filters


class Promotions(NamedTuple):
    catalog: Catalog
    pins: list[str]
    boosts: dict[str, float]

    @classmethod
    def of(cls, catalog: Catalog) -> "Promotions":
        pins = [item.id for item in catalog if item.pinned]
        return cls(catalog, pins, {item.id: item.boost for item in catalog if item.boost != 1})

    def added_to(self, filters: Filters) -> Filters:
        """The caller's pins come first, and the caller's boost on an item replaces the site's."""
        pins, boosts = filters.get("pins", ()), filters.get("boosts") or {}
        if isinstance(pins, str) or not (self.pins or self.boosts):  # `Query` refuses the first
            return filters
        replaced = {self.catalog.fold(str(id_)) for id_ in boosts}
        kept = {id_: factor for id_, factor in self.boosts.items() if id_ not in replaced}
        return {**filters, "pins": [*pins, *self.pins], "boosts": {**kept, **boosts}}
