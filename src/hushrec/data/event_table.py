"""What the columns of a table of events mean."""

from collections.abc import Mapping

import numpy as np

from hushrec.data import kinds
from hushrec.data.cells import read_ids, read_numbers
from hushrec.data.event_rows import EventRows
from hushrec.data.labels import Codes, Labels, Mask
from hushrec.data.layouts import filled_from, layout_of
from hushrec.data.names import find_columns, plain
from hushrec.data.table import Table
from hushrec.data.times import read_times
from hushrec.errors import InputError


class EventTable:
    """A table, with the column that plays each role."""

    def __init__(self, table: Table, chosen: Mapping[str, str | None]) -> None:
        self._table = table
        self._layout = layout_of(table.header)
        usual = self._layout.usual
        self._columns = find_columns(table.name, table.header, usual, chosen, ("user", "item"))
        if self._columns["user"] == self._columns["item"]:
            raise InputError(f"{table.name}: give --user-column and --item-column two columns")
        self._data = table.load(self._columns.values())
        self._order = None
        if self._layout.once_per_order and "basket" in self._columns:
            self._order = table.labels(self._columns["basket"])

    def rows(self, dates: str | None, weights: Mapping[str, float]) -> EventRows:
        """Every row, with those that show no interest skipped."""
        table, columns = self._table, self._columns
        if weights and not columns.keys() & {"kind", "status"}:
            raise InputError(f"{table.name}: --weight needs kinds of event; give --kind-column")
        names = {role: table.header[column] for role, column in columns.items()}
        rows = EventRows(table.name, self._ids("user"), self._ids("item"), self._data.copy(), names)
        self._weigh(rows, weights)
        self._count(rows)
        if "value" in columns:
            rows.value = read_numbers(table, columns["value"], rows.counted)
        if "time" in columns:
            times = read_times(table, columns["time"], self._timed(rows), dates)
            rows.time = times[self._sources("time", ~np.isnan(times))]
        if "basket" in columns:
            rows.basket = table.groups(columns["basket"])
        return rows

    def _timed(self, rows: EventRows) -> Mask:
        """Skipped rows' dates also show which of day and month comes first."""
        return self._data & rows.item.filled()

    def _ids(self, role: str) -> Labels:
        ids = self._id_column(role)
        if role == "user" and (guest := self._layout.guest):
            ids = ids.renamed(lambda id_: "" if id_ == guest else id_)
        if f"spare {role}" in self._columns:
            ids = ids.otherwise(self._id_column(f"spare {role}"))
        return self._whole_order(role, ids)

    def _id_column(self, role: str) -> Labels:
        column = self._columns[role]
        ids = read_ids(self._table, column, self._data)
        return ids.renamed(str.lower) if "email" in plain(self._table.header[column]) else ids

    def _labels(self, role: str) -> Labels:
        return self._whole_order(role, self._table.labels(self._columns[role]))

    def _whole_order(self, role: str, cells: Labels) -> Labels:
        return Labels(cells.values, cells.codes[self._sources(role, cells.filled())])

    def _sources(self, role: str, filled: Mask) -> Codes | slice:
        if self._order is None or role not in self._layout.once_per_order:
            return slice(None)
        return filled_from(self._order, filled)

    def _weigh(self, rows: EventRows, weights: Mapping[str, float]) -> None:
        if "status" in self._columns:
            self._apply(rows, "status", {**kinds.STATUSES, **weights})
        if "cancelled" in self._columns:
            rows.skip(self._labels("cancelled").filled(), "status is cancelled")
        if "kind" in self._columns:
            rows.kind = self._apply(rows, "kind", {**kinds.KINDS, **weights})
        if rows.counted.any():
            rows.weight /= max(1, rows.weight.max(where=rows.counted, initial=0))

    def _apply(self, rows: EventRows, role: str, known: Mapping[str, float]) -> Labels:
        column, cells = self._columns[role], self._labels(role)
        names = kinds.known_names(self._table, column, role, cells, rows.counted, known)
        for code, name in enumerate(names.values):
            if (weight := known.get(name, 1)) <= 0:
                reason = kinds.REASONS.get(weight, f"{role} is {name}")
                rows.skip(names.codes == code, reason, declined=weight < 0)
        rows.weight *= names.apply(lambda name: known.get(name, 1), np.float32)
        return names

    def _count(self, rows: EventRows) -> None:
        table, columns = self._table, self._columns
        if "quantity" not in columns:
            return
        quantity = read_numbers(table, columns["quantity"], rows.counted, sign_only=True)
        rows.skip(quantity < 0, kinds.REASONS[kinds.RETURNED], declined=True)
        rows.skip(quantity == 0, "quantity of 0")
        if "refunded" in columns:
            refunded = np.abs(read_numbers(table, columns["refunded"], rows.counted))
            rows.skip(refunded >= quantity, kinds.REASONS[kinds.RETURNED], declined=True)
