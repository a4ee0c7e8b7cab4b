"""A model and the releases that it is fitted to, which its file keeps."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from hushrec.blas import threads_for
from hushrec.data.catalog import Catalog
from hushrec.errors import InputError
from hushrec.models.card import Card
from hushrec.models.file import Contents, from_json_array, json_array
from hushrec.models.model import Model
from hushrec.privacy.budget import YEAR
from hushrec.protocols.shares.fit import fit_releases
from hushrec.protocols.shares.release import Release

KEPT_FOR = 3 * YEAR  # before the newest release; older ones have faded
_HUGE = 1e10  # past any real time, count or total, and small enough for the fit's arithmetic


def fitted(card: Card, catalog: Catalog, releases: Sequence[Release]) -> Model:
    newest = max((release.time for release in releases), default=0)
    kept = [release for release in releases if release.time > newest - KEPT_FOR]
    with threads_for(max((len(r.items) for r in kept if r.kind == "pairs"), default=0)):
        weights = fit_releases(kept, catalog, text=card.model != "popular")
    totals = {f"totals.{k}": release.totals for k, release in enumerate(kept)}
    headers = json_array([release.header() for release in kept])
    return Model(Contents(card, catalog, weights, {"releases": headers, **totals}))


def releases_of(model: Model) -> list[Release]:
    arrays = model.contents.evidence
    if model.mode != "shares" or "releases" not in arrays:
        raise InputError(
            "this needs a private model as `hushrec train` wrote it: an exact model gives"
            " histories away, and one downloaded from a site lacks its releases"
        )
    try:
        headers = from_json_array(arrays["releases"], list[dict[str, Any]])
        return [_release(header, arrays[f"totals.{k}"]) for k, header in enumerate(headers)]
    except (LookupError, TypeError, ValueError):
        raise InputError("the model's releases are damaged; copy or train it again") from None


def _release(header: dict[str, Any], totals: Any) -> Release:
    release = msgspec.convert({**header, "totals": totals}, Release, dec_hook=lambda _, a: a)
    size = len(release.items)
    fits = totals.shape == (size * (size + 1) // 2 if release.kind == "pairs" else size,)
    sliced = sum(release.sizes) == size and len(release.sizes) == len(release.people) > 0
    counts = release.time, *release.sizes, *release.people
    possible = 1e-3 <= release.noise < _HUGE and all(0 <= count < _HUGE for count in counts)
    bounded = totals.dtype == np.float32 and (np.abs(totals) < _HUGE).all()
    if not (fits and sliced and possible and bounded):
        raise ValueError("a release does not add up")
    return release
