"""What is public about items."""

from collections.abc import Iterable, Iterator

import msgspec


class Item(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """One catalog entry. Everything in it is public."""

    id: str
    title: str = ""
    text: str = ""
    categories: tuple[str, ...] = ()
    link: str = ""
    vendor: str = ""
    added: int | None = None  # seconds since 1970, UTC
    hidden: bool = False
    related: tuple[str, ...] = ()  # fixed links, which come first among similar items
    aliases: tuple[str, ...] = ()  # copies, variants or ISBNs that are this same item
    popularity: float | None = None  # only where it is public already
    picture: str = ""  # a URL
    pinned: bool = False  # a site puts it first, except among similar items
    boost: float = 1.0  # a site multiplies its score by this


class Catalog:
    """Items sorted by id, so that their order says nothing about the file that they came from."""

    def __init__(self, items: Iterable[Item]) -> None:
        self.items = sorted(items, key=lambda item: item.id)
        self.ids = [item.id for item in self.items]
        self.positions = {id_: position for position, id_ in enumerate(self.ids)}
        """Where each id, and each alias, stands in `items`."""
        for position, item in enumerate(self.items):
            self.positions.update(dict.fromkeys(item.aliases, position))

    @classmethod
    def of_ids(cls, ids: Iterable[str]) -> "Catalog":
        """A catalog that knows its items by id alone."""
        return cls(map(Item, ids))

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def __contains__(self, id_: object) -> bool:
        return id_ in self.positions

    def __getitem__(self, id_: str) -> Item:
        return self.items[self.positions[id_]]

    def fold(self, id_: str) -> str:
        """The id of the item that `id_` is an alias of. Any other id stays as it is."""
        return self.ids[self.positions[id_]] if id_ in self.positions else id_
