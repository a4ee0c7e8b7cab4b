"""nDCG@20 from the command line, on each folder that holds train.csv.gz and test.csv.gz."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path

from measuring import command, run

from hushrec.modes.consent.training import MODELS

RUNS = 3


def measure(data: Path | None, _scratch: Path) -> Iterator[tuple[str, str]]:
    for train in sorted(data.glob("*/train.csv.gz")) if data else ():
        name, catalog = train.parent.name, train.with_name("items.csv")
        settings = {f"ε={epsilon}": ["--public-items", "--epsilon", epsilon] for epsilon in (8, 1)}
        if catalog.exists():
            settings |= {f"{k}, catalog": [*v, "--catalog", catalog] for k, v in settings.items()}
        settings["ε=8, private ids"] = []
        evaluate = command("evaluate", train, "--test", train.with_name("test.csv.gz"), "--json")
        for setting, options in settings.items():
            runs = [json.loads(run(evaluate + list(map(str, options)))[1]) for _ in range(RUNS)]
            if setting == "ε=8":
                for baseline in "popular", "exact":
                    yield f"{name}: {baseline}", f"{runs[0]['results'][baseline]['ndcg']:.3f}"
            yield f"{name}: {setting}", f"{statistics.mean(r['ndcg'] for r in runs):.3f}"
        yield from _consent(name, evaluate)


def _consent(name: str, evaluate: list[str]) -> Iterator[tuple[str, str]]:
    """These fits are repeatable, so one run of each is enough."""
    for model in MODELS:
        found = json.loads(run([*evaluate, "--mode", "consent", "--model", model])[1])
        yield f"{name}: consent, {model}", f"{found['ndcg']:.3f}"
        if found["mae"] is not None:
            yield f"{name}: consent, {model}, MAE", f"{found['mae']:.3f}"
