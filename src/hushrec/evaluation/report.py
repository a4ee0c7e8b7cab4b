"""Several trainers side by side, on one split."""

import time
from collections.abc import Callable, Mapping

import msgspec

from hushrec.data.histories import Histories
from hushrec.evaluation.metrics import Quality, measure, rating_error
from hushrec.models.model import Model

Trainer = Callable[[Histories], Model]


class Result(Quality, frozen=True):
    mae: float | None  # where the model predicts ratings and the test has some
    mode: str
    model: str
    epsilon: float | None
    seconds: float  # to train


class Evaluation(Result, frozen=True):
    """The figures of the mode that was asked for, and in `results` those of every row."""

    n: int
    results: dict[str, Result]


def evaluate(
    trainers: Mapping[str, Trainer], train: Histories, test: Histories, n: int
) -> Evaluation:
    """The last trainer is the one that was asked for."""
    results = {}
    for name, trainer in trainers.items():
        start = time.perf_counter()
        model = trainer(train)
        seconds = time.perf_counter() - start
        results[name] = last = Result(
            **msgspec.structs.asdict(measure(model, train, test, n)),
            mae=rating_error(model, train, test),
            mode=model.mode,
            model=model.card.model,
            epsilon=model.guarantee.epsilon,
            seconds=seconds,
        )
    return Evaluation(**msgspec.structs.asdict(last), n=n, results=results)
