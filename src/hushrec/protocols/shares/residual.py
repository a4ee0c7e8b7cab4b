"""How far to believe what a pair shows beyond popularity, text and tastes.

A pair that stands out gets a mix of a few simple rules. The mix is chosen from the release itself,
by Stein's unbiased estimate of the squared error (Stein 1981), so on pure noise it believes next
to nothing. Every pair also keeps a small fixed share, for signal too faint for that test.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from hushrec.protocols.shares.odds import Matrix


def trusted_residual(
    surprise: Matrix, free: Matrix, expected: Matrix, alike: Matrix | None
) -> Matrix:
    """The part of `surprise` (in SDs) that is signal. `free` is its share of each pair's noise."""
    rules, noise = [], []
    for rule, slope in _rules(surprise, expected, alike):
        rules.append(rule.ravel())
        noise.append(np.vdot(slope, free))
    stack = np.array(rules)
    overlap = (stack @ stack.T).astype(float) / 2  # every pair is in the matrices twice
    gain = (stack @ surprise.ravel() - noise) / 2
    cautious = gain - 0.5 * np.sqrt(overlap.diagonal())  # less half a standard error
    mix = _non_negative_solution(overlap + 10 * np.eye(len(gain)), cautious)
    signal = (mix.astype(np.float32) @ stack).reshape(surprise.shape)
    return np.asarray(np.minimum(signal, np.maximum(surprise, 0)))


def faint_residual(
    surprise: Matrix, expected: Matrix, tastes: Matrix, lift: Matrix, own: Matrix, clear: int
) -> Matrix:
    """Weak tastes stay under the noise's edge, yet add up over a history while the noise cancels.

    They lie mostly among common pairs and within the known `tastes`, and are likelier the more
    of those are `clear`. `lift` is the tastes' part in each pair, from -1 to 1,
    and `own` each item's popularity.
    """
    common = np.float32(0.08 + 0.1 * clear / (clear + 1)) * _level(expected)
    peers = np.maximum(tastes, 0) ** 2
    np.fill_diagonal(peers, 0)
    peers /= peers.sum(axis=1, keepdims=True) + 20  # peers that noise could give count for little
    # Among very many people a popular peer deviates by far more than a rare item can.
    peers *= np.sqrt(np.minimum(own[:, None] / own, 1))
    borrowed = peers @ surprise  # an item is taken to deviate as its peers do
    return np.asarray(surprise * (common + np.maximum(lift, 0) / 5) + (borrowed + borrowed.T) / 2)


def _level(expected: Matrix) -> Matrix:
    """From 0 to 1: how common a pair is, beside the others."""
    level = np.maximum(expected, 0)
    return np.asarray(level / (level + 4 * level.mean() + 1e-6))


def _rules(
    surprise: Matrix, expected: Matrix, alike: Matrix | None
) -> Iterator[tuple[Matrix, Matrix]]:
    """Each rule's estimate, and its derivative in the pair's own surprise."""
    level = _level(expected)
    yield surprise * level, level
    excess, above = _hinge(surprise, 2)
    yield excess, above
    yield _hinge(surprise, 3.5)
    for support in [_shared_neighbours(surprise), *([] if alike is None else [np.cbrt(alike)])]:
        yield surprise * support, support
        yield excess * support, above * support


def _hinge(surprise: Matrix, threshold: float) -> tuple[Matrix, Matrix]:
    return np.maximum(surprise - np.float32(threshold), 0), (surprise > threshold).astype("f4")


def _shared_neighbours(surprise: Matrix) -> Matrix:
    """From 0 to 1: how far two items stand out with the same others. Their own pair has no say."""
    links = _hinge(surprise, 1.5)[0]
    links -= links.mean()
    np.fill_diagonal(links, 0)
    shared = links @ links.T
    np.fill_diagonal(shared, 0)
    support = np.maximum(shared / (shared.std() + 1e-9), 0)
    return np.asarray(support / (support + 3))


def _non_negative_solution(
    matrix: NDArray[np.float64], target: NDArray[np.float64]
) -> NDArray[np.float64]:
    """By coordinate descent: importing scipy.optimize would take longer than the whole fit."""
    mix = np.zeros(len(target))
    for k in list(range(len(mix))) * 100:
        mix[k] = max(0, mix[k] + (target[k] - matrix[k] @ mix) / matrix[k, k])
    return mix
