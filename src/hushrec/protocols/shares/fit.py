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
from hushrec.models.sparse import compact, spread, strongest
from hushrec.models.text import common_terms
from hushrec.models.weights import Weights
from hushrec.protocols.shares import pooling
from hushrec.protocols.shares.denoise import Matrix, Pairs, Text, denoise
from hushrec.protocols.shares.release import Release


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
    weights = _with_people(popular, working_set, regress(gram))
    return content.add_text(weights, alike, strength, working_set)


def _with_people(popular: Weights, working_set: NDArray[np.intp], dense: Matrix) -> Weights:
    """Take popularity out of each row before cutting it, so that the cut loses none of that."""
    popularity = popular.popularity[working_set].astype(float)
    others = np.maximum(popularity @ popularity - popularity**2, 1e-30)
    slope = np.maximum(dense @ popularity / others, 0)
    dense -= np.outer(slope, popularity)
    np.fill_diagonal(dense, 0)
    lean = np.zeros_like(popular.lean)
    lean[working_set] = slope
    return replace(popular, people=spread(strongest(dense), working_set, len(lean)), lean=lean)
