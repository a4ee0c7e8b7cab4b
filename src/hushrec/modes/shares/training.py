"""The whole protocol in one process: every device, the site and three nodes."""

import secrets
import time

from hushrec.data.catalog import Catalog
from hushrec.data.histories import Histories
from hushrec.errors import InputError
from hushrec.models.card import Card, Guarantee
from hushrec.models.model import Model
from hushrec.modes.mode import Settings
from hushrec.modes.shares import naming
from hushrec.modes.shares.devices import run_round
from hushrec.modes.shares.evidence import fitted, releases_of
from hushrec.privacy.budget import DEFAULT_EPSILON, Budget, Spend
from hushrec.protocols.shares import cycle
from hushrec.protocols.shares.driver import Driver
from hushrec.protocols.shares.notice import Cycle, Stage
from hushrec.protocols.shares.release import Release


def train(histories: Histories, settings: Settings) -> Model:
    name = settings.model_among("shares", ["ease", "popular", "content"]) or "ease"
    people, now, base = len(histories.users), int(time.time()), settings.base
    releases, spent = (releases_of(base), base.guarantee.spends) if base else ([], ())
    budget = _budget(settings, people)
    fraction = 1 if settings.fraction is None else settings.fraction
    public = settings.catalog is not None or settings.public_items
    # Where even the ids are private, half of δ pays for the names.
    gaussian = budget if public else Budget(budget.epsilon, budget.delta / 2)
    if public:
        catalog = settings.catalog_for(histories)
        stages = cycle.Planner(catalog, people, budget).stages(pairs=name == "ease")
    else:
        stages = [Stage("pairs", 1 - naming.FRACTION)] if name == "ease" else []
    todo: Cycle | None = cycle.start(stages, fraction, now, settings.working_set)
    names = fraction * (budget.delta - gaussian.delta)
    spend = Spend(secrets.token_hex(16), now, gaussian.sigma(fraction), names)
    budget.check([spend], spent, now)
    driver = Driver.in_memory(gaussian)
    if not public:
        share = fraction * (naming.FRACTION if stages else 1)
        releases.append(naming.naming_census(driver, histories, now, share, names))
        catalog = _named(releases, people, budget)
    planner = cycle.Planner(catalog, people, gaussian)
    while todo and todo.stages:
        notice = planner.notice(todo, len(releases) + 1, now, releases)
        releases.append(run_round(driver, notice, histories))
        todo = notice.then
    return fitted(Card("shares", name, Guarantee.of(budget, [*spent, spend])), catalog, releases)


def refresh(model: Model, catalog: Catalog) -> Model:
    return fitted(model.card, catalog, releases_of(model))


def _budget(settings: Settings, people: int) -> Budget:
    usual = settings.base and settings.base.guarantee.budget
    usual = usual or Budget.for_people(DEFAULT_EPSILON, people)
    return Budget(
        usual.epsilon if settings.epsilon is None else float(settings.epsilon),
        usual.delta if settings.delta is None else settings.delta,
    )


def _named(releases: list[Release], people: int, budget: Budget) -> Catalog:
    if not (ids := {item for release in releases for item in release.items}):
        raise InputError(
            f"among {people:,} people, no item is common enough to be named privately at"
            f" ε={budget.epsilon:g}; give --catalog FILE, or --public-items if the ids are public"
        )
    return Catalog.of_ids(ids)
