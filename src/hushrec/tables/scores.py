"""How good probabilities are, given what happened."""

import msgspec
import numpy as np

from hushrec.data.labels import Floats, Mask

_SUREST = 1e-6  # keeps one wrong certainty from making the log loss infinite


class Scores(msgspec.Struct, frozen=True):
    accuracy: float
    auc: float | None  # None where every row had the same outcome
    log_loss: float


def score(happened: Mask, probability: Floats) -> Scores:
    given = np.where(happened, probability, 1 - probability).clip(_SUREST)
    accuracy = np.mean((probability > 0.5) == happened)
    return Scores(float(accuracy), auc(happened, probability), float(-np.log(given).mean()))


def auc(happened: Mask, probability: Floats) -> float | None:
    """The chance that a yes is ranked above a no. A tie counts half."""
    yes, no = probability[happened], np.sort(probability[~happened])
    if not len(yes) or not len(no):
        return None
    below = np.searchsorted(no, yes, "left") + np.searchsorted(no, yes, "right")
    return float(below.mean() / (2 * len(no)))
