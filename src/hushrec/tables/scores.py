"""How good probabilities are, given what happened."""

from collections.abc import Sequence
from statistics import fmean

import msgspec
import numpy as np

from hushrec.data.labels import Floats, Mask

_SUREST = 1e-6  # keeps one wrong certainty from making the log loss infinite


class Scores(msgspec.Struct, frozen=True):
    accuracy: float
    auc: float | None  # None where every row had the same outcome
    log_loss: float


def score(happened: Mask, probability: Floats) -> Scores:
    accuracy = np.mean((probability > 0.5) == happened)
    return Scores(
        float(accuracy), auc(happened, probability), log_loss(happened.astype(float), probability)
    )


def log_loss(outcomes: Floats, probability: Floats, weights: Floats | None = None) -> float:
    yes = probability.clip(_SUREST, 1 - _SUREST)
    losses = -outcomes * np.log(yes) - (1 - outcomes) * np.log1p(-yes)
    return float(np.average(losses, weights=weights))


def auc(happened: Mask, probability: Floats) -> float | None:
    """The chance that a yes is ranked above a no."""
    yes, no = probability[happened], probability[~happened]
    return float(outranks(yes, no).mean()) if len(yes) and len(no) else None


def outranks(scores: Floats, others: Floats) -> Floats:
    """The share of `others` under each score, with ties as halves."""
    others = np.sort(others)
    return (others.searchsorted(scores) + others.searchsorted(scores, "right")) / (2 * len(others))


def mean_of(scores: Sequence[Scores]) -> Scores:
    aucs = [each.auc for each in scores if each.auc is not None]
    return Scores(
        fmean(each.accuracy for each in scores),
        fmean(aucs) if aucs else None,
        fmean(each.log_loss for each in scores),
    )
