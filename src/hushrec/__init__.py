"""Recommendations without a database of what each person read or bought.

Names are imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hushrec.api import evaluate, load, refresh, train
    from hushrec.auditing import audit
    from hushrec.comparing import compare
    from hushrec.data.catalog import Catalog, Item
    from hushrec.data.events import Events
    from hushrec.data.read_catalog import read_catalog
    from hushrec.data.read_events import read_events
    from hushrec.errors import (
        HushrecError,
        InputError,
        RefusedError,
        UnavailableError,
        VerificationError,
    )
    from hushrec.models.model import Model, Recommendation
    from hushrec.modes.cohorts.client import CohortDevice
    from hushrec.modes.consent.client import Visitor
    from hushrec.modes.encrypted.client import EncryptedClient
    from hushrec.modes.shares.client import Client
    from hushrec.modes.tokens.client import TokenDevice

__version__ = "0.4.0"
__all__ = [
    "Catalog",
    "Client",
    "CohortDevice",
    "EncryptedClient",
    "Events",
    "HushrecError",
    "InputError",
    "Item",
    "Model",
    "Recommendation",
    "RefusedError",
    "TokenDevice",
    "UnavailableError",
    "VerificationError",
    "Visitor",
    "audit",
    "compare",
    "evaluate",
    "load",
    "read_catalog",
    "read_events",
    "refresh",
    "train",
]
_HOMES = {
    "api": ("evaluate", "load", "refresh", "train"),
    "auditing": ("audit",),
    "comparing": ("compare",),
    "data.catalog": ("Catalog", "Item"),
    "data.events": ("Events",),
    "data.read_catalog": ("read_catalog",),
    "data.read_events": ("read_events",),
    "errors": (
        "HushrecError",
        "InputError",
        "RefusedError",
        "UnavailableError",
        "VerificationError",
    ),
    "models.model": ("Model", "Recommendation"),
    "modes.cohorts.client": ("CohortDevice",),
    "modes.consent.client": ("Visitor",),
    "modes.encrypted.client": ("EncryptedClient",),
    "modes.shares.client": ("Client",),
    "modes.tokens.client": ("TokenDevice",),
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"hushrec.{home}"), name)
    raise AttributeError(f"module 'hushrec' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
