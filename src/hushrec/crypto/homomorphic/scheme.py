"""What the protocol asks of a homomorphic scheme.

The owner of a key encrypts some vectors. Its partner multiplies each by a matrix and adds an
offset, and the owner decrypts the result. The partner learns nothing, and the owner nothing but
that result, for as long as both follow these steps.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any, Literal, NamedTuple, Protocol, cast, get_args

import numpy as np
from numpy.typing import NDArray

from hushrec.errors import InputError

SchemeName = Literal["bfv", "elgamal", "paillier"]
SCHEMES: tuple[SchemeName, ...] = get_args(SchemeName)

Residues = NDArray[np.signedinteger[Any]]  # each in [0, modulus)
Message = list[bytes]
Decrypt = Callable[[Message], Residues]


class Product(NamedTuple):
    """The shape of `vectors[g] @ matrices[g] + offsets[g]`, which both sides know beforehand."""

    groups: int
    inner: int
    outer: int
    modulus: int  # a prime under 2²³ that is 1 modulo 16,384
    bound: int  # the vectors' entries are below this
    one_matrix: bool  # whether every group has the same


class Scheme(Protocol):
    """One side of one conversation. Its keys are made for that conversation, and never stored."""

    most_askers: int  # how many requests gain from being answered together
    most_entries: int  # of the matrices in one product, so that its messages stay small

    def encrypt(self, product: Product, vectors: Residues) -> tuple[Message, Decrypt]:
        """The message for the partner, and what opens its reply."""

    def multiply(
        self, product: Product, message: Message, matrices: Residues, offsets: Residues
    ) -> Message: ...


def scheme_named(name: str) -> type[Scheme]:
    """A scheme's libraries are an extra, so each is imported only when it is used."""
    if name not in SCHEMES:
        raise InputError(f"there is no scheme {name!r}; choose from {', '.join(SCHEMES)}")
    return cast("type[Scheme]", import_module(f"hushrec.crypto.homomorphic.{name}").SCHEME)
