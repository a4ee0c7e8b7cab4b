"""Play every person's exchanges with one vendor, and keep what that vendor would publish."""

from dataclasses import replace

import numpy as np

from hushrec.data.catalog import Catalog
from hushrec.data.histories import Histories
from hushrec.errors import InputError
from hushrec.models import content
from hushrec.models.file import Contents
from hushrec.models.model import Model
from hushrec.models.popular import from_popularity
from hushrec.modes.mode import Settings
from hushrec.modes.tokens.model import CARD
from hushrec.protocols.tokens.collections import Collections, Visits
from hushrec.protocols.tokens.edition import Edition
from hushrec.protocols.tokens.tokens import FLOOR
from hushrec.protocols.tokens.weighing import weigh

_KEY = b"training"  # the model holds no token, so this hides nothing, and keeps the fit repeatable


def train(histories: Histories, settings: Settings) -> Model:
    settings.refuse_noise("tokens")
    settings.model_among("tokens", ["tokens"])
    if settings.minting not in (None, "keyed", "random"):
        raise InputError(f"there is no minting {settings.minting!r}; choose keyed or random")
    catalog = settings.catalog_for(histories)
    edition = edition_of(histories, catalog, _KEY, keyed=settings.minting != "random")
    if settings.catalog is None and not settings.public_items:
        # To name a rare item would say that somebody has it.
        catalog = Catalog.of_ids(edition.ids[row] for row in np.flatnonzero(edition.totals))
        if not len(catalog):
            raise InputError(f"no item has {FLOOR} people; give --catalog FILE or --public-items")
    return model_of([edition], catalog)


def edition_of(histories: Histories, catalog: Catalog, key: bytes, *, keyed: bool) -> Edition:
    collections, pairs = Collections(key, keyed=keyed), histories.interest.tocoo()
    collections.add(catalog.ids)
    times = None if histories.times is None else histories.times[pairs.row, pairs.col]
    collections.replay(histories.items, Visits.of(pairs.row, pairs.col, times))
    edition = collections.edition()
    assert edition is not None  # a replay has enough people, or fails
    return edition


def model_of(editions: list[Edition], catalog: Catalog) -> Model:
    weights, _, popularity = weigh(editions, catalog)
    learnt = replace(from_popularity(popularity), people=weights[: len(catalog)])
    return Model(Contents(CARD, catalog, content.blend(learnt, catalog), {}))


def refresh(model: Model, catalog: Catalog) -> Model:
    raise InputError("a tokens model has no budget to save; train it again with the new catalog")
