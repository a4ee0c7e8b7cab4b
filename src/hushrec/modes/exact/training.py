"""Fit a model to the histories as they are."""

from hushrec.data.alignment import over
from hushrec.data.catalog import Catalog
from hushrec.data.histories import Histories
from hushrec.errors import InputError
from hushrec.models import content, ease
from hushrec.models.card import Card, Guarantee
from hushrec.models.choice import choose
from hushrec.models.file import Contents
from hushrec.models.model import Model
from hushrec.models.neighbours import fit_neighbours
from hushrec.models.popular import fit_popular
from hushrec.modes.mode import Settings

GUARANTEE = Guarantee(
    "Not private: whoever holds this model can recover people's histories. Keep it as you would"
    " keep the events file."
)
_FITS = {"ease": ease.fit_ease, "rp3beta": fit_neighbours, "neighbours": fit_neighbours}


def train(histories: Histories, settings: Settings) -> Model:
    settings.refuse_noise("exact")
    name = settings.model_among("exact", [*_FITS, "popular", "content"])
    catalog = settings.catalog_for(histories)
    interest = over(histories, catalog.ids)
    name = choose(name, interest, "rp3beta")
    if name in _FITS:
        weights = content.blend(_FITS[name](interest), catalog)
    else:
        weights = fit_popular(interest)
    if name == "content":
        weights = content.fit_content(catalog, weights.popularity)
    return Model(Contents(Card("exact", name, GUARANTEE), catalog, weights, {}))


def refresh(model: Model, catalog: Catalog) -> Model:
    raise InputError("an exact model has no budget to save; train it again with the new catalog")
