"""From an events file to what customers did. Logins and refunds count here, and items may lack."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from hushrec.data import kinds
from hushrec.data.cells import read_numbers
from hushrec.data.event_table import EventTable
from hushrec.data.labels import Floats, Mask
from hushrec.data.layouts import LAYOUTS
from hushrec.data.names import expected_names, plain, words
from hushrec.data.read_table import Format, read_table
from hushrec.data.table import Table
from hushrec.errors import InputError
from hushrec.tables.activity import Activity, meaning_of

_MONEY = {
    "price": words("unitprice lineitemprice itemprice itemcost price"),
    "amount": words("amount linetotal spend revenue total ordertotal cost"),
}
_ROLES = words("user item kind value time basket quantity status price amount")


def read_activity(
    source: Any,
    *,
    form: Format | None = None,
    dates: str | None = None,
    counted_as: Mapping[str, str] | None = None,
    **columns: str | None,
) -> Activity:
    """Read a path or a frame. `columns` are those of `read_events`, with `price` and `amount`.

    An order's status counts unless `counted_as` makes it "nothing" or "refund".
    """
    if unknown := set(columns) - set(_ROLES):
        raise InputError(f"there is no column role {unknown.pop()!r}; use {', '.join(_ROLES)}")
    if columns.get("amount"):
        columns["price"] = columns.get("price") or ""
    expected = set().union(*(expected_names(layout.usual, columns) for layout in LAYOUTS))
    with read_table(source, form or Format(), expected) as table:
        return _ActivityTable(table, columns).activity(dates, counted_as or {})


class _ActivityTable(EventTable):
    def __init__(self, table: Table, chosen: Mapping[str, str | None]) -> None:
        super().__init__(table, chosen, required=("user", "time"), more=_MONEY)

    def activity(self, dates: str | None, counted_as: Mapping[str, str]) -> Activity:
        user, time = self._ids("user"), self._times(self._data, dates)
        status, rows, skipped = self._statuses(counted_as), self._data.copy(), {}
        reasons = {"no user": ~user.filled(), "no time": np.isnan(time), "cancelled": status == 0}
        for reason, left_out in reasons.items():
            if count := int((rows & left_out).sum()):
                skipped[reason] = count
            rows &= ~left_out
        if not rows.any():
            raise InputError(f"{self._table.name}: no events; each needs a customer and a time")
        quantity = self._amounts("quantity", rows)
        amount = self._spend(rows, quantity)
        kind = self._kinds(is_sale=quantity is not None or amount is not None)
        for sign in quantity, amount:
            if sign is not None:
                kind[sign < 0] = "refund"
        if amount is not None:
            amount[status < 0] = 0  # paid and paid back, in one row
        named = "item" in self._columns and not self._packed
        return Activity(
            user.apply(str, object)[rows],
            time[rows],
            kind[rows],
            None if amount is None else amount[rows],
            None
            if self._basket is None
            else np.where(self._basket < 0, np.nan, self._basket)[rows],
            self._ids("item").apply(str, object)[rows] if named else None,
            skipped,
        )

    def _statuses(self, counted_as: Mapping[str, str]) -> Floats:
        """Each row's weight: 0 if its order never went through, and below 0 if it was refunded."""
        weight = np.ones(len(self._data))
        if "status" in self._columns:
            signs = {"nothing": 0, "refund": kinds.RETURNED}
            known = kinds.STATUSES | {
                kinds.name_of(name): signs.get(meaning_of(name, counted_as), 1)
                for name in counted_as
            }
            names = self._labels("status").renamed(kinds.name_of)
            self._table.refuse(
                self._data & names.apply(lambda name: name not in known),
                self._columns["status"],
                "is not a known status; give --count STATUS=purchase, =refund or =nothing",
            )
            weight = names.apply(lambda name: known.get(name, 1), float)
        if "cancelled" in self._columns:
            weight[self._labels("cancelled").filled()] = 0
        return weight

    def _kinds(self, *, is_sale: bool) -> Any:
        if "kind" in self._columns:
            return self._labels("kind").apply(str, object)
        is_rating = "value" in self._columns and not is_sale
        return np.full(len(self._data), "rating" if is_rating else "purchase", object)

    def _spend(self, rows: Mask, quantity: Floats | None) -> Floats | None:
        """A price is preferred, since an export may repeat an order's total on all its lines."""
        if (price := self._amounts("price", rows)) is not None:
            return price if quantity is None else price * np.nan_to_num(quantity, nan=1)
        amount = self._amounts("amount", rows)
        if amount is None or self._basket is None:
            return amount
        if plain(self._table.header[self._columns["amount"]]) == "ordertotal":
            lines = pd.DataFrame({"order": self._basket, "total": amount, "counts": rows})
            amount[lines.duplicated().to_numpy() & (self._basket >= 0)] = 0
        return amount

    def _amounts(self, role: str, rows: Mask) -> Floats | None:
        column = self._columns.get(role)
        return None if column is None else read_numbers(self._table, column, rows)
