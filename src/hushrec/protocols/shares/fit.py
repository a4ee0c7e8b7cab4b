"""From released totals to a model. All of this is post-processing, and spends no budget."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.data.catalog import Catalog
from hushrec.models import content
from hushrec.models.ease import regress
from hushrec.models.popular import from_popularity
from hushrec.models.sparse import compact, scaled, spread, strongest
from hushrec.models.text import common_terms
from hushrec.models.weights import Weights
from hushrec.protocols.shares import pooling
from hushrec.protocols.shares.denoise import Pairs, Text, denoise
from hushrec.protocols.shares.odds import Matrix
from hushrec.protocols.shares.release import Release

_RECUTS, _MOST_RAISES = 3, 30


def fit_releases(releases: Sequence[Release], catalog: Catalog, *, text: bool = True) -> Weights:
    """One model from any number of rounds, with the catalog's text unless `text` is false."""
    popular = from_popularity(pooling.popularity(releases, catalog))
    pooled = pooling.pairs(releases, catalog, popular.popularity)
    if pooled is None:  # text is then all that makes a list personal
        return content.blend(popular, catalog, untested=0.7) if text else popular
    alike = content.alike(catalog, popular.popularity) if text else compact(popular.text.shape)
    return _fit_pairs(popular, *pooled, catalog, alike)


def _fit_pairs(
    popular: Weights,
    working_set: NDArray[np.intp],
    pairs: Pairs,
    catalog: Catalog,
    alike: csr_array,
) -> Weights:
    among = alike[working_set][:, working_set]
    hint = None
    if among.nnz:
        terms = common_terms(Catalog(catalog.items[position] for position in working_set))
        hint = Text(among.maximum(among.T).toarray(), terms)
    denoised = denoise(pairs, popular.popularity[working_set], hint)
    gram, own = denoised.gram, denoised.gram.diagonal().copy()
    np.fill_diagonal(gram, 1.2 * own + pairs.edge / 5)  # the ridge grows with the noise
    # The ridge shrinks what was learnt from people, and text shrinks with it.
    strength = 0.7 * denoised.text_share * float(own.sum() / gram.trace())
    weights = _with_people(popular, working_set, regress(steadied(gram)))
    return content.add_text(weights, alike, strength, working_set)


def steadied(gram: Matrix) -> Matrix:
    """Raise the ridge until the matrix is well clear of singular, where weights would blow up.

    A true Gram matrix is positive definite, but an estimate that is put together from parts may
    not be.
    """
    from scipy.linalg.lapack import spotrf  # slow to import, and a census alone does not need it

    ridge = gram.diagonal().copy()
    for _ in range(_MOST_RAISES):
        np.fill_diagonal(gram, 0.75 * ridge)
        if not spotrf(gram)[1]:
            break
        ridge *= 1.3
    else:  # a diagonal that outweighs its row always serves
        ridge = 2 * np.abs(gram).sum(axis=1)
    np.fill_diagonal(gram, ridge)
    return gram


def _with_people(popular: Weights, working_set: NDArray[np.intp], dense: Matrix) -> Weights:
    """Cut each row to the weights that matter most, and let popularity stand in for the others.

    An error counts by how popular its item is, since those are the items that compete for a list.
    """
    popularity = popular.popularity[working_set]
    popularity = popularity / (top := max(float(popularity.max()), 1e-30))
    stress, cut = np.sqrt(popularity) + np.float32(1e-6), ~np.eye(len(dense), dtype=bool)
    for _ in range(_RECUTS):
        fitted = cut @ popularity**3
        slope = np.maximum((dense * cut) @ popularity**2 / np.maximum(fitted, 1e-30), 0)
        rest = (dense - np.outer(slope, popularity)) * stress
        np.fill_diagonal(rest, 0)
        kept = strongest(rest)
        if kept.nnz >= len(dense) * (len(dense) - 1):
            break
        cut = ~np.eye(len(dense), dtype=bool)
        cut[kept.nonzero()] = False
    lean = np.zeros_like(popular.lean)
    lean[working_set] = slope / top
    people = spread(scaled(kept, columns=1 / stress), working_set, len(lean))
    return replace(popular, people=people, lean=lean)
