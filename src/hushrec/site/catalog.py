"""The site's catalog. A published model brings its own, and imported items take precedence."""

from collections.abc import Collection, Iterable, Sequence

import msgspec
import sqlalchemy as sql

from hushrec.data.catalog import Catalog, Item
from hushrec.errors import InputError, NotFoundError
from hushrec.models.model import Model
from hushrec.store.database import Transaction, delete_rows, put_rows, table_of

LONGEST_ID = 1000  # bytes

items = table_of(
    "items",
    id=sql.LargeBinary,  # UTF-8: PostgreSQL text cannot hold NUL
    details=sql.LargeBinary,
    hidden=sql.Boolean,
    imported=sql.Boolean,
)
# Kept apart, so that no import or model can bring back an item that someone took down.
hidden_items = table_of("hidden_items", id=sql.LargeBinary)

_decode = msgspec.json.Decoder(Item).decode


def read(tx: Transaction) -> Catalog:
    return Catalog(map(_decode, tx.scalars(sql.select(items.c.details))))


def visible(tx: Transaction) -> set[str]:
    shown = ~items.c.hidden & items.c.id.not_in(sql.select(hidden_items.c.id))
    return {id_.decode() for id_ in tx.scalars(sql.select(items.c.id).where(shown))}


def masked(tx: Transaction, model: Model) -> Model:
    """The same model, less what the catalog now hides or lacks."""
    shown = visible(tx)
    now = Catalog(msgspec.structs.replace(i, hidden=i.id not in shown) for i in model.catalog)
    model = type(model)(model.contents._replace(catalog=now))
    model.recommend()  # builds its indexes here, not in a caller's request
    return model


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
    return len(new) if replace else len(old.keys() | {item.id for item in new})


def take_from_model(tx: Transaction, catalog: Catalog) -> None:
    tx.execute(items.delete().where(~items.c.imported))
    imported = read(tx)
    brought = [item for item in catalog if item.id not in imported]
    _check(brought, imported)
    _put(tx, brought, imported=False)


def set_hidden(tx: Transaction, ids: Collection[str], hidden: bool) -> None:
    catalog = read(tx)
    if unknown := [id_ for id_ in ids if id_ not in catalog]:
        raise NotFoundError(f"the catalog has no item {unknown[0]!r}; check the id")
    keys = {catalog.fold(id_).encode() for id_ in ids}
    if hidden:
        put_rows(tx, hidden_items, [{"id": key} for key in keys])
    else:
        delete_rows(tx, hidden_items, keys)
        for key in keys:
            tx.execute(items.update().where(items.c.id == key).values(hidden=False))


def _put(tx: Transaction, new: Sequence[Item], *, imported: bool) -> None:
    rows = [
        {"id": item.id.encode(), "details": msgspec.json.encode(item), "hidden": item.hidden}
        | {"imported": imported}
        for item in new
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
        for name in item.id, *item.aliases:
            if owners.setdefault(name, item.id) != item.id:
                raise InputError(
                    f"{name!r} stands for both {owners[name]!r} and {item.id!r}; keep it in one"
                )
