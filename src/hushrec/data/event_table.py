"""What the columns of a table of events mean."""

from collections.abc import Collection, Mapping

import numpy as np

from hushrec.data import kinds
from hushrec.data.cells import read_ids, read_numbers
from hushrec.data.event_rows import EventRows
from hushrec.data.labels import Codes, Floats, Labels, Mask
from hushrec.data.layouts import layout_of, order_sources
from hushrec.data.names import Usual, find_columns, plain
from hushrec.data.packed_items import packed_columns, unpack
from hushrec.data.table import Table
from hushrec.data.times import read_times
from hushrec.errors import InputError


class EventTable:
    """A table, with the column that plays each role."""

    def __init__(
        self,
        table: Table,
        chosen: Mapping[str, str | None],
        required: Collection[str] = ("user", "item"),
        more: Usual | None = None,
    ) -> None:
        self._table = table
        self._layout = layout_of(table.header)
        # A column that the caller chose gets no stand-in.
        chosen = {**chosen, **{f"spare {role}": "" for role, name in chosen.items() if name}}
        usual = {**self._layout.usual, **(more or {})}
        self._columns = find_columns(table.name, table.header, usual, chosen, required)
        if self._columns["user"] == self._columns.get("item"):
            raise InputError(f"{table.name}: give --user-column and --item-column two columns")
        packed = packed_columns(table.header)
        self._packed = packed if self._columns.get("item") in packed else []
        self._data = table.load([*self._columns.values(), *self._packed])
        self._basket = table.groups(self._columns["basket"]) if "basket" in self._columns else None

    def rows(self, dates: str | None, weights: Mapping[str, float]) -> EventRows:
        """Every row, with those that show no interest skipped."""
        table, columns = self._table, self._columns
        item = table.labels(columns["item"]) if self._packed else self._ids("item")
        names = {role: table.header[column] for role, column in columns.items()}
        rows = EventRows(table.name, self._ids("user"), item, self._data.copy(), names)
        rows.basket = self._basket
        self._weigh(rows, weights)
        rows.value = self._numbers("value", rows.counted)
        if "time" in columns:
            # The dates of skipped rows also show whether the day or the month comes first.
            rows.time = self._times(self._data & item.filled(), dates)
        self._count(rows)
        return rows

    def _times(self, rows: Mask, dates: str | None) -> Floats:
        times = read_times(self._table, self._columns["time"], rows, dates)
        return times[self._sources("time", ~np.isnan(times))]

    def _ids(self, role: str) -> Labels:
        ids = self._id_column(role)
        if f"spare {role}" in self._columns:
            ids = ids.otherwise(self._id_column(f"spare {role}"))
        return self._whole_order(role, ids)

    def _id_column(self, role: str) -> Labels:
        column = self._columns[role]
        ids = read_ids(self._table, column, self._data)
        if self._layout.zero_is_none:
            ids = ids.renamed(lambda id_: "" if id_ == "0" else id_)
        return ids.renamed(str.lower) if "email" in plain(self._table.header[column]) else ids

    def _labels(self, role: str) -> Labels:
        return self._whole_order(role, self._table.labels(self._columns[role]))

    def _numbers(self, role: str, rows: Mask) -> Floats | None:
        if role not in self._columns:
            return None
        return read_numbers(self._table, self._columns[role], rows, sign_only=role != "value")

    def _whole_order(self, role: str, cells: Labels) -> Labels:
        return Labels(cells.values, cells.codes[self._sources(role, cells.filled())])

    def _sources(self, role: str, filled: Mask) -> Codes | slice:
        if self._basket is None or role not in self._layout.once_per_order:
            return slice(None)
        return order_sources(self._basket, filled)

    def _weigh(self, rows: EventRows, weights: Mapping[str, float]) -> None:
        if weights and not self._columns.keys() & {"kind", "status"}:
            raise InputError(f"{rows.source}: --weight needs kinds of event; give --kind-column")
        if "status" in self._columns:
            self._weigh_by(rows, "status", {**kinds.STATUSES, **weights})
        if "cancelled" in self._columns:
            rows.skip(self._labels("cancelled").filled(), "status is cancelled")
        if "kind" in self._columns:
            rows.kind = self._weigh_by(rows, "kind", {**kinds.KINDS, **weights})
        rows.weight /= rows.weight.max(where=rows.counted, initial=1)

    def _weigh_by(self, rows: EventRows, role: str, known: Mapping[str, float]) -> Labels:
        column, cells = self._columns[role], self._labels(role)
        names = kinds.known_names(self._table, column, role, cells, rows.counted, known)
        for code, name in enumerate(names.values):
            if (weight := known.get(name, 1)) <= 0:
                reason = kinds.REASONS.get(weight, f"{role} is {name}")
                rows.skip(names.codes == code, reason, declined=weight < 0)
        rows.weight *= names.apply(lambda name: known.get(name, 1), np.float32)
        return names

    def _count(self, rows: EventRows) -> None:
        if self._packed:
            lines = unpack(self._table, self._packed, self._data)
            rows.spread(lines.row, lines.item)
            _skip_quantities(rows, lines.quantity, lines.refunded)
        elif (quantity := self._numbers("quantity", rows.counted)) is not None:
            _skip_quantities(rows, quantity, self._numbers("refunded", rows.counted))


def _skip_quantities(rows: EventRows, quantity: Floats, refunded: Floats | None) -> None:
    rows.skip(quantity == 0, "quantity of 0")
    returned = quantity < 0 if refunded is None else quantity <= np.abs(np.nan_to_num(refunded))
    rows.skip(returned, kinds.REASONS[kinds.RETURNED], declined=True)
