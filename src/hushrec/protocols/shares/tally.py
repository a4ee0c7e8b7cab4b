"""A node's running share of a round's totals, the noise that it adds, and the opening."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hushrec.crypto.gram import TILED_MODULUS, TiledGram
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
_GRAMS: dict[int, type[Gram | TiledGram]] = {MODULUS: Gram, TILED_MODULUS: TiledGram}


class Tally:
    """A sum of uploads, in one node's shares. It takes no key, so a worker can keep one."""

    def __init__(self, node: int, notice: Notice, modulus: int) -> None:
        self._node, self._notice = node, notice
        self._sums = (
            _GRAMS[modulus](notice.width)
            if notice.kind == "pairs"
            else RowSums(len(notice.sizes), notice.width, modulus)
        )

    def add(self, tickets: list[bytes], shares: NDArray[np.int64], sign: int = 1) -> None:
        if not isinstance(self._sums, RowSums):
            self._sums.add(shares, sign)
        elif self._node != 2:
            self._sums.add(shares, self._notice.slices_of(tickets), sign)

    def total(self) -> NDArray[np.int64]:
        total, notice = self._sums.total(), self._notice
        if isinstance(self._sums, RowSums):
            total = total[np.arange(notice.width) < np.array(notice.sizes)[:, None]]
        return total


class Terms(NamedTuple):
    """What fixes how a round's totals are opened."""

    notice: Notice
    budget: Budget
    modulus: int

    def answer(self, keys: NodeKeys, roster: bytes, total: NDArray[np.int64]) -> bytes:
        """A node's term of the opened totals, from the total of its tally.

        Products recombine with (½, ½, −1). So do plain sums, in which node 2 holds zero.

        Noise and mask derive from the roster's digest. Even a node that forgot its answer repeats
        it exactly for the same roster, and uses an unrelated mask for any other.
        """
        scale = NODE_NOISE * self.budget.sigma(self.notice.fraction) * _unit(self.notice)
        values = self._noise(scale, Stream(derive(keys.own, b"noise", roster)))
        values += -total if keys.node == 2 else halve(total, self.modulus)
        return keys.masked(values, self.modulus, b"totals", roster).tobytes()

    def release(self, tickets: Iterable[list[bytes]], answers: Iterable[bytes]) -> Release:
        notice, opened = self.notice, open_totals(answers, self.modulus)
        totals = uncentred(opened, notice.centre) if notice.centre else opened
        people = np.zeros(len(notice.sizes), np.int64)
        for page in tickets:
            people += np.bincount(notice.slices_of(page), minlength=len(people))
        return Release(
            kind=notice.kind,
            time=notice.time,
            items=notice.items,
            sizes=notice.sizes,
            people=people.tolist(),
            noise=OPENED_NOISE * self.budget.sigma(notice.fraction),
            totals=np.divide(totals, _unit(notice)).astype(np.float32),
        )

    def _noise(self, scale: float, stream: Stream) -> NDArray[np.int64]:
        if self.notice.kind == "census":
            return discrete_gaussian(scale, len(self.notice.items), stream)
        # Each entry above the diagonal stands for two in the matrix, so it needs half the variance.
        width = self.notice.width
        noise = discrete_gaussian(scale / math.sqrt(2), width * (width + 1) // 2, stream)
        rows = np.arange(width)
        noise[rows * width - rows * (rows - 1) // 2] = discrete_gaussian(scale, width, stream)
        return noise


def open_totals(answers: Iterable[bytes], modulus: int = TILED_MODULUS) -> NDArray[np.int64]:
    """The signed integers that the three answers add up to."""
    first, second, third = (np.frombuffer(answer, "<i8") for answer in answers)
    totals: NDArray[np.int64] = first + second
    totals += third
    totals += modulus // 2
    totals %= modulus
    totals -= modulus // 2
    return totals


def _unit(notice: Notice) -> int:
    """How far one person can move the totals."""
    return RADIUS**2 if notice.kind == "pairs" else RADIUS
