"""WooCommerce exports that have a row for each order, with its items packed into cells.

An item is written `name:Mug|sku:M1|quantity:2`, with `;` before the next; or the cell is JSON.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from hushrec.data.cells import clean_id
from hushrec.data.labels import Codes, Floats, Labels, Mask
from hushrec.data.names import plain
from hushrec.data.table import Table

_BETWEEN_ITEMS = re.compile(r"(?<!\\);(?=(?:id|name|product_id|sku):)")
_BETWEEN_FIELDS = re.compile(r"(?<!\\)\|")


@dataclass(frozen=True)
class Lines:
    """One entry for each item of each order."""

    row: Codes
    item: Labels
    quantity: Floats
    refunded: Floats


def packed_columns(header: Sequence[str]) -> list[int]:
    """`line_items`, or `line_item_1`, `line_item_2` and so on."""
    return [at for at, name in enumerate(header) if re.fullmatch(r"lineitem(s|\d+)", plain(name))]


def unpack(table: Table, columns: Sequence[int], rows: Mask) -> Lines:
    """An order without items gets one line that has no item."""
    cells = [table.labels(column) for column in columns]
    lines: list[tuple[int, str, float, float]] = []
    for row in np.flatnonzero(rows).tolist():
        try:
            items = [_line(fields) for cell in cells for fields in _items(cell[row])]
        except (ValueError, TypeError, OverflowError, RecursionError):
            problem = "cannot unpack the order's items; export with one row for each item"
            raise table.error(row, problem) from None
        lines += [(row, *item) for item in items or [("", 1, 0)]]
    return Lines(
        np.array([line[0] for line in lines], np.int32),
        Labels.of([line[1] for line in lines], np.arange(len(lines))),
        np.array([line[2] for line in lines]),
        np.array([line[3] for line in lines]),
    )


def _items(cell: str) -> list[dict[str, Any]]:
    if cell.startswith("["):
        return msgspec.json.decode(cell, type=list[dict[str, Any]])
    items = filter(None, _BETWEEN_ITEMS.split(cell))
    return [dict(map(_field, _BETWEEN_FIELDS.split(item))) for item in items]


def _field(text: str) -> tuple[str, str]:
    name, _, value = text.partition(":")
    return name, re.sub(r"\\([|;:])", r"\1", value)


def _line(fields: dict[str, Any]) -> tuple[str, float, float]:
    names = [str(fields.get(key) or "").strip() for key in ("sku", "product_id", "name")]
    if not (usable := [name for name in names if name not in ("", "0")]):
        raise ValueError("an item without a name")
    quantity, refunded = fields.get("quantity", 1), fields.get("refunded_qty") or 0
    return clean_id(usable[0]), float(quantity), float(refunded)
