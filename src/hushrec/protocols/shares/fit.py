"""From released totals to a model. All of this is post-processing, and spends no budget."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hushrec.data.catalog import Catalog
from hushrec.models.content import blend
from hushrec.models.ease import regress
from hushrec.models.popular import from_popularity
from hushrec.models.sparse import spread, strongest
from hushrec.models.weights import Weights
from hushrec.protocols.shares.pooling import popularity
from hushrec.protocols.shares.release import Release


def fit_releases(releases: Sequence[Release], catalog: Catalog, *, text: bool = True) -> Weights:
    weights = from_popularity(popularity(releases, catalog))
    for release in [release for release in releases if release.kind == "pairs"][-1:]:
        m = len(release.items)
        gram = np.zeros((m, m), np.float32)
        gram[np.triu_indices(m)] = release.totals * 2**0.5 / release.noise
        gram += np.triu(gram, 1).T
        edge, own = 2 * m**0.5, np.maximum(gram.diagonal(), 0)
        np.fill_diagonal(gram, own / 4)
        values, vectors = np.linalg.eigh(gram)
        low = (vectors * np.sqrt(np.maximum(values, edge) ** 2 - edge**2 + 1e-2)) @ vectors.T
        gram = low + (gram - low) * np.where(gram - low > 4, 0.75, 0.1).astype(np.float32)
        np.fill_diagonal(gram, 1.25 * np.maximum(own, low.diagonal()) + 0.5 * edge)
        where = np.array([catalog.positions.get(id_, -1) for id_ in release.items])
        people = strongest(regress(gram[np.ix_(where >= 0, where >= 0)]))
        weights = replace(weights, people=spread(people, where[where >= 0], len(catalog)))
    return blend(weights, catalog) if text else weights
