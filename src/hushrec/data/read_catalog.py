"""From a file or a frame to a catalog."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from hushrec.data.catalog import Catalog, Item
from hushrec.data.cells import clean_id, read_flags, read_ids, read_numbers, split_list
from hushrec.data.labels import Floats, Labels, Mask
from hushrec.data.names import expected_names, find_columns, words
from hushrec.data.read_table import Format, read_table
from hushrec.data.table import LIST_MARK, Table
from hushrec.data.times import read_times
from hushrec.errors import InputError

_USUAL = {
    "item": words(
        """item itemid productid movieid bookid biblionumber articleid trackid songid contentid
        sku stockcode productcode itemcode id isbn isbn13 asin ean upc itemnumber barcode product
        book movie"""
    ),
    "title": words("title name productname itemname booktitle producttitle"),
    "text": words("text description summary abstract synopsis overview blurb body"),
    "categories": words("categories category genres genre subjects subject tags producttype"),
    "link": words("link url permalink producturl"),
    "picture": words("picture image imageurl imagesrc thumbnail cover coverurl"),
    "vendor": words("vendor brand seller publisher manufacturer supplier"),
    "added": words("added dateadded addedat createdat datecreated created"),
    "hidden": words("hidden hide suppressed"),
    "related": words("related relateditems relatedproducts"),
    "aliases": words("aliases alias variants copies isbns barcodes"),
    "popularity": words("popularity"),
}
_TOTALS = ("Total", "TOTAL", "Totals", "Grand Total", "Sum")
_NO_GENRE = "(no genres listed)"  # MovieLens' way to leave the cell empty


def read_catalog(
    source: Any,
    *,
    item: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    skip: int | None = None,
    sheet: str | None = None,
    dates: str | None = None,
) -> Catalog:
    """Read a path or a frame with a row for each item. `item` names the column of ids."""
    chosen = {"item": item}
    form = Format(encoding, separator, skip, sheet)
    with read_table(source, form, expected_names(_USUAL, chosen)) as table:
        columns = find_columns(table.name, table.header, _USUAL, chosen, ["item"])
        genres = [at for at, name in enumerate(table.header) if name.startswith("genre:")]
        rows = table.load([*columns.values(), *genres])
        if not rows.any():
            raise InputError(f"{table.name}: no items; it needs a row for each under its header")
        fields = _fields(table, columns, rows, dates)
        if genres and "categories" not in fields:
            fields["categories"] = _ticked(table, genres, rows)
        return Catalog(_distinct(table, _items(fields, rows)))


def _fields(
    table: Table, columns: Mapping[str, int], rows: Mask, dates: str | None
) -> dict[str, Sequence[Any]]:
    """For each field of `Item` that has a column, its value in every row."""

    def each(meaning: Callable[[str], Any]) -> Callable[[int], list[Any]]:
        return lambda column: [meaning(text) for text in table.labels(column).tolist()]

    readers: dict[str, Callable[[int], list[Any]]] = {
        "item": lambda column: _ids(table, column, rows),
        "categories": lambda column: _categories(table.labels(column)),
        "related": each(_id_list),
        "aliases": each(_id_list),
        "added": lambda column: _optional(read_times(table, column, rows, dates), int),
        "hidden": lambda column: read_flags(table, column, rows).tolist(),
        "popularity": lambda column: _popularity(table, column, rows),
    }
    text = each(lambda text: text.replace(LIST_MARK, " ").strip())
    return {role: readers.get(role, text)(column) for role, column in columns.items()}


def _ids(table: Table, column: int, rows: Mask) -> list[str]:
    ids = read_ids(table, column, rows)
    if (missing := rows & ~ids.filled()).any():
        problem = f"{table.header[column]!r} is empty; give the item an id, or remove the row"
        raise table.error(int(missing.argmax()), problem)
    return ids.tolist()


def _categories(cells: Labels) -> list[tuple[str, ...]]:
    """Spellings that differ only in letter case become the commonest of them."""
    lists = [() if text == _NO_GENRE else split_list(text) for text in cells.tolist()]
    counts = Counter(name for names in lists for name in names)
    spelling = {name.casefold(): name for name in sorted(counts, key=lambda n: (counts[n], n))}
    return [tuple(dict.fromkeys(spelling[name.casefold()] for name in names)) for names in lists]


def _id_list(text: str) -> tuple[str, ...]:
    return tuple(map(clean_id, split_list(text)))


def _optional(numbers: Floats, convert: Callable[[float], Any]) -> list[Any]:
    return [None if math.isnan(number) else convert(number) for number in numbers.tolist()]


def _popularity(table: Table, column: int, rows: Mask) -> list[Any]:
    numbers = read_numbers(table, column, rows)
    table.refuse(rows & (numbers < 0), column, "is negative; give a count or leave it empty")
    return _optional(numbers, float)


def _ticked(table: Table, genres: Sequence[int], rows: Mask) -> list[tuple[str, ...]]:
    """Categories from a column of 0 or 1 for each, as in MovieLens' u.item."""
    names = np.array([table.header[column].removeprefix("genre:") for column in genres])
    ticks = np.column_stack([read_flags(table, column, rows) for column in genres])
    return [tuple(names[row].tolist()) for row in ticks]


def _items(fields: dict[str, Sequence[Any]], rows: Mask) -> list[tuple[int, Item]]:
    ids = fields.pop("item")
    items = [
        (row, Item(ids[row], **{name: values[row] for name, values in fields.items()}))
        for row in np.flatnonzero(rows).tolist()
    ]
    _, last = items[-1]
    is_total = len(items) > 1 and last.id in _TOTALS and "title" in fields and not last.title
    return items[:-1] if is_total else items


def _distinct(table: Table, items: Sequence[tuple[int, Item]]) -> list[Item]:
    """Let a row repeat, but let no id or alias mean two things."""
    claims: dict[str, tuple[int, Item]] = {}
    for row, item in items:
        for name in (item.id, *item.aliases):
            first, owner = claims.setdefault(name, (row, item))
            if owner != item:
                clash = "has other details" if owner.id == item.id else f"belongs to {owner.id!r}"
                problem = f"{name!r} {clash} on {table.place(first)}; keep one of the two"
                raise table.error(row, problem)
    return [item for name, (_, item) in claims.items() if name == item.id]
