"""Many rounds as one estimate: each counts by its precision, and old ones fade."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hushrec.data.catalog import Catalog
from hushrec.protocols.shares.counts import likely_counts
from hushrec.protocols.shares.denoise import Pairs
from hushrec.protocols.shares.release import Release

HALF_LIFE = 2 * 365 * 86_400  # seconds after which a round counts half
_LEAST_NOISE = 1e-4  # keeps precisions finite


@dataclass(frozen=True)
class _Reading:
    """Noisy values in proportion to the popularity of the items at `positions`."""

    positions: NDArray[np.intp]
    values: NDArray[np.floating]
    noise: NDArray[np.floating] | float


class _Mean:
    """A running mean, entry by entry, weighted by precision and by age."""

    def __init__(self, *shape: int) -> None:
        self.weight, self._total, self._variance = np.zeros((3, *shape))

    def add(
        self,
        where: NDArray[np.intp] | tuple[NDArray[np.intp], ...],
        values: NDArray[np.floating],
        precision: NDArray[np.floating] | float,
        fade: float,
    ) -> None:
        self.weight[where] += fade * precision
        self._total[where] += fade * precision * values
        self._variance[where] += fade**2 * precision

    def value(self) -> NDArray[np.float64]:
        return _ratio(self._total, self.weight)

    def precision(self) -> NDArray[np.float64]:
        return _ratio(self.weight**2, self._variance)


def popularity(releases: Sequence[Release], catalog: Catalog) -> NDArray[np.float32]:
    """Each item's likely popularity, on an arbitrary scale. Public figures are taken as exact."""
    public = np.maximum(np.array([item.popularity for item in catalog], float), 0)
    known = np.isfinite(public)  # None became NaN
    if known.any() and not any(release.kind == "census" for release in releases):
        return np.where(known, public, 0).astype(np.float32)
    estimate = _released_popularity(releases, catalog)
    if public[known].sum() > 0:
        estimate *= public[known].sum() / estimate[known].sum()
    return np.where(known, public, estimate).astype(np.float32)


def _released_popularity(releases: Sequence[Release], catalog: Catalog) -> NDArray[np.float64]:
    mean = _Mean(len(catalog))
    estimate = np.ones(len(catalog))
    for release, fade in _faded(releases):
        for reading in _readings(release, catalog, estimate):
            scale = _scale(reading, estimate) if mean.weight.any() else 1.0
            if scale > 0:
                precision = (scale / reading.noise) ** 2
                mean.add(reading.positions, reading.values / scale, precision, fade)
        estimate = likely_counts(mean.value(), mean.precision())
    return estimate * max([1, *(sum(release.people) for release in releases)])


def pairs(
    releases: Sequence[Release], catalog: Catalog, popularity: NDArray[np.float32]
) -> tuple[NDArray[np.intp], Pairs] | None:
    """The catalog positions that pairs rounds know best, and their pooled Gram matrix."""
    rounds = [(release, fade) for release, fade in _faded(releases) if release.kind == "pairs"]
    positions = _best_known(rounds, catalog, popularity)
    if len(positions) < 2:
        return None
    mean = _Mean(len(positions), len(positions))
    for release, fade in rounds:
        named, gram = _gram(release, catalog)
        _, ours, theirs = np.intersect1d(positions, named, return_indices=True)
        mean.add(np.ix_(ours, ours), gram[np.ix_(theirs, theirs)], _precision(release), fade)
    precision = mean.precision()
    best = precision.max()
    return positions, Pairs(
        gram=(mean.value() * np.sqrt(best)).astype(np.float32),
        coverage=(precision / best).astype(np.float32),
        person=float(np.sqrt(best)) / max(release.people[0] for release, _ in rounds),
    )


def _best_known(
    rounds: list[tuple[Release, float]], catalog: Catalog, popularity: NDArray[np.float32]
) -> NDArray[np.intp]:
    """Working sets drift, and an item that few rounds covered would bring mostly noise."""
    weight = np.zeros(len(catalog))
    for release, fade in rounds:
        weight[_located(release, catalog)[0]] += fade * _precision(release)
    size = max((len(release.items) for release, _ in rounds), default=0)
    best = np.lexsort((-weight, -weight * popularity))[:size]
    return np.sort(best[weight[best] > 0])


def _faded(releases: Sequence[Release]) -> list[tuple[Release, float]]:
    """The rounds that anyone took part in, oldest and widest first, and how much each counts."""
    held = [release for release in releases if sum(release.people)]
    held.sort(key=lambda release: (release.time, release.kind, -len(release.items)))
    return [(release, 0.5 ** ((held[-1].time - release.time) / HALF_LIFE)) for release in held]


def _located(release: Release, catalog: Catalog) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where the items that both know stand in the catalog, and in the release."""
    where = np.array([catalog.positions.get(id_, -1) for id_ in release.items], np.intp)
    positions, places = np.unique(where, return_index=True)
    return positions[positions >= 0], places[positions >= 0]


def _precision(release: Release) -> float:
    """Of an entry off the diagonal, per person."""
    return 2 * (release.people[0] / max(release.noise, _LEAST_NOISE)) ** 2


def _gram(release: Release, catalog: Catalog) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Catalog positions, and the whole symmetric matrix among them, per person."""
    upper = ~np.tri(len(release.items), k=-1, dtype=bool)
    gram = np.empty(upper.shape, np.float32)
    gram[upper] = gram.T[upper] = release.totals / release.people[0]
    positions, places = _located(release, catalog)
    return positions, gram[np.ix_(places, places)]


def _readings(
    release: Release, catalog: Catalog, estimate: NDArray[np.float64]
) -> Iterator[_Reading]:
    noise = max(release.noise, _LEAST_NOISE)
    if release.kind == "census":
        positions, places = _located(release, catalog)
        people = np.repeat(release.people, release.sizes)[places]
        seen = people > 0
        yield _Reading(
            positions[seen], release.totals[places[seen]] / people[seen], noise / people[seen]
        )
    else:  # popularity shows on the diagonal, and again in how much an item goes with all others
        positions, gram = _gram(release, catalog)
        yield _Reading(positions, gram.diagonal(), noise / release.people[0])
        direction = estimate[positions] / np.linalg.norm(estimate[positions])
        yield _Reading(positions, _along(gram, direction), _precision(release) ** -0.5)


def _along(gram: NDArray[np.float32], direction: NDArray[np.float64]) -> NDArray[np.float64]:
    """G·v, with each item's pairing with itself replaced by what the other pairs imply."""
    others = gram @ direction.astype(np.float32) - gram.diagonal() * direction
    strength = max(float(others @ direction), 0) / max(1 - float((direction**4).sum()), 0.1)
    return np.asarray(others + strength * direction**3)


def _scale(reading: _Reading, estimate: NDArray[np.float64]) -> float:
    """A history cut to fewer items weighs more on each, so every round has a scale of its own."""
    expected = estimate[reading.positions]
    trust = np.broadcast_to(reading.noise, expected.shape) ** -2.0
    return float(trust @ reading.values / (trust @ expected)) if len(expected) else 0.0


def _ratio(top: NDArray[np.float64], bottom: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 0)
