"""Many rounds as one estimate."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hushrec.data.catalog import Catalog
from hushrec.protocols.shares.release import Release


def popularity(releases: Sequence[Release], catalog: Catalog) -> NDArray[np.float32]:
    total = np.array([item.popularity or 0 for item in catalog], np.float32)
    for release in releases:
        if release.kind == "census":
            where = np.array([catalog.positions.get(id_, -1) for id_ in release.items])
            total[where[where >= 0]] += release.totals[where >= 0]
    return np.maximum(total, 0)
