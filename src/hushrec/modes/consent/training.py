"""Fit a model to the members' histories, under the five-member floor."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.data.alignment import over, ratings_over
from hushrec.data.catalog import Catalog
from hushrec.data.histories import Histories
from hushrec.errors import InputError
from hushrec.models import content
from hushrec.models.baskets import fit_baskets
from hushrec.models.card import Card, Guarantee
from hushrec.models.choice import choose
from hushrec.models.clusters import ClusterModel, fit_clusters
from hushrec.models.ease import fit_common_ease
from hushrec.models.file import Arrays, Contents
from hushrec.models.floor import FLOOR, common_items, common_product
from hushrec.models.model import Model
from hushrec.models.neighbours import fit_neighbours
from hushrec.models.pearson import PearsonModel, fit_pearson
from hushrec.models.popular import fit_popular
from hushrec.models.voters import beside_votes
from hushrec.models.weights import Weights
from hushrec.modes.mode import Settings

MODELS = ("ease", "pearson", "clusters", "neighbours")
GUARANTEE = Guarantee(
    f"Not private: no item or pair counts unless {FLOOR} members stand behind it, which stops a"
    " guest from singling out a member, but not someone with extra accounts or with this file."
)
_VOTING: dict[str, type[Model]] = {"pearson": PearsonModel, "clusters": ClusterModel}


def train(histories: Histories, settings: Settings) -> Model:
    settings.refuse_noise("consent")
    public = settings.catalog is not None or settings.public_items
    catalog = settings.catalog_for(histories) if public else _common_ids(histories)
    return fit(settings.model, histories, catalog)


def refresh(model: Model, catalog: Catalog) -> Model:
    raise InputError("a consent model has no budget to save; train it again with the new catalog")


def fit(name: str | None, histories: Histories, catalog: Catalog) -> Model:
    """One of `MODELS`, or "popular". None chooses by the number of items."""
    Settings(model=name).model_among("consent", [*MODELS, "popular"])
    interest = common_items(over(histories, catalog.ids))
    name = choose(name, interest, "neighbours")
    evidence: Arrays = {}
    if name == "pearson":
        evidence = fit_pearson(interest, ratings_over(histories, catalog.ids))
    elif name == "clusters":
        evidence = fit_clusters(interest)
    return _model(name, catalog, _weights(name, interest, catalog), evidence)


def fit_together(baskets: csr_array, owners: NDArray[np.integer[Any]], catalog: Catalog) -> Model:
    """Bought together, from a 0/1 row over `catalog` for each basket, and each one's member."""
    if baskets.shape != (len(owners), len(catalog)):
        raise InputError("give the baskets a row for each owner and a column for each item")
    return _model("together", catalog, fit_baskets(baskets, np.asarray(owners)), {})


def restore(contents: Contents) -> Model:
    return _VOTING.get(contents.card.model, Model)(contents)


def _common_ids(histories: Histories) -> Catalog:
    """To name an item that is under the floor would say that somebody has it."""
    met = (
        histories.interest if histories.ratings is None else histories.interest + histories.ratings
    )
    if not len(common := np.unique(common_items(met).indices)):
        raise InputError(f"no item has {FLOOR} people; give --catalog FILE or --public-items")
    return Catalog.of_ids(histories.items[column] for column in common)


def _weights(name: str, interest: csr_array, catalog: Catalog) -> Weights:
    if name == "popular":
        return fit_popular(interest)
    if name in _VOTING:
        return beside_votes(interest, catalog)
    if name == "ease":
        return content.blend(fit_common_ease(interest), catalog)
    return content.blend(fit_neighbours(interest, common_product), catalog)


def _model(name: str, catalog: Catalog, weights: Weights, evidence: Arrays) -> Model:
    return restore(Contents(Card("consent", name, GUARANTEE), catalog, weights, evidence))
