"""How much work fits in a time budget.

The costs are those of an ordinary machine with two cores. No clock is read, so the same events,
seed and budget give the same samples anywhere.
"""

import math
from typing import NamedTuple

from hushrec.errors import InputError
from hushrec.modes.shares.foreseeing import widths
from hushrec.privacy.budget import Budget
from hushrec.protocols.encrypted.request import FEWEST_MEMBERS

_FEWEST_PEOPLE, _FEWEST_ASKERS = 2000, 200  # a smaller sample would say too little
_PAIRS_A_SECOND, _ASKERS_A_SECOND = 30_000, 35  # of the budget
_ON_SHARES, _ON_AN_ANSWER = 0.45, 0.07  # parts of the budget
_MOST_DRAWS, _FEWEST_DRAWS = 5, 3  # two would give an interval too wide to use

# Seconds for each person: for an entry of a vector, and for an entry of its square
_SHARED, _CLEAR = (7e-8, 2e-10), (6e-9, 2e-11)
_FIT = 0.2, 7e-7  # seconds for each model: at the least, and for a pair of items
_ENCRYPTED = 1.6e-6  # seconds for each member and item


class SharesPlan(NamedTuple):
    shared: bool  # whether everyone goes through the real protocol
    people: int
    draws: int


class Plan:
    def __init__(self, seconds: float) -> None:
        if not 1 <= seconds < math.inf:
            raise InputError(f"--seconds is {seconds:g}: give a number, 1 or more")
        self._seconds = seconds
        self.askers = max(round(_ASKERS_A_SECOND * seconds), _FEWEST_ASKERS)

    def people(self, people: int, pairs: int) -> int:
        """How many the modes without noise are fitted to."""
        return _within(people, people * _PAIRS_A_SECOND * self._seconds / max(pairs, 1))

    def shares(self, people: int, items: int, budgets: list[Budget]) -> SharesPlan:
        """One plan for every ε, so that their rows differ in nothing else."""
        sizes = [widths(people, items, budget) for budget in budgets]
        shared, clear = (
            sum(entry * (counted + paired) + square * paired**2 for counted, paired in sizes)
            for entry, square in (_SHARED, _CLEAR)
        )
        fits = sum(_FIT[0] + _FIT[1] * paired**2 for _, paired in sizes)
        seconds = _ON_SHARES * self._seconds
        real = people <= _FEWEST_PEOPLE or people * shared + fits <= seconds
        draws = min(int(seconds / (people * (shared if real else clear) + fits)), _MOST_DRAWS)
        summed = people if real else _within(people, max(seconds - fits, seconds / 2) / clear)
        return SharesPlan(real, summed, draws if draws >= _FEWEST_DRAWS else 1)

    def members(self, people: int, items: int) -> int:
        """Among how many a real encrypted answer is timed."""
        each = _ENCRYPTED * min(max(items, 1000), 4000)  # comparisons cost too, and columns end
        return min(max(int(_ON_AN_ANSWER * self._seconds / each), FEWEST_MEMBERS), people)


def _within(people: int, affordable: float) -> int:
    return min(max(int(affordable), _FEWEST_PEOPLE), people)
