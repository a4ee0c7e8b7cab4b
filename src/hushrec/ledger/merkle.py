"""Merkle trees and their proofs, as in RFC 9162 section 2.1.

A proof is the list of hashes of certain runs of leaves. Prover and verifier work out the same
runs, the one to look their hashes up and the other to fold them into a root.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import reduce

from hushrec.errors import VerificationError

Run = tuple[int, int]  # the leaves from start up to, but not including, end
EMPTY_ROOT = hashlib.sha256().digest()


def leaf_hash(entry: bytes) -> bytes:
    return hashlib.sha256(b"\0" + entry).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\1" + left + right).digest()


def complete_runs(start: int, end: int) -> Iterator[Run]:
    """The complete subtrees that make up a run, largest first."""
    while start < end:
        size = 1 << (end - start).bit_length() - 1
        yield start, start + size
        start += size


def run_hash(run: Run, stored: Callable[[Run], bytes]) -> bytes:
    """The hash of any subtree, from those of complete ones."""
    return _joined([stored(part) for part in complete_runs(*run)])


class Frontier:
    """The right edge of a tree: enough to add leaves to it and to know its root."""

    def __init__(self, size: int = 0, edge: Sequence[bytes] = ()) -> None:
        self.size, self._edge = size, list(edge)

    def add(self, entry: bytes) -> dict[Run, bytes]:
        """Add a leaf, and return the subtrees that it completes."""
        self.size += 1
        width, hash_ = 1, leaf_hash(entry)
        completed = {(self.size - 1, self.size): hash_}
        while self.size % (2 * width) == 0:
            width, hash_ = 2 * width, node_hash(self._edge.pop(), hash_)
            completed[self.size - width, self.size] = hash_
        self._edge.append(hash_)
        return completed

    def root(self) -> bytes:
        return _joined(self._edge)


def inclusion_runs(index: int, size: int) -> list[Run]:
    return _siblings(index, size, lambda start, end: end - start == 1)[1]


def consistency_runs(old: int, new: int) -> list[Run]:
    """The subtree where the old tree ends, unless that is the old tree itself, and its siblings."""
    last, siblings = _siblings(old - 1, new, lambda _, end: end == old)
    return [last, *siblings] if last[0] else siblings


def verify_inclusion(
    leaf: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes
) -> bytes:
    """Return the leaf's hash, once the proof shows it at `index` under `root`."""
    runs = inclusion_runs(index, size) if 0 <= index < size else None
    if runs is None or not _fits([leaf, *proof], len(runs) + 1):
        raise VerificationError("the inclusion proof does not fit the log's size")
    hash_ = leaf
    for (start, _), sibling in zip(runs, proof, strict=True):
        hash_ = node_hash(sibling, hash_) if start < index else node_hash(hash_, sibling)
    if hash_ != root:
        raise VerificationError("the entry is not in the log under this checkpoint")
    return leaf


def verify_consistency(
    old: int, new: int, proof: Sequence[bytes], old_root: bytes, new_root: bytes
) -> bytes:
    """Return the new root, once the proof shows that its tree begins with the old one."""
    runs = consistency_runs(old, new) if 0 < old <= new else None
    if runs is None or not _fits(proof, len(runs)):
        raise VerificationError("the consistency proof does not fit the log's sizes")
    path = list(zip(runs, proof, strict=True))
    before = after = path.pop(0)[1] if runs and runs[0][1] == old else old_root
    for (start, _), sibling in path:
        if start < old:
            before, after = node_hash(sibling, before), node_hash(sibling, after)
        else:
            after = node_hash(after, sibling)
    if (before, after) != (old_root, new_root):
        raise VerificationError(
            "the log does not continue the earlier checkpoint: it was rewritten"
        )
    return new_root


def _siblings(leaf: int, size: int, done: Callable[[int, int], bool]) -> tuple[Run, list[Run]]:
    """Descend towards a leaf. Return where that stopped, and the runs passed, lowest first."""
    start, end, passed = 0, size, []
    while not done(start, end):
        middle = start + (1 << (end - start - 1).bit_length() - 1)
        passed.append((middle, end) if leaf < middle else (start, middle))
        start, end = (start, middle) if leaf < middle else (middle, end)
    return (start, end), passed[::-1]


def _joined(hashes: Sequence[bytes]) -> bytes:
    if not hashes:
        return EMPTY_ROOT
    return reduce(lambda right, left: node_hash(left, right), reversed(hashes))


def _fits(hashes: Sequence[bytes], count: int) -> bool:
    return len(hashes) == count and all(len(hash_) == len(EMPTY_ROOT) for hash_ in hashes)
