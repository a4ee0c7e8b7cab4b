"""The Gram matrix under the noise, as the sum of four parts.

1. Popularity: how often two items would meet by chance.
2. Text: items that read alike go together, as far as the release bears that out.
3. Tastes: the eigenvectors that stand out from the noise, and how they compound. The clear ones
   are fitted once more, as odds. The catalog's genres and common words point to some that are too
   faint to stand out.
4. Single pairs that stand out from all of the above.

Each part after the first shrinks to nothing where the release shows no sign of it. Noise here
is both what the nodes added and the luck of who took part.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hushrec.protocols.shares.odds import Matrix, multiplied
from hushrec.protocols.shares.residual import faint_residual, trusted_residual

_LOWEST_TASTE = 0.78  # of the noise's edge: below this an eigenvector is all noise
_GENRES = 16


@dataclass(frozen=True)
class Pairs:
    """Pooled pairs rounds, in units where the best known entries have noise of SD 1."""

    gram: Matrix  # G
    coverage: Matrix  # each entry's precision, from 0 (never released) to 1
    person: float  # what one person adds to the trace

    @property
    def edge(self) -> float:
        """e: the largest eigenvalue that noise alone would have."""
        return 2 * float(np.sqrt(len(self.gram)))


@dataclass(frozen=True)
class Text:
    """What the catalog says of the same items."""

    alike: Matrix  # from 0 to 1, how alike each two read
    terms: Matrix  # a column for each common word or category


@dataclass(frozen=True)
class Denoised:
    gram: Matrix
    text_share: float  # β: how much two items with the same text go together, as a cosine


@dataclass(frozen=True)
class _Chance:
    """What the release would be if nobody had any taste."""

    pairs: Pairs
    gram: Matrix
    own: Matrix  # the diagonal, smoothed
    history: float  # how many of these items a person has

    def faith(self, clear: int) -> np.float32:
        """From 0 to 1: how far to trust tastes and pairs, given how many tastes are `clear`.

        Where the noise hides even popularity, it hides them too. Where popularity towers over
        the noise and still no taste is clear, there is hardly any.
        """
        height = float(self.gram.trace()) / self.pairs.edge
        visible = height**2 / (height**2 + 0.25)
        return np.float32(visible if clear else visible / (1 + (height / 4) ** 4))

    def spread(self, expected: Matrix) -> Matrix:
        """The SD of a fully covered entry: the nodes' noise, and Poisson's on the people."""
        return np.sqrt(1 + self._luck(expected))

    def surprise(self, expected: Matrix) -> Matrix:
        """How many SDs each pair lies above what is expected."""
        return self.whiten(self.pairs.gram - expected, expected)

    def whiten(self, values: Matrix, expected: Matrix) -> Matrix:
        return values * np.sqrt(self.precision(expected))

    def precision(self, expected: Matrix) -> Matrix:
        """Of each pair. The diagonal is no pair, and gets 0."""
        coverage = self.pairs.coverage
        precision = np.asarray(coverage / (1 + coverage * self._luck(expected)), np.float32)
        np.fill_diagonal(precision, 0)
        return precision

    def _luck(self, expected: Matrix) -> Matrix:
        return np.maximum(expected, 0) * np.float32(0.8 * self.pairs.person / self.history)


@dataclass(frozen=True)
class _Tastes:
    gram: Matrix
    faint: Matrix  # the part of `gram` from tastes that could be noise
    absorbed: Matrix  # the share of each item's noise that went into `gram`
    loadings: Matrix  # a column for each clear taste: one that is too strong to be noise

    @property
    def clear(self) -> int:
        return int(self.loadings.shape[1])


def denoise(pairs: Pairs, popularity: Matrix, text: Text | None) -> Denoised:
    """Estimate the true matrix."""
    chance = _chance(pairs, popularity)
    expected, share = chance.gram, 0.0
    if text:
        predicted = text.alike * np.sqrt(np.outer(chance.own, chance.own))
        share = _least_slope(chance.whiten(predicted, expected), chance.surprise(expected))
        expected = expected + np.float32(share) * predicted
    gram = expected + _beyond(chance, expected, text)
    np.fill_diagonal(gram, np.maximum(chance.own, gram.diagonal()))
    return Denoised(gram, share)


def _beyond(chance: _Chance, expected: Matrix, text: Text | None) -> Matrix:
    """What tastes and single pairs add to the `expected` matrix."""
    tastes = _tastes(chance, expected)
    genres = _genres(chance, expected + tastes.gram, text.terms) if text else np.float32(0)
    linear = tastes.gram + genres
    lift = linear / (expected + np.abs(linear) + np.float32(0.5))  # from -1 to 1
    # Tastes multiply the odds of a pair, and eigenvectors catch only the first-order term of that.
    shared = linear + _apart_from(linear * lift, _unit(chance.own))
    if tastes.clear:
        other = _multiplied(chance, expected, tastes.loadings) + tastes.faint + genres
        shared += _towards(chance, expected + shared, other - shared)
    expected = expected + shared
    surprise = chance.surprise(expected)
    free = (1 - tastes.absorbed[:, None] - tastes.absorbed) * (chance.pairs.coverage > 0)
    residual = trusted_residual(surprise, free, expected, text.alike if text else None)
    residual += faint_residual(surprise, expected, shared, lift, chance.own, tastes.clear)
    np.fill_diagonal(residual, 0)
    return np.asarray(chance.faith(tastes.clear) * (shared + residual * chance.spread(expected)))


def _multiplied(chance: _Chance, expected: Matrix, loadings: Matrix) -> Matrix:
    """What the clear tastes add, if they multiply the odds of meeting by chance."""
    without_text = chance.pairs.gram - (expected - chance.gram)
    ridge = chance.pairs.edge / 4
    fitted = multiplied(without_text, chance.gram, chance.precision(expected), loadings, ridge)
    return np.asarray(fitted - chance.gram)


def _towards(chance: _Chance, estimate: Matrix, gap: Matrix) -> Matrix:
    """The step to a second estimate: up to half the `gap`, as far as the release bears it out."""
    np.fill_diagonal(gap, 0)
    share = _least_slope(chance.whiten(gap, estimate), chance.surprise(estimate))
    return np.asarray(np.float32(min(share, 0.5)) * gap)


def _chance(pairs: Pairs, popularity: Matrix) -> _Chance:
    direction, strength = _leading(pairs, popularity)
    gram = np.float32(strength) * np.outer(direction, direction)
    trace = max(float(pairs.gram.trace()), 1.0)
    own = direction * np.float32(trace / direction.sum())
    return _Chance(pairs, gram, own, min(1 + float(gram.sum()) / trace, len(gram)))


def _leading(pairs: Pairs, popularity: Matrix) -> tuple[Matrix, float]:
    """The best rank one: it starts at `popularity`, and moves as far as the pairs disagree."""
    coverage = pairs.coverage.copy()
    np.fill_diagonal(coverage, 0)
    gram, direction = coverage * pairs.gram, _unit(popularity)
    for _ in range(3):
        pull, reach = gram @ direction, coverage @ direction**2
        strength = max(float(pull @ direction), 0) / max(float(reach @ direction**2), 1e-3)
        miss = pull - strength * reach * direction
        if strength > pairs.edge / 2:
            trust = max(0, 1 - reach.sum() / max(miss @ miss, 1e-9))  # James and Stein
            direction = _unit(direction + trust * miss / strength)
    return direction, strength


def _unit(vector: NDArray[np.floating]) -> Matrix:
    positive = np.maximum(vector / max(vector.max(), 1e-30), 1e-6)
    return np.asarray(positive / np.linalg.norm(positive), np.float32)


def _apart_from(matrix: Matrix, direction: Matrix) -> Matrix:
    """The symmetric matrix with a unit vector projected out of its rows and its columns."""
    pull = matrix @ direction
    along = np.outer(pull - pull @ direction / 2 * direction, direction)
    return matrix - along - along.T


def _least_slope(feature: Matrix, surprise: Matrix) -> float:
    """The regression slope less one standard error. Every pair is in the matrices twice."""
    information = float(np.vdot(feature, feature)) / 2 + 1e-9
    slope = float(np.vdot(feature, surprise)) / 2 / information
    return float(np.clip(slope - information**-0.5, 0, 1))


def _tastes(chance: _Chance, expected: Matrix) -> _Tastes:
    edge = chance.pairs.edge
    surprise = chance.surprise(expected)
    # Tastes show most in popular items, and this diagonal tilts the eigenvectors towards them.
    np.fill_diagonal(surprise, 0.2 * edge * (1 - 1 / (chance.own / chance.own.mean() + 0.1)))
    values, vectors, floor, clear = _strong_eigenpairs(surprise, edge, chance.history)
    shrunk = (values**2 - floor**2) / values
    shrunk *= 0.9
    spikes = np.maximum(values + np.sqrt(np.maximum(values**2 - edge**2, 0)), edge) / 2
    spread = chance.spread(expected)
    return _Tastes(
        gram=(vectors * shrunk) @ vectors.T * spread,
        faint=(vectors * shrunk)[:, clear:] @ vectors[:, clear:].T * spread,
        absorbed=vectors**2 @ (shrunk / spikes),
        loadings=(vectors * np.sqrt(values))[:, :clear],
    )


def _genres(chance: _Chance, expected: Matrix, terms: Matrix) -> Matrix:
    """A taste whose direction is known beforehand needs only its strength measured."""
    popular, weighted = _unit(chance.own), terms * np.sqrt(chance.own)[:, None]
    apart = weighted - np.outer(popular, popular @ weighted)
    directions, sizes, _ = np.linalg.svd(apart, full_matrices=False)
    directions = directions[:, sizes > 1e-3 * sizes.max(initial=0)][:, :_GENRES]
    strengths = ((chance.surprise(expected) @ directions) * directions).sum(axis=0)
    kept = np.maximum(strengths - np.float32(0.7), 0)  # less half a standard error
    return np.asarray((directions * kept) @ directions.T * chance.spread(expected))


def _strong_eigenpairs(
    surprise: Matrix, edge: float, history: float
) -> tuple[Matrix, Matrix, float, int]:
    """The eigenpairs worth keeping, the largest value that is not, and how many are clear.

    Clear tastes suggest fainter ones just under the edge, and long histories average out the
    error of a false one. Both let more in.
    """
    from scipy.linalg import eigh  # slow to import, and a census alone does not need it

    lowest = _LOWEST_TASTE * edge
    values, vectors = eigh(surprise, subset_by_value=(lowest, np.inf), check_finite=False)
    values, vectors = values[::-1], vectors[:, ::-1]
    clear = int(np.sum(values > edge * (1 + len(surprise) ** (-2 / 3))))  # Tracy and Widom
    rank = int(2 * clear + history / 3)
    floor = float(values[rank]) if rank < len(values) else lowest
    return values[:rank], vectors[:, :rank], floor, clear
