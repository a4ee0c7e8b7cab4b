"""Training a model on a table, updating one, and measuring either on a held-out fifth."""

from dataclasses import dataclass
from typing import Any, TypedDict, Unpack, cast

import msgspec
import numpy as np

from hushrec.data.labels import Codes, Floats
from hushrec.data.names import plain
from hushrec.data.read_table import Format
from hushrec.errors import InputError
from hushrec.privacy.budget import Budget
from hushrec.privacy.calibration import rho_for
from hushrec.tables import ensemble, private
from hushrec.tables.examples import Examples, Input, Sheet, Target, open_sheet
from hushrec.tables.meaning import Names, listed
from hushrec.tables.model import Card, Privacy, TableModel
from hushrec.tables.results import Report, Result, averaged, scored

FEWEST_ROWS = 20
SMALL_TABLE = 20_000


class Options(TypedDict, total=False):
    positive: str | None  # the value of a target that means yes
    drop: Names  # columns that are not learned from
    categories: Names  # columns of numbers that are codes
    person: str | None  # None finds the column by its usual names, and "" means none
    epsilon: float | None  # what this training spends; without it, the model is not private
    delta: float | None
    base: TableModel | None  # the model to update
    new_people: bool  # that nobody here was in the base's rows, so that ε need not add up
    seed: int  # picks the split and the trees, never the noise
    form: Format | None
    decimal: str | None


def train(source: Any, targets: Names = (), **options: Unpack[Options]) -> TableModel:
    """Learn from all the rows of a path or a frame. An update takes its targets from `base`."""
    return Lesson.read(source, targets, options).learn()


def evaluate(
    source: Any, targets: Names = (), *, fifths: int | None = None, **options: Unpack[Options]
) -> Report:
    """Train likewise on four fifths of the people, and score the rest. The figures are exact."""
    return Lesson.read(source, targets, options).measure(fifths)


@dataclass(frozen=True)
class Lesson:
    """Rows that have been read, and what is to be learned from them."""

    card: Card
    examples: Examples
    base: TableModel | None
    rho: float | None
    seed: int

    @classmethod
    def read(cls, source: Any, targets: Names, options: Options) -> "Lesson":
        if unknown := set(options) - set(Options.__annotations__):
            raise InputError(f"there is no option {unknown.pop()!r}; see docs/tables.md")
        if not 0 <= (seed := options.get("seed", 0)) < 2**32:
            raise InputError("--seed is a whole number from 0 to 4294967295")
        base, names = options.get("base"), listed(targets)
        rho, privacy = _spending(options)
        with open_sheet(source, options.get("form"), names, options.get("decimal")) as sheet:
            card = (
                _card(sheet, names, options) if base is None else _same_card(base, names, options)
            )
            examples = sheet.examples(card.inputs, card.targets, card.person)
        guessed = card.person and base is None and options.get("person") is None
        if guessed and len(np.unique(examples.person)) < min(10, len(examples) / 2):
            raise InputError(
                f"{card.person!r} is named like a column of people, but has few values; give"
                f" --person {card.person!r} if it is one, or else --person ''"
            )
        if privacy is not None and (examples.person < 0).any():
            raise InputError(
                f"some rows have no {card.person!r}, so ε cannot be for each person; fill them in,"
                " remove them, or give --person '' for ε by the row"
            )
        return cls(msgspec.structs.replace(card, privacy=privacy), examples, base, rho, seed)

    def learn(self, examples: Examples | None = None) -> TableModel:
        examples = self.examples if examples is None else examples
        bases = self.base.predictors if self.base else [None] * len(self.card.targets)
        pairs = zip(self.card.targets, bases, strict=True)
        return TableModel(self.card, [self._fit(examples, t.name, base) for t, base in pairs])

    def _fit(
        self, examples: Examples, target: str, base: Any
    ) -> ensemble.Ensemble | private.Additive:
        known = examples.take(~np.isnan(examples.outcomes[target]))
        outcomes = known.outcomes[target]
        if self.rho is not None:
            # No check of the outcomes here: that a model came out would tell that it passed.
            share = self.rho / len(self.card.targets)
            return private.fit(known.columns, outcomes, known.person, share, base)
        if base is not None and not len(known):
            return cast(ensemble.Ensemble, base)
        if base is None and len(known) < FEWEST_ROWS:
            raise InputError(f"too few rows have a {target!r} to learn from; give more")
        if base is None and len(np.unique(outcomes)) < 2:
            raise InputError(
                f"{target!r} is {'yes' if outcomes[0] else 'no'} in every row to learn from; give"
                " more rows of both kinds, or check --positive"
            )
        return ensemble.fit(known.columns, outcomes, base, self.seed)

    def measure(self, fifths: int | None = None) -> Report:
        """One fifth of a small table gives a lucky or unlucky figure, so all five take turns."""
        if fifths is None:
            fifths = 5 if len(self.examples) <= SMALL_TABLE else 1
        if fifths not in range(6):
            raise InputError("--fifths is how many fifths are held out in turn: give 0 to 5")
        first = self.examples.outcomes[self.card.targets[0].name]
        fifth, results, rows = fifth_of(self.examples.person, first, self.seed), [], 0
        for held in (fifth == number for number in range(fifths)):
            if held.any():
                results += self.results(
                    "given", self.examples.take(~held), self.examples.take(held)
                )
                rows += int(held.sum())
        return Report.of(averaged(results), rows)

    def results(self, table: str, learned: Examples, held: Examples) -> list[Result]:
        model = self.learn(learned)
        held_out, training = (
            scored(examples.outcomes, model.probabilities(examples), learned.outcomes)
            for examples in (held, learned)
        )
        return [Result(table, *key, found, training.get(key)) for key, found in held_out.items()]


def fifth_of(person: Codes, outcomes: Floats, seed: int) -> Codes:
    """Each row's fifth. A person is in one, and those who ever said yes are spread evenly."""
    alone = person.max() + 1 + np.arange(len(person))
    _, people = np.unique(np.where(person < 0, alone, person), return_inverse=True)
    said_yes = np.bincount(people, outcomes == 1) > 0
    order = np.lexsort((np.random.default_rng(seed).random(len(said_yes)), said_yes))
    fifth = np.empty(len(order), np.int32)
    for kind in order[said_yes[order]], order[~said_yes[order]]:
        # One or two people of a kind are too few to spare, and stay among those learned from.
        fifth[kind] = np.arange(len(kind)) % 5 if len(kind) > 2 else -1
    return fifth[people]


def _spending(options: Options) -> tuple[float | None, Privacy | None]:
    """What this training may spend, and what the model will then have cost."""
    epsilon, delta, base = options.get("epsilon"), options.get("delta"), options.get("base")
    spent = base.card.privacy if base else None
    if base is not None and (spent is None) != (epsilon is None):
        raise InputError(
            "the base model is private; give --epsilon, which this update adds to its cost"
            if spent
            else "the base model is not private, and no update can make it so; train a new one"
        )
    if epsilon is None:
        if delta is not None:
            raise InputError("--delta belongs to private training; give --epsilon too")
        return None, None
    budget = Budget(epsilon, (spent.delta if spent else 1e-6) if delta is None else delta)
    rho, before = rho_for(budget.epsilon, budget.delta), spent.rho if spent else 0
    return rho, Privacy(
        max(before, rho) if options.get("new_people") else before + rho, budget.delta
    )


def _card(sheet: Sheet, targets: list[str], options: Options) -> Card:
    if not targets:
        raise InputError("name the column to predict with --target COLUMN")
    wanted = dict.fromkeys(sheet.name(name, "--target") for name in targets)
    dropped = {sheet.name(name, "--drop") for name in listed(options.get("drop", ()))}
    codes = {sheet.name(name, "--category") for name in listed(options.get("categories", ()))}
    if (person := sheet.person(options.get("person"), "--person")) in wanted:
        person = None
    names = [name for name in sheet.table.header if name not in ("", *wanted, *dropped, person)]
    if not names:
        raise InputError(f"{sheet.table.name}: no column is left to predict from; add or keep one")
    if options.get("epsilon") is not None:  # even a column's kind would depend on single rows
        inputs = [Input(name, "code" if name in codes else "either") for name in names]
    else:
        inputs = [Input(n, "category" if n in codes else sheet.kind_of(n)) for n in names]
    return Card(inputs, [Target(name, options.get("positive")) for name in wanted], person, None)


def _same_card(base: TableModel, targets: list[str], options: Options) -> Card:
    card, person, positive = base.card, options.get("person"), options.get("positive")
    inputs = {plain(column.name): column.kind for column in card.inputs}
    codes = map(plain, listed(options.get("categories", ())))
    if (
        (targets and set(map(plain, targets)) != {plain(target.name) for target in card.targets})
        or (person is not None and plain(person) != plain(card.person or ""))
        or positive not in (None, card.targets[0].positive)
        or any(plain(name) in inputs for name in listed(options.get("drop", ())))
        or any(inputs.get(name) in ("number", "either") for name in codes)
    ):
        raise InputError("an update keeps its base's targets, person and columns; leave them out")
    return card
