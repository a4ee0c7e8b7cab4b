"""The exact discrete Gaussian of Canonne, Kamath and Steinke (2020), algorithms 1 to 3.

Floating-point noise leaks through its rounding, so everything here is integer arithmetic on
32-bit words from a cryptographic stream. Each compiled helper takes the place of the next unread
word and returns the place after its last.
"""

import math

import numpy as np
from numpy.typing import NDArray

from hushrec.compiled import compiled
from hushrec.crypto.streams import Stream

LARGEST_SCALE = 2**31 - 1
WORDS_A_DRAW = (
    1 << 15
)  # how many 32-bit words are drawn at a time: a power of two that stays in cache

Words = NDArray[np.uint32]


def discrete_gaussian(scale: float, count: int, stream: Stream) -> NDArray[np.int64]:
    """Integers k with probability proportional to exp(−k²/2σ²), σ being `scale` rounded up."""
    if not 0 < scale <= LARGEST_SCALE:
        raise ValueError(f"the noise scale must be above 0 and at most {LARGEST_SCALE}")
    samples = np.empty(count, np.int64)
    done, unread = 0, np.empty(0, np.uint32)
    while done < count:
        # A draw that ran out of words starts again on the same ones: dropping them would bias
        # the result towards draws that finish early.
        words = np.concatenate([unread, stream.words(WORDS_A_DRAW // 2).view(np.uint32)])
        done, place = _fill(samples, done, math.ceil(scale), words)
        unread = words[place:]
    return samples


@compiled
def _fill(samples: NDArray[np.int64], done: int, scale: int, words: Words) -> tuple[int, int]:
    start = 0
    while done < len(samples):
        accepted, value, place = _attempt(scale, words, start)
        if place > len(words):
            break
        samples[done] = value
        done += accepted
        start = place
    return done, start


@compiled
def _attempt(scale: int, words: Words, place: int) -> tuple[bool, int, int]:
    """Propose y from the discrete Laplace of scale σ; accept it with exp(−(|y| − σ)²/2σ²)."""
    low, place = uniform(scale, words, place)
    accepted, place = exp_coin(low, scale, 1, 1, words, place)
    if not accepted:
        return False, 0, place
    size = low - scale
    while accepted:
        size += scale
        accepted, place = exp_coin(1, 1, 1, 1, words, place)
    negative, place = uniform(2, words, place)
    if negative and size == 0:
        return False, 0, place
    # With ||y| − σ| = qσ + r the exponent is q²/2 + qr/σ + r²/2σ², which never overflows.
    whole, rest = divmod(abs(size - scale), scale)
    accepted, place = exp_coin(rest, scale, rest, 2 * scale, words, place)
    for trial in range(whole * whole + whole):
        if not accepted:
            break
        top, bottom = (rest, scale) if trial < whole else (1, 2)
        accepted, place = exp_coin(top, bottom, 1, 1, words, place)
    return accepted, size * (1 - 2 * negative), place


@compiled
def exp_coin(a: int, b: int, c: int, d: int, words: Words, place: int) -> tuple[bool, int]:
    """True with probability exp(−(a/b)(c/d)), for fractions of at most 1."""
    terms = 1
    while True:
        first, place = uniform(terms, words, place)
        second, place = uniform(b, words, place)
        third, place = uniform(d, words, place)
        if (first > 0) | (second >= a) | (third >= c):
            return terms % 2 == 1, place
        terms += 1


@compiled
def uniform(bound: int, words: Words, place: int) -> tuple[int, int]:
    """Exactly uniform below a bound under 2³², by Lemire's multiply-and-reject (2019).

    Past the end it reads the words again from the start, and `_fill` discards that attempt.
    """
    while bound > 1:
        word = words[place if place < len(words) else place % WORDS_A_DRAW]
        place += 1
        product = np.uint64(word) * np.uint64(bound)
        low = int(np.uint32(product))
        if low >= bound or low >= 2**32 % bound:
            return int(np.int64(product >> np.uint64(32))), place
    return 0, place
