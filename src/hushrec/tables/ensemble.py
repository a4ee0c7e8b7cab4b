"""A forest and a network for one target, and how new rows update them."""

from dataclasses import dataclass

import numpy as np

from hushrec.data.labels import Floats, Labels
from hushrec.tables.encoding import Categories, Numbers, Summary, encode
from hushrec.tables.examples import Values
from hushrec.tables.forest import Forest
from hushrec.tables.network import Network

MODELS = ("forest", "network", "ensemble")
_REHEARSED = (20_000, 200_000)


@dataclass(frozen=True)
class Ensemble:
    summaries: list[Summary]
    rows: int  # learned from, in all
    forest: Forest
    network: Network

    def predict(self, columns: list[Values]) -> dict[str, Floats]:
        rows = encode(self.summaries, columns)
        forest, network = self.forest.predict(rows), self.network.predict(rows)
        return {"forest": forest, "network": network, "ensemble": (forest + network) / 2}


def fit(columns: list[Values], outcomes: Floats, base: Ensemble | None, seed: int) -> Ensemble:
    """With a `base`, learn from the new rows and from made-up ones that the base answers.

    They stand in for the rows that it learned from, and weigh as much together. So those are not
    needed again, and a month that is missing from the new rows is not forgotten.
    """
    rng, weights = np.random.default_rng(seed), np.ones(len(outcomes))
    made_up: list[Values] = []
    if base is not None:
        count = int(np.clip(base.rows, *_REHEARSED))
        made_up = _made_up(base.summaries, columns, count, rng)
        weights = np.append(weights, np.full(count, base.rows / count))
    summaries: list[Summary] = []
    for at, values in enumerate(columns):
        earlier = base.summaries[at] if base else None
        if isinstance(values, Labels):
            assert not isinstance(earlier, Numbers)
            summaries.append(Categories.of(values, outcomes, earlier))
        else:
            both = np.append(values, np.asarray(made_up[at])) if made_up else values
            summaries.append(Numbers.of(both, weights))
    rows = encode(summaries, columns, outcomes)
    if base is not None:
        rows = np.concatenate([rows, encode(summaries, made_up)])
        outcomes = np.append(outcomes, base.predict(made_up)["ensemble"])
    fitted = rows, outcomes, weights, seed
    return Ensemble(summaries, round(weights.sum()), Forest.fit(*fitted), Network.fit(*fitted))


def _made_up(
    summaries: list[Summary], new: list[Values], count: int, rng: np.random.Generator
) -> list[Values]:
    """Each column has its earlier values. Numbers rise and fall together as in the new rows."""
    columns = [summary.draw(count, rng) for summary in summaries]
    for drawn, pattern in zip(columns, new, strict=True):
        if not isinstance(drawn, Labels) and not isinstance(pattern, Labels):
            # Half stay independent, to cover what the new rows do not.
            copied = np.resize(pattern, count // 2)
            order = np.lexsort((rng.random(len(copied)), copied))
            drawn[order] = np.sort(drawn[: len(copied)])
    return columns
