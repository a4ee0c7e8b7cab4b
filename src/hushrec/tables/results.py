"""How well models did, in the layout of one table: a row for each table, target and model."""

from collections.abc import Mapping

import msgspec
import numpy as np

from hushrec.data.labels import Floats
from hushrec.tables.scores import Scores, mean_of, score

Predictions = Mapping[str, Mapping[str, Floats]]  # by target, then by model

CONSTANT = "constant guess"
NOT_PRIVATE = (
    "These figures are exact and come from real rows. ε does not cover them, nor any choice that is"
    " made by looking at them, so keep them as you keep the table."
)


class Result(msgspec.Struct, frozen=True):
    table: str  # "raw", "hashed" or "hashed and noised"; "given" outside a comparison
    target: str
    model: str
    held_out: Scores
    training: Scores | None


class Report(msgspec.Struct, frozen=True):
    """The first three are the final model's, on the first table, as a mean over the targets."""

    auc: float | None
    accuracy: float | None
    log_loss: float | None
    held_out_rows: int
    results: list[Result]

    @classmethod
    def of(cls, results: list[Result], rows: int) -> "Report":
        final = [r for r in results if r.model in ("ensemble", "private")]
        scores = [r.held_out for r in final if r.table == results[0].table]
        if not scores:
            return cls(None, None, None, rows, results)
        mean = mean_of(scores)
        return cls(mean.auc, mean.accuracy, mean.log_loss, rows, results)


def averaged(results: list[Result]) -> list[Result]:
    """One result for each table, target and model, from one for each fifth."""
    alike: dict[tuple[str, str, str], list[Result]] = {}
    for result in results:
        alike.setdefault((result.table, result.target, result.model), []).append(result)
    merged = []
    for key, group in alike.items():
        training = [result.training for result in group if result.training]
        held_out = mean_of([result.held_out for result in group])
        merged.append(Result(*key, held_out, mean_of(training) if training else None))
    return merged


def scored(
    outcomes: Mapping[str, Floats], predictions: Predictions, guessed_from: Mapping[str, Floats]
) -> dict[tuple[str, str], Scores]:
    """By target and model, over the rows whose outcome is known, and beside a constant guess."""
    found = {}
    for target, outcome in outcomes.items():
        if (known := ~np.isnan(outcome)).any():
            rate = np.nansum(guessed_from[target]) / max(np.isfinite(guessed_from[target]).sum(), 1)
            models = {**predictions[target], CONSTANT: np.full(len(outcome), rate)}
            for model, probability in models.items():
                found[target, model] = score(outcome[known] == 1, probability[known])
    return found
