"""What a model says about itself."""

from collections.abc import Sequence

import msgspec

from hushrec.privacy.budget import Budget, Spend


class Guarantee(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Who can learn what from a model. Without ε and δ, its holder can recover histories."""

    statement: str
    epsilon: float | None = None
    delta: float | None = None
    budget: Budget | None = None  # for a year; ε and δ above cover all of `spends`, however old
    spends: tuple[Spend, ...] = ()

    @classmethod
    def of(cls, budget: Budget, spends: Sequence[Spend]) -> "Guarantee":
        epsilon, delta = budget.lifetime(spends)
        statement = (
            f"Differentially private at ε={epsilon:.3g}, δ={delta:.2g}: this model would be nearly"
            " as likely had any one person's history been empty."
        )
        return cls(statement, epsilon, delta, budget, tuple(spends))

    @property
    def private(self) -> bool:
        return self.epsilon is not None

    def __str__(self) -> str:
        return self.statement


class Card(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    mode: str
    model: str
    guarantee: Guarantee
