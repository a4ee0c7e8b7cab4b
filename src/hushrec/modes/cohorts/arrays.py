"""The cohorts in a model file. client/web/cohorts/file.js reads the same arrays."""

import numpy as np

from hushrec.models import file
from hushrec.protocols.cohorts.grouping import MOST_COHORTS, Cohorts


def as_arrays(cohorts: Cohorts) -> file.Arrays:
    """Each column is a step from the last, which compresses to half the size."""
    counts = cohorts.counts
    arrays = {
        "sizes": cohorts.sizes,
        "starts": counts.indptr,
        "steps": np.diff(counts.indices, prepend=0),
        "counts": counts.data,
    }
    return {f"cohorts.{name}": array.astype(np.int32) for name, array in arrays.items()}


def from_arrays(arrays: file.Arrays, items: int) -> Cohorts:
    """Damaged arrays raise ValueError or KeyError."""
    sizes = arrays["cohorts.sizes"].astype(np.int32).reshape(-1)
    plain = {
        "cohorts.starts": arrays["cohorts.starts"],
        "cohorts.columns": np.cumsum(arrays["cohorts.steps"], dtype=np.int32),
        "cohorts.values": arrays["cohorts.counts"].astype(np.float32),
    }
    counts = file.matrix_from(plain, "cohorts", items, len(sizes))
    if len(sizes) > MOST_COHORTS or (sizes < 1).any() or (counts.data < 1).any():
        raise ValueError("the cohorts are too many, or a count is not positive")
    return Cohorts(sizes, counts)
