"""The shares mode on generated data that is thin, or has a very large catalog."""

import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from generated import generate

import hushrec
from hushrec.evaluation.metrics import measure as quality
from hushrec.evaluation.splits import sample, split
from hushrec.modes.mode import Settings
from hushrec.modes.shares import training
from hushrec.modes.shares.devices import run_round
from hushrec.modes.shares.foreseeing import foresee
from hushrec.privacy.budget import Budget
from hushrec.protocols.shares import cycle
from hushrec.protocols.shares.driver import Driver

THIN = {
    "5,000 × 17,000": partial(generate, 5000, 17_000, seed=101),
    "5,000 × 17,000 without tastes": partial(generate, 5000, 17_000, loyalty=0, seed=102),
    "500 × 3,000": partial(generate, 500, 3000, seed=103),
}


def measure(_data: Path | None, _scratch: Path) -> Iterator[tuple[str, str]]:
    for name, make in THIN.items():
        train, test = split(hushrec.read_events(make()).histories())
        for epsilon in 1, 8:
            ease, popular = (
                statistics.mean(
                    quality(training.train(train, settings), train, test, 20).ndcg for _ in range(3)
                )
                for model in ("ease", "popular")
                for settings in [Settings(model=model, public_items=True, epsilon=epsilon)]
            )
            yield f"{name}, ε={epsilon}", f"nDCG@20 {ease:.4f}; noisy popularity {popular:.4f}"
    yield "census of 80,000 × 200,000, ε=8", _census(80_000, 200_000)
    yield from _crowds()


def _crowds() -> Iterator[tuple[str, str]]:
    """By the shortcut that `compare` takes, scored on 2,000 people."""
    for people in 400_000, 1_000_000:
        train, test = split(hushrec.read_events(generate(people, 50_000, seed=105)).histories())
        catalog, test = hushrec.Catalog.of_ids(train.items), sample(test, 2000)
        for epsilon in 1, 8:
            model = foresee(train, catalog, Budget.for_people(epsilon, people)).model
            yield (
                f"{people:,} × 50,000, ε={epsilon}",
                f"nDCG@20 {quality(model, train, test, 20).ndcg:.3f}",
            )


def _census(people: int, items: int) -> str:
    interest = generate(people, items, seed=104)
    histories, catalog = (
        hushrec.read_events(interest).histories(),
        hushrec.Catalog.of_ids(map(str, range(items))),
    )
    budget = Budget.for_people(8, people)
    planner = cycle.Planner(catalog, people, budget)
    driver, releases, start = Driver.in_memory(budget), [], time.perf_counter()
    notice = planner.notice(cycle.start(planner.stages(), 1, 0, None), 1, 0, releases)
    while notice.kind == "census":
        releases.append(run_round(driver, notice, histories))
        notice = planner.notice(notice.then, notice.number + 1, 0, releases)
    found = set(map(int, notice.items))
    true = set(np.argsort(-interest.sum(axis=0))[: len(found)].tolist())
    seconds = time.perf_counter() - start
    return f"finds {len(found & true) / len(true):.0%} of the top {len(true):,}, in {seconds:.0f} s"
