"""What a model says about itself."""

import msgspec


class Guarantee(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Who can learn what from a model. Without ε and δ, its holder can recover histories."""

    statement: str
    epsilon: float | None = None
    delta: float | None = None

    @property
    def private(self) -> bool:
        return self.epsilon is not None

    def __str__(self) -> str:
        return self.statement


class Card(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    mode: str
    model: str
    guarantee: Guarantee
