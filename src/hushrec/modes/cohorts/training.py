"""Fit the tree, the projection or HyRec's neighbours, as if everyone had consented."""

import numpy as np
from scipy.sparse import csr_array

from hushrec.crypto.streams import digest
from hushrec.data.alignment import over, ratings_over
from hushrec.data.catalog import Catalog
from hushrec.data.histories import Histories
from hushrec.errors import InputError
from hushrec.models import file
from hushrec.models.card import Card, Guarantee
from hushrec.models.floor import common_items
from hushrec.models.model import Model
from hushrec.models.projection import ANCHORS, ProjectionModel, fit_projection
from hushrec.models.sparse import compact
from hushrec.models.voters import VOTERS, beside_votes
from hushrec.modes.cohorts.arrays import as_arrays
from hushrec.modes.cohorts.models import GRAPH, HyrecModel, TreeModel
from hushrec.modes.mode import Settings
from hushrec.progress import track
from hushrec.protocols.cohorts import grouping, hyrec
from hushrec.protocols.cohorts.grouping import FEWEST_MEMBERS, FLOOR, SMALLEST, Cohorts

MODELS: dict[str, type[Model]] = {
    "tree": TreeModel,
    "projection": ProjectionModel,
    "controversial": ProjectionModel,
    "hyrec": HyrecModel,
}
_AVERAGES = Guarantee(
    f"Not differentially private: it holds counts for cohorts of {SMALLEST} or more, and none under"
    f" {FLOOR}. That hides a member in a group, but not from someone with extra accounts."
)
_HISTORIES = Guarantee("Not private: it holds everyone's history, without their names.")


def train(histories: Histories, settings: Settings) -> Model:
    settings.refuse_noise("cohorts")
    name, catalog = _name(settings), settings.catalog_for(histories)
    interest = compact(over(histories, catalog.ids).copy())
    if (people := np.count_nonzero(np.diff(interest.indptr))) < FEWEST_MEMBERS:
        raise InputError(
            f"cohorts need {FEWEST_MEMBERS} people or more, and these events have {people};"
            " give more, or use --mode exact"
        )
    if name == "tree":
        cohorts = grouping.counted(interest, grouping.group(interest, _drawn_from(interest)))
        if settings.catalog is None and not settings.public_items:
            cohorts, catalog = _only_counted(cohorts, catalog)
        return restore(tree_contents(cohorts, catalog))
    if name == "hyrec":
        return _hyrec(interest, catalog)
    return projected(histories, catalog, name, settings.projection or ANCHORS)


def refresh(model: Model, catalog: Catalog) -> Model:
    raise InputError("a cohorts model has no budget to save; train it again with the new catalog")


def restore(contents: file.Contents) -> Model:
    return MODELS[contents.card.model](contents)


def tree_contents(cohorts: Cohorts, catalog: Catalog) -> file.Contents:
    """Popularity is the sum of the cohorts' counts: the true total would betray the rest."""
    weights = beside_votes(cohorts.counts, catalog)
    return file.Contents(Card("cohorts", "tree", _AVERAGES), catalog, weights, as_arrays(cohorts))


def projected(histories: Histories, catalog: Catalog, name: str, anchors: int) -> Model:
    interest = common_items(over(histories, catalog.ids))
    ratings = ratings_over(histories, catalog.ids)
    evidence = fit_projection(interest, ratings, anchors, controversial=name == "controversial")
    return _holding_histories(name, catalog, interest, evidence)


def _only_counted(cohorts: Cohorts, catalog: Catalog) -> tuple[Cohorts, Catalog]:
    """To name an item without a count would say that somebody has it."""
    if not len(counted := np.unique(cohorts.counts.indices)):
        raise InputError(
            f"no item has {FLOOR} people in one cohort; give --catalog FILE or --public-items"
        )
    named = Catalog(catalog.items[column] for column in counted)
    return cohorts._replace(counts=compact(cohorts.counts[:, counted])), named


def _hyrec(interest: csr_array, catalog: Catalog) -> Model:
    circle, random = hyrec.Circle(interest), _drawn_from(interest)
    for _ in track(range(hyrec.ROUNDS), "Finding neighbours"):
        circle.everyones_round(random)
    evidence = file.matrix_arrays(VOTERS, interest) | {GRAPH: circle.graph}
    everyone = hyrec.offer(interest, np.arange(interest.shape[0]))
    return _holding_histories("hyrec", catalog, everyone, evidence)


def _holding_histories(
    name: str, catalog: Catalog, interest: csr_array, evidence: file.Arrays
) -> Model:
    card = Card("cohorts", name, _HISTORIES)
    return restore(file.Contents(card, catalog, beside_votes(interest, catalog), evidence))


def _name(settings: Settings) -> str:
    anchors = settings.projection
    name = settings.model_among("cohorts", list(MODELS))
    if anchors is None:
        return name or "tree"
    if name in ("tree", "hyrec"):
        raise InputError(f"--projection does not apply to {name}; use --model projection")
    if not isinstance(anchors, int | np.integer) or anchors < 1:
        raise InputError(f"--projection is {anchors!r}: give a number of items, 1 or more")
    return name or "projection"


def _drawn_from(interest: csr_array) -> np.random.Generator:
    """The same data gives the same model, and any change to it gives a wholly new draw."""
    seed = digest(b"cohorts", interest.indptr.tobytes(), interest.indices.tobytes())
    return np.random.default_rng(int.from_bytes(seed))
