"""From a mode's name to its object. A mode is imported only when it is used."""

from importlib import import_module
from typing import TYPE_CHECKING, cast

from hushrec.errors import InputError

if TYPE_CHECKING:
    from hushrec.models.file import Contents
    from hushrec.models.model import Model
    from hushrec.modes.mode import Mode, RestoringMode, ServedMode

DEFAULT_MODE = "shares"
MODES = ("shares", "exact", "consent")
_RESTORING = ("consent",)


def mode_named(name: str) -> "Mode":
    if name not in MODES:
        raise InputError(f"there is no mode {name!r}; choose from {', '.join(MODES)}")
    return cast("Mode", import_module(f"hushrec.modes.{name}.training"))


def model_from(contents: "Contents") -> "Model":
    """Only a mode with model classes of its own is asked, so no other is imported to load one."""
    from hushrec.models.model import Model  # slow to import, and the command starts without it

    if contents.card.mode in _RESTORING:
        return cast("RestoringMode", mode_named(contents.card.mode)).restore(contents)
    return Model(contents)


def served_mode(name: str) -> "ServedMode":
    """Apart from the rest of the mode, since training needs no server or database."""
    return cast("ServedMode", import_module(f"hushrec.modes.{name}.serving"))
