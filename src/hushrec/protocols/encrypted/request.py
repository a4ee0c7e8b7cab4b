"""One server's side of answering some members: similarity, selection and the sum.

1. Similarity: each asker's taste times every member's.
2. Search: a threshold moves up or down by halves, according to a noised count of the members who
   reach it. The counts and the threshold stay shared, so neither server learns them.
3. Select: one shared bit for each member, which says whether they reach the threshold.
4. Sum: those bits times the members' rows, and their count.

Given the threshold, a member's bit depends on no other member. So one member moves each count by
at most 1 and each block of the sum by at most SCALE. Each server adds all the noise that this
needs, since it knows its own.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hushrec.crypto.homomorphic.scheme import Message, Residues
from hushrec.crypto.streams import Stream
from hushrec.privacy.noise import discrete_gaussian
from hushrec.protocols.encrypted.joint import NARROW, Side, Steps
from hushrec.protocols.encrypted.profile import SCALE, Integers
from hushrec.protocols.pair import Terms

FEWEST_MEMBERS, MOST_MEMBERS = 20, 20_000
MOST_LANES = 32  # batches of askers that one job answers side by side
WIDE = 8_273_921  # the modulus of the sum: over twice MOST_MEMBERS × SCALE and any noise
MOVES = tuple(126 << power for power in reversed(range(6)))
START = sum(MOVES) + MOVES[-1]  # so the threshold ends at a cosine from .008 to .992
PANELS = 3  # each step of the search counts one third of the members, in turn
_ON_SEARCH, _ON_COUNT, _ON_RATINGS = 0.04, 0.01, 0.3  # parts of the budget; taste has the rest
_ENTRIES_A_BATCH = 2 * 10**8  # askers × members × items, which bounds memory
_AS_WIDE_AS = 2000  # comparing a member takes as much memory as a row of so many items


class Noise(NamedTuple):
    """The scale of what each server adds."""

    search: float
    neighbours: float  # on their count
    blocks: list[float]

    @classmethod
    def under(cls, terms: Terms) -> "Noise":
        sigma = terms.budget.sigma
        rest = 1 - _ON_COUNT - (0 if terms.similarity else _ON_SEARCH)
        parts = [rest - _ON_RATINGS, _ON_RATINGS] if terms.ratings else [rest]
        search = sigma(_ON_SEARCH * PANELS / len(MOVES))
        return cls(search, sigma(_ON_COUNT), [SCALE * sigma(part) for part in parts])

    @property
    def in_answer(self) -> list[float]:
        """The SD in each block, once both servers have added theirs."""
        return [math.sqrt(2) * scale for scale in self.blocks]


class Rows(NamedTuple):
    """One server's shares of every profile, reduced for the two products."""

    tastes: Residues
    whole: Residues

    @classmethod
    def of(cls, shares: Iterable[Integers], members: int, blocks: int, width: int) -> "Rows":
        """A share from before a change of the catalog or the terms may have another shape."""
        tastes = np.zeros((members, width), np.int32)
        whole = np.zeros((members, blocks, width), np.int32)
        for place, share in zip(range(members), shares, strict=True):
            tastes[place, : share.shape[1]] = share[0] % NARROW
            whole[place, : len(share), : share.shape[1]] = share[:blocks] % WIDE
        return cls(tastes, whole.reshape(members, -1))


def batch_size(side: Side, members: int, width: int) -> int:
    return min(
        max(_ENTRIES_A_BATCH // (members * max(width, _AS_WIDE_AS)), 1), side.scheme.most_askers
    )


def batches_of(askers: list[int], size: int) -> list[list[int]]:
    """Both servers cut a job into the same lanes."""
    return [askers[start : start + size] for start in range(0, len(askers), size)]


def lane_name(job: bytes, lane: int) -> bytes:
    return job + lane.to_bytes(2)


def respond(side: Side, terms: Terms, rows: Rows, askers: Sequence[int]) -> Steps[Residues]:
    """For each asker, this server's share of the neighbours' sum, and then of their count."""
    noise, count = Noise.under(terms), len(askers)
    similarities = yield from side.times(rows.tastes[askers], rows.tastes.T, NARROW)
    similarities[range(count), askers] = 0  # nobody is their own neighbour
    if terms.similarity:
        thresholds = np.full((count, 1), side.public(math.ceil(terms.similarity * SCALE**2)))
    else:
        thresholds = yield from _search(side, similarities, terms.neighbours, noise.search)
    chosen = yield from side.not_negative(similarities - thresholds, WIDE)
    sums = yield from side.times(chosen, rows.whole, WIDE)
    width = rows.tastes.shape[1]
    added = [
        *(noised(scale, count, width) for scale in noise.blocks),
        noised(noise.neighbours, count, 1),
    ]
    return np.asarray((np.column_stack([sums, chosen.sum(axis=1)]) + np.hstack(added)) % WIDE)


def _search(side: Side, similarities: Residues, neighbours: int, scale: float) -> Steps[Residues]:
    count = len(similarities)
    thresholds = np.full((count, 1), side.public(START))
    for step, move in enumerate(MOVES):
        panel = similarities[:, step % PANELS :: PANELS]
        near = yield from side.not_negative(panel - thresholds, NARROW)
        found = near.sum(axis=1, keepdims=True) + noised(scale, count, 1)
        wanted = side.public(math.ceil(neighbours / PANELS))
        enough = yield from side.not_negative(found - wanted, NARROW)
        thresholds = (thresholds + move * (2 * enough - side.public(1))) % NARROW
    return thresholds


def noised(scale: float, rows: int, columns: int) -> Integers:
    return discrete_gaussian(scale, rows * columns, Stream()).reshape(rows, columns)


def added_up(first: Residues, second: Residues) -> Integers:
    """What only the asker can do: the two shares, as signed integers."""
    return np.asarray((first.astype(np.int64) + second + WIDE // 2) % WIDE - WIDE // 2)


def advance(steps: Steps[Residues], received: Message | None) -> Message | Residues:
    """The next message, or at the end the result. The first step receives nothing."""
    try:
        return next(steps) if received is None else steps.send(received)
    except StopIteration as end:
        return np.asarray(end.value)


def run_together(first: Steps[Residues], second: Steps[Residues]) -> tuple[Residues, Residues]:
    """Both servers, in this process."""
    one, other = advance(first, None), advance(second, None)
    while isinstance(one, list) and isinstance(other, list):
        for_first, for_second = other, one
        one, other = advance(first, for_first), advance(second, for_second)
    return np.asarray(one), np.asarray(other)
