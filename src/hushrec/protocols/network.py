"""The public files that name parties and their keys. Whoever holds one has pinned those keys."""

import struct
from functools import cached_property
from ipaddress import ip_address
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec

from hushrec.crypto.identity import PublicKeys
from hushrec.crypto.streams import digest
from hushrec.errors import InputError
from hushrec.privacy.budget import Budget

Role = Literal["node", "site"]
Name = Annotated[str, msgspec.Meta(pattern=r"\A[a-z0-9][a-z0-9.-]{0,62}\Z")]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def checked_url(url: str) -> str:
    """Plain HTTP is allowed only where it cannot leave this machine."""
    try:
        parts = urlsplit(url)
        plain = url.isascii() and url.startswith(parts.scheme) and parts.port != 0
        plain = plain and not (parts.query or parts.fragment or parts.username)
    except ValueError:
        plain = False
    if not plain or parts.scheme not in ("http", "https") or not parts.hostname:
        raise InputError(
            "that is not a party's address: give one in ASCII, like https://a.example:8700"
        )
    if parts.scheme == "http" and not is_loopback(parts.hostname):
        raise InputError(f"{url}: plain HTTP is only for this machine; use https://")
    return url.rstrip("/")


class Party(
    msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="file", tag="party 1"
):
    name: Name
    role: Role
    url: str
    keys: PublicKeys
    certificate: str = ""  # trusted for TLS, besides the usual authorities

    def __post_init__(self) -> None:
        checked_url(self.url)

    @property
    def origin(self) -> str:
        """The name of its ledger."""
        return f"hushrec/{self.name}"


class Network(
    msgspec.Struct,
    frozen=True,
    forbid_unknown_fields=True,
    dict=True,
    tag_field="file",
    tag="network 1",
):
    """Three nodes, the sites that may enrol people, and the budget. The first site leads."""

    nodes: list[Party]
    sites: list[Party]
    budget: Budget
    people: Annotated[int, msgspec.Meta(ge=1)]  # the most that are expected in a round

    def __post_init__(self) -> None:
        roles = [party.role for party in self.parties]
        if (
            len(self.nodes) != 3
            or not self.sites
            or roles != ["node"] * 3 + ["site"] * len(self.sites)
        ):
            raise InputError("a network has exactly three nodes and at least one site")
        for what in "name", "url", "keys":
            if len({getattr(party, what) for party in self.parties}) != len(roles):
                raise InputError(f"two parties have the same {what}; each runs its own `init`")

    @classmethod
    def of(cls, parties: list[Party], budget: Budget, people: int) -> "Network":
        nodes, sites = ([p for p in parties if p.role == role] for role in ("node", "site"))
        return cls(nodes, sites, budget, people)

    @property
    def parties(self) -> list[Party]:
        return self.nodes + self.sites

    @cached_property
    def id(self) -> bytes:
        """Covers what a round depends on. Sites and addresses can change without changing it."""
        keys = [key for node in self.nodes for key in msgspec.structs.astuple(node.keys)]
        budget = struct.pack(">dd", self.budget.epsilon, self.budget.delta)
        return digest(b"hushrec network 1", *keys, budget)
