"""The site's catalog. A published model brings its own, and imported items take precedence."""

import secrets
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Literal

import msgspec
import sqlalchemy as sql

from hushrec.data.catalog import Catalog, Item
from hushrec.errors import InputError, NotFoundError, RefusedError
from hushrec.models.model import Model
from hushrec.store import facts
from hushrec.store.database import Transaction, delete_rows, put_rows, rows_by_key, table_of

LONGEST_ID = 1000  # bytes
BOOSTS = 1e-6, 1e6  # scores are float32, and are multiplied or divided by a boost
EDITION = "catalog edition"  # a fact that changes with the catalog, for other processes to notice
_AT_ONCE = 5000  # rows, to bound the memory
Among = Literal["all", "hidden", "promoted"]

items = table_of(
    "items",
    id=sql.LargeBinary,  # UTF-8: PostgreSQL text cannot hold NUL
    details=sql.LargeBinary,
    hidden=sql.Boolean,
    imported=sql.Boolean,
)
# Kept apart, so that no import or model can bring back an item that someone took down.
hidden_items = table_of("hidden_items", id=sql.LargeBinary, by_site=sql.Boolean)
# Likewise. A row takes precedence over the item's own pin and boost.
promoted_items = table_of(
    "promoted_items", id=sql.LargeBinary, pinned=sql.Boolean, boost=sql.Double
)

_decode = msgspec.json.Decoder(Item).decode


def read(tx: Transaction) -> Catalog:
    return Catalog(map(_decode, tx.scalars(sql.select(items.c.details))))


def visible(tx: Transaction) -> set[str]:
    wanted = ~items.c.hidden & items.c.id.not_in(sql.select(hidden_items.c.id))
    return {id_.decode() for id_ in tx.scalars(sql.select(items.c.id).where(wanted))}


def shown(tx: Transaction) -> Iterator[Item]:
    """With what the site has hidden, pinned and boosted. One at a time, in no order."""
    taken_down, promoted = set(tx.scalars(sql.select(hidden_items.c.id))), _promoted(tx)
    for row in tx.execute(items.select().execution_options(yield_per=_AT_ONCE)):
        item, hidden = _decode(row.details), row.hidden or row.id in taken_down
        yield msgspec.structs.replace(item, hidden=hidden, **promoted.get(item.id, {}))


def masked(tx: Transaction, model: Model) -> Model:
    """The same model, less what the catalog now hides or lacks, and with its pins and boosts."""
    items = (  # the model may be public, and an item may be hidden for what it says
        Item(item.id, hidden=True, aliases=item.aliases) if item.hidden else item
        for item in _as_shown(tx, _unblanked(tx, model.catalog))
    )
    model = type(model)(model.contents._replace(catalog=Catalog(items)))
    model.recommend()  # builds its indexes here, not in a caller's request
    return model


def search(tx: Transaction, words: str, among: Among) -> list[Item]:
    """The items with every word in their id, aliases, title, vendor or categories."""
    wanted = words.casefold().split()

    def matches(item: Item) -> bool:
        text = " ".join((item.id, item.title, item.vendor, *item.aliases, *item.categories))
        return all(map(text.casefold().__contains__, wanted))

    return [
        item
        for item in Catalog(shown(tx))
        if (among != "hidden" or item.hidden)
        and (among != "promoted" or item.pinned or item.boost != 1)
        and matches(item)
    ]


def update(tx: Transaction, new: Sequence[Item], now: int, *, replace: bool) -> int:
    """Return the catalog's size. An item without a date keeps its old one, or is dated now."""
    old = {item.id: item for item in read(tx)}
    _check(new, () if replace else old.values())
    dated = [
        item
        if item.added is not None or not old
        else msgspec.structs.replace(item, added=old[item.id].added if item.id in old else now)
        for item in new
    ]
    if replace:
        tx.execute(items.delete())
    _put(tx, dated, imported=True)
    _note_change(tx)
    return len(new) if replace else len(old.keys() | {item.id for item in new})


def take_from_model(tx: Transaction, catalog: Catalog) -> None:
    tx.execute(items.delete().where(~items.c.imported))
    imported = read(tx)
    brought = [item for item in catalog if item.id not in imported]
    _check(brought, imported)
    _put(tx, brought, imported=False)
    _note_change(tx)


def set_hidden(
    tx: Transaction, ids: Collection[str], hidden: bool, *, by_site: bool = True
) -> None:
    """What the site itself took down, a vendor cannot put back."""
    keys = {item.id.encode() for item in _named(tx, ids)}
    barred = {row.id for row in rows_by_key(tx, hidden_items, keys) if row.by_site and not by_site}
    if hidden:
        put_rows(tx, hidden_items, [{"id": key, "by_site": by_site} for key in keys - barred])
    elif barred:
        raise RefusedError(f"the operator hid {min(barred).decode()!r}; ask them to show it")
    else:
        delete_rows(tx, hidden_items, keys)
        for key in keys:
            tx.execute(items.update().where(items.c.id == key).values(hidden=False))
    _note_change(tx)


def promote(
    tx: Transaction, ids: Collection[str], pinned: bool | None, boost: float | None
) -> None:
    """Set the items' pin, their boost, or both. None leaves one as it is."""
    if boost is not None:
        _check_boost(boost, "boost")
    rows = [
        {
            "id": item.id.encode(),
            "pinned": item.pinned if pinned is None else pinned,
            "boost": item.boost if boost is None else boost,
        }
        for item in _as_shown(tx, _named(tx, ids))
    ]
    put_rows(tx, promoted_items, rows)
    _note_change(tx)


def _note_change(tx: Transaction) -> None:
    facts.put(tx, EDITION, secrets.token_bytes(16))


def _named(tx: Transaction, ids: Collection[str]) -> Catalog:
    catalog = read(tx)
    if unknown := [id_ for id_ in ids if id_ not in catalog]:
        raise NotFoundError(f"the catalog has no item {unknown[0]!r}; check the id")
    return Catalog(catalog[id_] for id_ in set(map(catalog.fold, ids)))


def _unblanked(tx: Transaction, catalog: Catalog) -> Catalog:
    """A model that was masked before has lost the details of the items that were hidden then."""
    rows = rows_by_key(tx, items, [item.id.encode() for item in catalog if item.hidden])
    stored = {row.id.decode(): _decode(row.details) for row in rows}
    return Catalog(
        msgspec.structs.replace(stored[item.id], aliases=item.aliases)
        if item.id in stored
        else item
        for item in catalog
    )


def _as_shown(tx: Transaction, catalog: Catalog) -> Catalog:
    ids, promoted = visible(tx), _promoted(tx)
    return Catalog(
        msgspec.structs.replace(item, hidden=item.id not in ids, **promoted.get(item.id, {}))
        for item in catalog
    )


def _promoted(tx: Transaction) -> dict[str, dict[str, object]]:
    rows = tx.execute(promoted_items.select())
    return {row.id.decode(): {"pinned": row.pinned, "boost": row.boost} for row in rows}


def _put(tx: Transaction, new: Sequence[Item], *, imported: bool) -> None:
    for start in range(0, len(new), _AT_ONCE):
        rows = [
            {"id": item.id.encode(), "details": msgspec.json.encode(item), "hidden": item.hidden}
            | {"imported": imported}
            for item in new[start : start + _AT_ONCE]
        ]
        put_rows(tx, items, rows)


def _check(new: Sequence[Item], old: Iterable[Item]) -> None:
    ids = {item.id for item in new}
    if len(ids) < len(new):
        raise InputError("an item is listed twice; list each once")
    owners: dict[str, str] = {}
    for item in [*(item for item in old if item.id not in ids), *new]:
        if not 0 < len(item.id.encode()) <= LONGEST_ID or not 0 <= (item.popularity or 0) < 1e18:
            raise InputError(
                f"item {item.id[:40]!r}: an id has 1 to {LONGEST_ID} bytes, and popularity is"
                " a count"
            )
        if item.boost != 1:
            _check_boost(item.boost, f"the boost of item {item.id[:40]!r}")
        for name in item.id, *item.aliases:
            if owners.setdefault(name, item.id) != item.id:
                raise InputError(
                    f"{name!r} stands for both {owners[name]!r} and {item.id!r}; keep it in one"
                )


def _check_boost(boost: float, what: str) -> None:
    low, high = BOOSTS
    if not low <= boost <= high:
        raise InputError(f"{what} is {boost:g}: choose from {low:f} to {high:,.0f}; 1 is no boost")
