"""How much work fits in a time budget.

The costs are those of an ordinary machine with two cores. No clock is read, so the same events,
seed and budget give the same samples anywhere.
"""

import math
from typing import NamedTuple

from hushrec.errors import InputError
from hushrec.modes.shares.foreseeing import SHARED, widths
from hushrec.privacy.budget import Budget
from hushrec.protocols.encrypted.request import FEWEST_MEMBERS

_FEWEST_PEOPLE, _FEWEST_ASKERS = 2000, 200  # a smaller sample would say too little
_PAIRS_A_SECOND, _ASKERS_A_SECOND = 30_000, 35  # of the budget
_ON_SHARES, _ON_AN_ANSWER = 0.45, 0.07  # parts of the budget
_MOST_DRAWS, _FEWEST_DRAWS = 5, 3  # two would give an interval too wide to use

# Seconds for each person: for an entry of a vector, and for an entry of its square
_ENTRY, _SQUARE = 7e-8, 2e-10
_MODEL, _ITEM_PAIR = 0.2, 9e-7  # seconds for each model, and for each pair of its items
_IN_THE_CLEAR = 1e-6  # seconds for each pair of a person and an item
_ENCRYPTED = 1.6e-6  # seconds for each member and item


class SharesPlan(NamedTuple):
    shared: bool  # whether everyone goes through the real protocol
    draws: int


class Plan:
    def __init__(self, seconds: float) -> None:
        if not 1 <= seconds < math.inf:
            raise InputError(f"--seconds is {seconds:g}: give a number, 1 or more")
        self._seconds = seconds
        self.askers = max(round(_ASKERS_A_SECOND * seconds), _FEWEST_ASKERS)

    def people(self, people: int, pairs: int) -> int:
        """How many the modes without noise are fitted to."""
        affordable = people * _PAIRS_A_SECOND * self._seconds / max(pairs, 1)
        return int(min(max(affordable, _FEWEST_PEOPLE), people))

    def shares(self, people: int, items: int, pairs: int, budgets: list[Budget]) -> SharesPlan:
        """One plan for every ε, so that their rows differ in nothing else."""
        sizes = [widths(people, items, budget) for budget in budgets]
        each = sum(_ENTRY * (counted + paired) + _SQUARE * paired**2 for counted, paired in sizes)
        fits = sum(_MODEL + _ITEM_PAIR * paired**2 for _, paired in sizes)
        real = people * each + fits
        clear = SHARED * each + _IN_THE_CLEAR * pairs * len(budgets) + fits
        seconds = _ON_SHARES * self._seconds
        shared = real <= max(seconds / _FEWEST_DRAWS, clear)
        draws = min(int(seconds / (real if shared else clear)), _MOST_DRAWS)
        return SharesPlan(shared, draws if draws >= _FEWEST_DRAWS else 1)

    def members(self, people: int, items: int) -> int:
        """Among how many a real encrypted answer is timed."""
        each = _ENCRYPTED * min(max(items, 1000), 4000)  # comparisons cost too, and columns end
        return min(max(int(_ON_AN_ANSWER * self._seconds / each), FEWEST_MEMBERS), people)
