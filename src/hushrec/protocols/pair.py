"""The public file of the encrypted mode: its two servers, and the terms that both hold to."""

import struct
from functools import cached_property
from typing import Annotated

import msgspec
from msgspec import Meta

from hushrec.crypto.homomorphic.scheme import SchemeName
from hushrec.crypto.streams import digest
from hushrec.errors import InputError
from hushrec.privacy.budget import Budget
from hushrec.protocols.network import Party

DAY = 24 * 3600


class Terms(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    budget: Budget  # for each answer
    scheme: SchemeName = "bfv"
    neighbours: Annotated[int, Meta(ge=1, le=20_000)] = 200
    similarity: Annotated[float, Meta(gt=0, le=1)] | None = None  # instead of `neighbours`
    ratings: bool = False
    working_set: Annotated[int, Meta(ge=1, le=10_000)] = 4000
    round_seconds: Annotated[int, Meta(ge=1)] = DAY

    @classmethod
    def checked(cls, budget: Budget, **options: object) -> "Terms":
        """An option of None keeps its default."""
        given = {name: value for name, value in options.items() if value is not None}
        if "similarity" in given and "neighbours" in given:
            raise InputError("give --neighbours or --similarity, not both")
        try:
            return msgspec.convert({"budget": budget, **given}, cls)
        except msgspec.ValidationError as error:
            named = str(error).replace("$.", "--").replace("_", "-")
            raise InputError(f"{named}; correct that option") from None

    def round_at(self, time: float) -> int:
        """A round is named by its start, so that names still rise if its length is changed."""
        return int(time - time % self.round_seconds)


class Pair(
    msgspec.Struct,
    frozen=True,
    forbid_unknown_fields=True,
    dict=True,
    tag_field="file",
    tag="pair 1",
):
    provider: Party
    privacy_provider: Party
    terms: Terms

    def __post_init__(self) -> None:
        if (self.provider.role, self.privacy_provider.role) != ("site", "node"):
            raise InputError("a pair is one site, the provider, and one node, the privacy provider")
        for what in "name", "url", "keys":
            if getattr(self.provider, what) == getattr(self.privacy_provider, what):
                raise InputError(f"both parties have the same {what}; each runs its own `init`")

    @property
    def parties(self) -> list[Party]:
        return [self.provider, self.privacy_provider]

    @cached_property
    def id(self) -> bytes:
        """Servers whose files differ in keys or terms do not work together."""
        keys = [key for party in self.parties for key in msgspec.structs.astuple(party.keys)]
        budget, scheme, *numbers = msgspec.structs.astuple(self.terms)
        packed = struct.pack(">7d", budget.epsilon, budget.delta, *(n or 0 for n in numbers))
        return digest(b"hushrec pair 1", *keys, scheme.encode(), packed)
