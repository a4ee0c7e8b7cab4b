"""A node's running share of a round's totals, the noise that it adds, and the opening."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from hushrec.crypto.streams import Stream, derive
from hushrec.crypto.sums import MODULUS, Gram, RowSums, halve
from hushrec.privacy.budget import Budget
from hushrec.privacy.noise import discrete_gaussian
from hushrec.protocols.shares.keys import NodeKeys
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.release import Release
from hushrec.protocols.shares.weighting import RADIUS, uncentred

# Each node adds half the variance that the budget needs, so that the noise of any two suffices.
NODE_NOISE = math.sqrt(1 / 2)
OPENED_NOISE = math.sqrt(3 / 2)


class Tally:
    """The sum over the tickets in `counted`, in one node's shares."""

    def __init__(self, keys: NodeKeys, notice: Notice) -> None:
        self.notice = notice
        self.counted: set[bytes] = set()
        self._keys = keys
        pairs = notice.kind == "pairs"
        self._sums = Gram(notice.width) if pairs else RowSums(len(notice.sizes), notice.width)

    def add(self, tickets: list[bytes], shares: NDArray[np.int64]) -> None:
        self._apply(tickets, shares, 1)
        self.counted.update(tickets)

    def subtract(self, tickets: list[bytes], shares: NDArray[np.int64]) -> None:
        self._apply(tickets, shares, -1)
        self.counted.difference_update(tickets)

    def answer(self, budget: Budget, roster: bytes) -> bytes:
        """This node's term of the opened totals.

        Noise and mask derive from the roster's digest. Even a node that forgot its answer repeats
        it exactly for the same roster, and uses an unrelated mask for any other.
        """
        scale = NODE_NOISE * budget.sigma(self.notice.fraction) * _unit(self.notice)
        values = self._noise(scale, Stream(derive(self._keys.own, b"noise", roster)))
        values += self._recombining_term()
        return self._keys.masked(values, MODULUS, b"totals", roster).tobytes()

    def _apply(self, tickets: list[bytes], shares: NDArray[np.int64], sign: int) -> None:
        if isinstance(self._sums, Gram):
            self._sums.add(shares, sign)
        elif self._keys.node != 2:
            self._sums.add(shares, self.notice.slices_of(tickets), sign)

    def _recombining_term(self) -> NDArray[np.int64]:
        """Products recombine with (½, ½, −1). So do plain sums, in which node 2 holds zero."""
        total = self._sums.total()
        if isinstance(self._sums, RowSums):
            total = total[np.arange(self.notice.width) < np.array(self.notice.sizes)[:, None]]
        return -total if self._keys.node == 2 else halve(total)

    def _noise(self, scale: float, stream: Stream) -> NDArray[np.int64]:
        if self.notice.kind == "census":
            return discrete_gaussian(scale, len(self.notice.items), stream)
        # Each entry above the diagonal stands for two in the matrix, so it needs half the variance.
        width = self.notice.width
        noise = discrete_gaussian(scale / math.sqrt(2), width * (width + 1) // 2, stream)
        rows = np.arange(width)
        noise[rows * width - rows * (rows - 1) // 2] = discrete_gaussian(scale, width, stream)
        return noise


def open_totals(answers: Iterable[bytes]) -> NDArray[np.int64]:
    """The signed integers that the three answers add up to."""
    first, second, third = (np.frombuffer(answer, "<i8") for answer in answers)
    totals: NDArray[np.int64] = first + second
    totals += third
    totals += MODULUS // 2
    totals %= MODULUS
    totals -= MODULUS // 2
    return totals


def release_of(
    notice: Notice, budget: Budget, tickets: list[bytes], answers: Iterable[bytes]
) -> Release:
    opened = open_totals(answers)
    totals = uncentred(opened, notice.centre) if notice.centre else opened
    return Release(
        kind=notice.kind,
        time=notice.time,
        items=notice.items,
        sizes=notice.sizes,
        people=np.bincount(notice.slices_of(tickets), minlength=len(notice.sizes)).tolist(),
        noise=OPENED_NOISE * budget.sigma(notice.fraction),
        totals=np.divide(totals, _unit(notice)).astype(np.float32),
    )


def _unit(notice: Notice) -> int:
    """How far one person can move the totals."""
    return RADIUS**2 if notice.kind == "pairs" else RADIUS
