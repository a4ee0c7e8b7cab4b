"""The compiled loops that count tokens in items' collections. They check no bounds.

A collection is 16 buckets of 16 slots, and a token's last four bits choose its bucket. So counting
reads 64 bytes, and a slot has room for the other 20 bits and a count of 12.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hushrec.compiled import compiled
from hushrec.protocols.tokens.tokens import FLOOR, SHOWN, Rows, Tokens

_WAYS, _COUNT_BITS = 16, 12
_FULL = (1 << _COUNT_BITS) - 1
# Counts are exact up to 2,048. From there they rise in growing steps, each taken by chance.
_STEPS = np.concatenate([np.ones(2048), np.repeat(4.0 ** np.arange(1, 5), 512)])
_COUNTS = (np.cumsum(_STEPS) - _STEPS).astype(np.uint32)


class Counts(NamedTuple):
    """A row for each item."""

    own: Tokens
    slots: NDArray[np.uint32]
    totals: NDArray[np.uint32]  # n, its number of exchanges
    changed: NDArray[np.bool_]  # since the last snapshot
    dice: NDArray[np.uint64]  # the first of two settles who gets a slot, which is no secret


@compiled
def exchange(counts: Counts, row: int, shown: Tokens, origins: Rows) -> None:
    """`origins` has the row that each shown token stands for, or −1: those count both ways."""
    own, slots, totals, changed, dice = counts
    totals[row] += 1
    changed[row] = True
    ahead, bucket = np.uint32(0), own[row] % _WAYS * _WAYS
    for k in range(len(shown)):  # asks for all the memory at once, not for one piece after another
        other = max(origins[k], 0)
        ahead ^= slots[other, bucket] ^ slots[other, bucket + _WAYS - 1]
        ahead ^= slots[row, shown[k] % _WAYS * _WAYS]
    dice[1] = ahead  # or the compiler would leave that loop out
    for k in range(len(shown)):
        if shown[k] != own[row]:
            _count(slots, row, shown[k], _roll(dice))
            if origins[k] >= 0:
                _count(slots, origins[k], own[row], _roll(dice))
                changed[origins[k]] = True


@compiled
def replay(counts: Counts, lengths: Rows, items: Rows, rows: Rows, keyed: bool) -> int:
    """Play one person's device after another, and return the number of exchanges.

    Each meets its next `lengths[person]` of `items`, and shows its newest tokens. `rows` has each
    item's row, or −1 for one to pass over.
    """
    newest, origins = np.zeros(SHOWN, np.uint32), np.zeros(SHOWN, np.int32)
    met_by = np.zeros(len(counts.own), np.int32)
    start = exchanges = 0
    for person in range(len(lengths)):
        held = 0
        for event in range(start, start + lengths[person]):
            row, size = rows[items[event]], min(held, SHOWN)
            if row < 0 or met_by[row] == person + 1:
                continue
            met_by[row] = person + 1
            token = counts.own[row] if keyed else _drawn(counts, row)
            exchange(counts, row, newest[:size], origins[:size])
            exchanges += 1
            known = False
            for k in range(size):
                known |= newest[k] == token
            if not known:
                newest[held % SHOWN], origins[held % SHOWN] = token, row if keyed else -1
                held += 1
        start += lengths[person]
    return exchanges


@compiled
def above_floor(slots: NDArray[np.uint32]) -> tuple[Tokens, Tokens, NDArray[np.uint32]]:
    """How many tokens of each row have reached the floor, then those tokens and their counts."""
    sizes, size = np.zeros(len(slots), np.uint32), 0
    for row in range(len(slots)):
        found = 0
        for place in range(slots.shape[1]):
            found += slots[row, place] & _FULL >= FLOOR
        sizes[row] = found
        size += found
    tokens, counts = np.empty(size, np.uint32), np.empty(size, np.uint32)
    entry = 0
    for row in range(len(slots)):
        for place in range(slots.shape[1] if sizes[row] else 0):
            slot = slots[row, place]
            if slot & _FULL >= FLOOR:
                tokens[entry], counts[entry] = _token(slot, place), _COUNTS[slot & _FULL]
                entry += 1
    return sizes, tokens, counts


@compiled
def _count(slots: NDArray[np.uint32], row: int, token: int, luck: float) -> None:
    first, tag = token % _WAYS * _WAYS, token // _WAYS
    found, lowest = -1, (_FULL + 1) * _WAYS
    for way in range(_WAYS):  # without a branch, so that it compiles to vector instructions
        slot: Any = np.int64(slots[row, np.uint64(first + way)])
        found = max(found, way if slot >> _COUNT_BITS == tag else -1)
        lowest = min(lowest, (slot & _FULL) * _WAYS + way)
    if found >= 0:
        count = slots[row, first + found] & _FULL
        slots[row, first + found] += (count < _FULL) & (luck * _STEPS[count] < 1)
    elif luck * (_COUNTS[lowest // _WAYS] + 1) < 1:
        # The newcomer starts at 1. Inheriting the old count would lift one person over the floor.
        slots[row, first + lowest % _WAYS] = tag << _COUNT_BITS | 1


@compiled
def _drawn(counts: Counts, row: int) -> int:
    """The token in a slot picked by chance, if it has reached the floor, or else the item's own."""
    place = int(_roll(counts.dice) * counts.slots.shape[1])
    slot = counts.slots[row, place]
    return _token(slot, place) if slot & _FULL >= FLOOR else int(counts.own[row])


@compiled
def _token(slot: int, place: int) -> int:
    return (slot >> _COUNT_BITS) * _WAYS + place // _WAYS


@compiled
def _roll(dice: NDArray[np.uint64]) -> float:
    """In [0, 1), from Knuth's linear congruential generator."""
    dice[0] = dice[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return float(dice[0] >> np.uint64(11)) / 2.0**53
