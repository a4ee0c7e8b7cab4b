"""From a mode's name to its object. A mode is imported only when it is used."""

from importlib import import_module
from typing import TYPE_CHECKING, cast

from hushrec.errors import InputError

if TYPE_CHECKING:
    from hushrec.models.file import Contents
    from hushrec.models.model import Model
    from hushrec.modes.mode import Mode, RestoringMode, ServedMode

DEFAULT_MODE = "shares"
MODES = ("shares", "encrypted", "tokens", "consent", "cohorts", "exact")
SERVED_MODES = MODES[:-1]
_RESTORING = ("consent", "cohorts")
_BENEATH = {"cohorts": ("consent",)}  # whose routes a mode's site answers too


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


def served_modes(name: str) -> "list[ServedMode]":
    """Apart from the rest of the mode, since training needs no server or database."""
    names = (*_BENEATH.get(name, ()), name)
    return [cast("ServedMode", import_module(f"hushrec.modes.{each}.serving")) for each in names]
