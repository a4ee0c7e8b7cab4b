"""The recipes behind `hushrec.train`, `refresh`, `load` and `evaluate`."""

import os
from dataclasses import replace
from functools import partial
from typing import TypedDict, Unpack

from hushrec.data.alignment import as_histories
from hushrec.data.catalog import Catalog, check_catalog
from hushrec.errors import InputError
from hushrec.evaluation import report
from hushrec.evaluation.splits import sample, split_as
from hushrec.models import file
from hushrec.models.model import Model
from hushrec.models.query import Query
from hushrec.modes.mode import AnsweringMode, Settings
from hushrec.registry import DEFAULT_MODE, mode_named, model_from


class Options(TypedDict, total=False):
    """`Settings`, as keyword arguments."""

    model: str | None
    catalog: Catalog | None
    public_items: bool
    epsilon: float | None
    working_set: int | None
    delta: float | None
    fraction: float | None
    base: Model | None
    scheme: str | None
    neighbours: int | None
    similarity: float | None
    minting: str | None
    projection: int | None


def train(events: object, *, mode: str = DEFAULT_MODE, **options: Unpack[Options]) -> Model:
    """Train on `Events`, or on anything that `read_events` takes.

    Every party runs in this process, which protects the model that comes out but not the events
    that went in. A private model names only the catalog's items, all the events' items under
    `public_items`, or else only those that many people have.
    """
    trainer, settings = mode_named(mode), Settings(**options).for_mode(mode)
    return trainer.train(as_histories(events, settings.catalog), settings)


def refresh(model: Model, catalog: Catalog) -> Model:
    """The same model for a changed catalog. This reads no history, so it costs no budget."""
    check_catalog(catalog)
    return mode_named(model.mode).refresh(model, catalog)


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model. The file holds arrays and JSON only, so opening it runs no code."""
    contents = file.read(path)
    with file.checking(path):
        return model_from(contents)


def evaluate(
    events: object,
    test: object = None,
    *,
    mode: str = DEFAULT_MODE,
    n: int = 20,
    split: str | None = None,
    seed: int = 0,
    askers: int | None = None,
    **options: Unpack[Options],
) -> report.Evaluation:
    """Score popularity, the exact model and `mode` on `test`, or on a fifth of each history.

    That fifth is a random one, or with `split="time"` the latest.
    `askers` scores only a sample of the users, as the encrypted mode always does.
    The figures come from the events as they are, and are not themselves private.
    """
    asked, settings = mode_named(mode), Settings(**options).for_mode(mode)
    if seed < 0:
        raise InputError(f"the seed is {seed}: give a whole number, 0 or more")
    if settings.base is not None:
        raise InputError("a base model has seen the held-out items, so --base does not apply")
    if askers is not None and askers < 1:
        raise InputError(f"askers is {askers}: give a whole number, 1 or more")
    if split is not None and test is not None:
        raise InputError("--test gives the held-out items, so --split does not apply; drop one")
    histories = as_histories(events, settings.catalog)
    known, held = (
        split_as(split or "random", histories, seed)[1:]
        if test is None
        else (histories, as_histories(test, settings.catalog))
    )
    trainer: report.Trainer = partial(asked.train, settings=settings)
    if isinstance(asked, AnsweringMode):
        held = sample(held, askers or asked.usual_askers(known, settings), seed)
        trainer = partial(asked.rehearse, settings=settings, askers=held.users)
    elif askers:
        held = sample(held, askers, seed)
    baseline = Settings(catalog=settings.catalog, public_items=settings.public_items)
    exact = mode_named("exact")
    trainers: dict[str, report.Trainer] = {
        "popular": partial(exact.train, settings=replace(baseline, model="popular")),
        "exact": partial(exact.train, settings=baseline),
        "private" if mode == "shares" else mode: trainer,
    }
    return report.evaluate(trainers, known, held, Query(n).n)
