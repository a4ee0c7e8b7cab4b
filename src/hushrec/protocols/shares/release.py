"""What a round makes public."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Kind = Literal["census", "pairs"]


@dataclass(frozen=True)
class Release:
    """A round's noisy totals, in units where one person's vector has length at most 1.

    A census holds one total for each item. Its items are cut, in order, into slices of
    `sizes[k]` items, on which `people[k]` people reported. A pairs round has one slice, and holds
    the upper triangle of the Gram matrix row by row, diagonal included. Where devices centred
    their vectors, that has been undone, which leaves more noise along popularity than `noise`.
    """

    kind: Kind
    time: int  # when the round opened, in seconds since 1970
    items: list[str]
    sizes: list[int]
    people: list[int]
    noise: float  # the SD in a census total or a diagonal entry; off the diagonal, this over √2
    totals: NDArray[np.float32]

    def header(self) -> dict[str, Any]:
        """Everything but the totals."""
        return {name: value for name, value in vars(self).items() if name != "totals"}
