"""Sorting more lines than memory holds, by keys that are spread evenly, in piles on disk."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]
Lines = tuple[Keys, NDArray[Any]]

PILE_BYTES = 2**23
_BITS = 6


def in_key_order(batches: Iterable[Lines], bits_left: int = 64) -> Iterator[Lines]:
    """Lines with equal keys keep their order. The files have no names, and vanish at the end."""
    bits = min(_BITS, bits_left)
    with ExitStack() as stack:
        piles = [stack.enter_context(TemporaryFile()) for _ in range(2**bits)]
        for batch in _gathered(batches):
            _deal(batch, piles, bits_left - bits)
        for pile in piles:
            if pile.tell() <= PILE_BYTES:
                yield from map(_sorted, _gathered(_read(pile)))
            elif bits_left > bits:
                yield from in_key_order(_read(pile), bits_left - bits)
            else:  # all have one key
                yield from _read(pile)
            pile.close()


def first_of_each(batches: Iterable[Lines], most: int) -> Iterator[Lines]:
    """From lines in key order, the first `most` that have each key."""
    last, seen = None, 0
    for keys, lines in batches:
        rank = np.arange(len(keys)) - np.searchsorted(keys, keys)
        if last is not None:
            rank[keys == last] += seen
        last, seen = keys[-1], rank[-1] + 1
        yield keys[rank < most], lines[rank < most]


def _gathered(batches: Iterable[Lines]) -> Iterator[Lines]:
    """Small batches joined, up to a size that a pile which is sorted in memory never reaches."""
    held: list[Lines] = []
    size = 0
    for keys, lines in batches:
        if len(keys):
            held.append((keys, lines))
            size += len(keys) * 8 + sum(map(len, lines.tolist()))
        if size > PILE_BYTES:
            yield _joined(held)
            held, size = [], 0
    if held:
        yield _joined(held)


def _joined(batches: list[Lines]) -> Lines:
    return np.concatenate([b[0] for b in batches]), np.concatenate([b[1] for b in batches])


def _sorted(batch: Lines) -> Lines:
    order = np.argsort(batch[0], kind="stable")
    return batch[0][order], batch[1][order]


def _deal(batch: Lines, piles: Sequence[IO[bytes]], shift: int) -> None:
    keys, lines = batch
    places = (keys >> np.uint64(shift)) % np.uint64(len(piles))
    for place in np.unique(places).tolist():
        rows = np.flatnonzero(places == place)
        record = msgspec.msgpack.encode((keys[rows].tobytes(), lines[rows].tolist()))
        piles[place].writelines((len(record).to_bytes(8), record))


def _read(pile: IO[bytes]) -> Iterator[Lines]:
    pile.seek(0)
    while size := int.from_bytes(pile.read(8)):
        keys, lines = msgspec.msgpack.decode(pile.read(size))
        yield np.frombuffer(keys, np.uint64), np.array(lines, object)
