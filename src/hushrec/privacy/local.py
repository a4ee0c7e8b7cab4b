"""Noise for single values: the exact discrete Laplace, and randomised response.

Both are integer arithmetic on a cryptographic stream. ε is rounded down to a fraction, so the
noise is never less than it needs to be.
"""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from hushrec.compiled import compiled
from hushrec.crypto.streams import Stream
from hushrec.privacy.noise import LARGEST_SCALE, WORDS_A_DRAW, Words, exp_coin, uniform

MOST_CHOICES = 10_000
_ODDS_UNIT = 2**20
_LARGEST_EXPONENT = 25  # keeps the odds within 64 bits


def discrete_laplace(scale: Fraction, count: int, stream: Stream) -> NDArray[np.int64]:
    """Integers k with probability proportional to exp(−|k|/scale).

    Values that differ by at most Δ are ε-indistinguishable at a scale of Δ/ε. This is algorithm 2
    of Canonne, Kamath and Steinke (2020), with the scale rounded up to 31 binary digits.
    """
    if not 0 < scale <= LARGEST_SCALE:
        raise ValueError(f"the noise scale must be above 0 and at most {LARGEST_SCALE}")
    divisor = LARGEST_SCALE // math.ceil(scale)
    samples = np.empty(count, np.int64)
    done, unread = 0, np.empty(0, np.uint32)
    while done < count:
        # As in the Gaussian, a draw that ran out of words starts again on the same ones.
        words = np.concatenate([unread, stream.words(WORDS_A_DRAW // 2).view(np.uint32)])
        done, place = _fill(samples, done, math.ceil(scale * divisor), divisor, words)
        unread = words[place:]
    return samples


@compiled
def _fill(
    samples: NDArray[np.int64], done: int, scale: int, divisor: int, words: Words
) -> tuple[int, int]:
    start = 0
    while done < len(samples):
        size, place = uniform(scale, words, start)
        accepted, place = exp_coin(size, scale, 1, 1, words, place)
        more = accepted
        while more:
            more, place = exp_coin(1, 1, 1, 1, words, place)
            size += scale * more
        negative, place = uniform(2, words, place)
        if place > len(words):
            break
        size //= divisor
        samples[done] = size * (1 - 2 * negative)
        done += accepted and not (negative and size == 0)
        start = place
    return done, start


def randomised_response(
    answers: NDArray[np.int64], choices: int, epsilon: float, stream: Stream
) -> NDArray[np.int64]:
    """Each answer below `choices` stays e^ε times as often as it becomes any one other.

    An answer of -1 is missing, and becomes any choice with equal chance.
    """
    if not 1 <= choices <= MOST_CHOICES or not epsilon > 0:
        raise ValueError(f"randomised response needs 1 to {MOST_CHOICES} choices, and ε above 0")
    # The first lots name a choice, `_ODDS_UNIT` of them each. The rest tell the truth.
    lots = stream.below(choices * _ODDS_UNIT + _truthful_lots(epsilon), len(answers))
    truth = np.where(answers < 0, stream.below(choices, len(answers)), answers)
    return np.where(lots < choices * _ODDS_UNIT, lots // _ODDS_UNIT, truth)


def chance_of_truth(choices: int, epsilon: float) -> float:
    extra = _truthful_lots(epsilon)
    return (_ODDS_UNIT + extra) / (choices * _ODDS_UNIT + extra)


def _truthful_lots(epsilon: float) -> int:
    return math.floor(math.expm1(min(epsilon, _LARGEST_EXPONENT)) * _ODDS_UNIT * (1 - 1e-12))
