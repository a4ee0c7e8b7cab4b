"""What is public about items."""

from collections.abc import Iterable, Iterator

import msgspec

from hushrec.errors import InputError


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
        return cls(map(Item, set(map(str, ids))))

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


def check_catalog(catalog: object) -> None:
    """For one that a caller made. `read_catalog` refuses the same, and names the line."""
    if not isinstance(catalog, Catalog):
        raise InputError("the catalog must be a Catalog: pass hushrec.read_catalog(...)")
    if not catalog.ids or not all(isinstance(id_, str) for id_ in catalog.positions):
        raise InputError("the catalog needs at least one item, and text for each id and alias")
    for position, id_ in enumerate(catalog.ids):
        if catalog.positions[id_] != position:
            raise InputError(f"the catalog has {id_!r} twice, as an id or alias; keep one")
