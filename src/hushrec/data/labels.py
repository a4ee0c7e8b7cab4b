"""A column of text in which each distinct value is held, and so interpreted, once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Codes = NDArray[np.int32]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Labels:
    """Row r holds `values[codes[r]]`. The values are sorted, and an empty cell is ""."""

    values: list[str]
    codes: Codes

    @classmethod
    def of(cls, texts: Sequence[str], codes: NDArray[np.integer[Any]]) -> "Labels":
        """Labels whose row r holds `texts[codes[r]]`, where texts may repeat, in any order."""
        values = sorted(dict.fromkeys(texts))
        position = {value: code for code, value in enumerate(values)}
        return cls(values, np.array([position[text] for text in texts], np.int32)[codes])

    def __getitem__(self, row: int) -> str:
        return self.values[int(self.codes[row])]

    def tolist(self) -> list[str]:
        return [self.values[code] for code in self.codes.tolist()]

    def apply(self, meaning: Callable[[str], Any], dtype: DTypeLike = bool) -> NDArray[Any]:
        """What each row means."""
        return np.array([meaning(value) for value in self.values], dtype)[self.codes]

    def filled(self) -> Mask:
        filled: Mask = self.codes >= int(self.values[:1] == [""])  # "" sorts first
        return filled

    def renamed(self, rename: Callable[[str], str]) -> "Labels":
        """Values that get the same name become one."""
        names = [rename(value) for value in self.values]
        return self if names == self.values else Labels.of(names, self.codes)

    def take(self, rows: NDArray[Any]) -> "Labels":
        """The given rows, and only the values that they hold."""
        codes = self.codes[rows]
        held = np.zeros(len(self.values), bool)
        held[codes] = True
        values = [self.values[code] for code in np.flatnonzero(held).tolist()]
        return Labels(values, (np.cumsum(held, dtype=np.int32) - 1)[codes])

    def otherwise(self, other: "Labels") -> "Labels":
        """These labels, with `other`'s in the empty rows."""
        codes = np.where(self.filled(), self.codes, other.codes + len(self.values))
        return Labels.of(self.values + other.values, codes)
