"""The whole protocol in one process: every device, the site and three nodes."""

import time

from hushrec.data.catalog import Catalog
from hushrec.data.histories import Histories
from hushrec.errors import InputError
from hushrec.models.card import Card, Guarantee
from hushrec.models.file import Contents
from hushrec.models.model import Model
from hushrec.modes.mode import Settings
from hushrec.modes.shares import evidence, naming
from hushrec.modes.shares.devices import run_round
from hushrec.privacy.budget import DEFAULT_EPSILON, Budget
from hushrec.protocols.shares import cycle
from hushrec.protocols.shares.driver import Driver
from hushrec.protocols.shares.fit import fit_releases
from hushrec.protocols.shares.notice import LARGEST_WORKING_SET
from hushrec.protocols.shares.plan import LARGEST_WORKING_SET as DEFAULT_CAP
from hushrec.protocols.shares.release import Release


def train(histories: Histories, settings: Settings) -> Model:
    name = settings.model_among("shares", ["ease", "popular", "content"]) or "ease"
    cap = DEFAULT_CAP if settings.working_set is None else settings.working_set
    if not 1 <= cap <= LARGEST_WORKING_SET:
        raise InputError(f"--working-set is {cap}: choose from 1 to {LARGEST_WORKING_SET}")
    people, now, pairs = len(histories.users), int(time.time()), name == "ease"
    epsilon = DEFAULT_EPSILON if settings.epsilon is None else settings.epsilon
    budget = Budget.for_people(epsilon, people)
    releases: list[Release] = []
    if settings.catalog is not None or settings.public_items:
        driver, catalog = Driver.in_memory(budget), settings.catalog_for(histories)
        stages = cycle.stages(catalog, people, budget, pairs=pairs, cap=cap)
    else:
        half = Budget(budget.epsilon, budget.delta / 2)  # the other half of δ pays for the names
        driver, fraction = Driver.in_memory(half), naming.FRACTION if pairs else 1
        releases.append(naming.naming_census(driver, histories, now, fraction, half.delta))
        catalog = _named(releases[0], people, budget)
        stages = [cycle.pairs_stage(1 - fraction, people, half, cap)] if pairs else []
    for stage in stages:
        notice = stage.notice(len(releases) + 1, now, 1, catalog, releases)
        releases.append(run_round(driver, notice, histories))
    weights = fit_releases(releases, catalog, text=name != "popular")
    card = Card("shares", name, guarantee(budget))
    return Model(Contents(card, catalog, weights, evidence.pack(releases)))


def guarantee(budget: Budget) -> Guarantee:
    return Guarantee(
        f"Differentially private at ε={budget.epsilon:g}, δ={budget.delta:.2g}: this model would"
        " be nearly as likely had any one person's history been empty.",
        budget.epsilon,
        budget.delta,
    )


def _named(census: Release, people: int, budget: Budget) -> Catalog:
    if not census.items:
        raise InputError(
            f"among {people:,} people, no item is common enough to be named privately at"
            f" ε={budget.epsilon:g}; give --catalog FILE, or --public-items if the ids are public"
        )
    return Catalog.of_ids(census.items)
