"""From a file, a frame or a sparse matrix to events."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from hushrec.data.catalog import Catalog
from hushrec.data.cells import clean_id
from hushrec.data.event_rows import EventRows
from hushrec.data.event_table import EventTable
from hushrec.data.events import Events
from hushrec.data.kinds import checked_weights
from hushrec.data.labels import Codes, Labels
from hushrec.data.layouts import LAYOUTS
from hushrec.data.names import expected_names
from hushrec.data.read_table import Format, read_table
from hushrec.data.table import tidy
from hushrec.errors import InputError


def read_events(
    source: Any,
    *,
    user: str | None = None,
    item: str | None = None,
    kind: str | None = None,
    value: str | None = None,
    time: str | None = None,
    basket: str | None = None,
    quantity: str | None = None,
    status: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    skip: int | None = None,
    sheet: str | None = None,
    dates: str | None = None,
    weights: Mapping[str, float] | None = None,
    min_rating: float | None = None,
    drop_users: Iterable[str] = (),
    drop_outsized: bool = False,
    catalog: Catalog | None = None,
) -> Events:
    """Read a path, a pandas or polars frame, or a sparse matrix with a row for each user.

    `user` to `status` name columns: None finds one by its usual names, and "" means none.
    `dates` is "dmy", "mdy", "ymd" or a strptime format. `weights` gives a kind of event, or a
    status, its weight; 0 skips it. `catalog` folds aliases into their items.
    """
    if sparse.issparse(source):
        rows = _matrix_rows(source)
    else:
        chosen = {"user": user, "item": item, "kind": kind, "value": value, "time": time}
        chosen |= {"basket": basket, "quantity": quantity, "status": status}
        expected = set().union(*(expected_names(layout.usual, chosen) for layout in LAYOUTS))
        with read_table(source, Format(encoding, separator, skip, sheet), expected) as table:
            rows = EventTable(table, chosen).rows(dates, checked_weights(weights or {}))
    if catalog is not None:
        rows.item = rows.item.renamed(catalog.fold)
    _skip_ratings(rows, min_rating)
    _skip_users(rows, [drop_users] if isinstance(drop_users, str) else drop_users)
    if drop_outsized:
        rows.skip_users(rows.events().outsized(), "outsized user")
    return rows.events()


def _matrix_rows(matrix: Any) -> EventRows:
    if matrix.ndim != 2:
        raise InputError("the matrix: give it a row for each user and a column for each item")
    entries = sparse.coo_array(matrix)
    values = entries.data.astype(np.float64)
    if not np.isfinite(values).all():
        raise InputError("the matrix: an entry is NaN or infinite; correct or remove it")
    user, item = _numbered(entries.row), _numbered(entries.col)
    return EventRows("the matrix", user, item, values != 0, value=values)


def _numbered(indices: Codes) -> Labels:
    numbers, codes = np.unique(indices, return_inverse=True)
    return Labels.of([str(number) for number in numbers.tolist()], codes)


def _skip_ratings(rows: EventRows, minimum: float | None) -> None:
    if rows.value is not None:
        rows.skip(rows.value <= 0, "rating of 0 or less", declined=True)
    if minimum is None:
        return
    if rows.value is None or not math.isfinite(minimum):
        raise InputError(f"{rows.source}: --min-rating needs a number, and a --value-column")
    rows.skip(rows.value < minimum, f"rating below {minimum:g}", declined=True)


def _skip_users(rows: EventRows, ids: Iterable[str]) -> None:
    if not (wanted := [clean_id(tidy(str(id_))) for id_ in ids]):
        return
    present = set(rows.user.values)
    users = {id_ if id_ in present or "@" not in id_ else id_.lower() for id_ in wanted}
    rows.skip_users(users, "dropped user")
