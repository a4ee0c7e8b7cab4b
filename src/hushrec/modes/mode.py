"""What every mode offers, and the settings that it is trained with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from hushrec.data.catalog import Catalog, Item
from hushrec.data.histories import Histories
from hushrec.errors import InputError
from hushrec.models.file import Contents
from hushrec.models.model import Model

if TYPE_CHECKING:
    from litestar import Router

    from hushrec.site.site import Site

_OWNERS = {
    "scheme": "encrypted",
    "neighbours": "encrypted",
    "similarity": "encrypted",
    "minting": "tokens",
    "projection": "cohorts",
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None leaves a choice to the mode, which refuses a setting that it cannot honour."""

    model: str | None = None
    catalog: Catalog | None = None
    public_items: bool = False  # whether the ids in the events may be named though uncatalogued
    epsilon: float | None = None
    working_set: int | None = None  # the most items whose pairs are counted
    delta: float | None = None
    fraction: float | None = None  # of the year's budget
    base: Model | None = None  # an earlier model, whose releases and spending carry over
    scheme: str | None = None  # of homomorphic encryption
    neighbours: int | None = None  # about how many members stand behind an answer
    similarity: float | None = None  # a fixed threshold for a neighbour, instead of their number
    minting: str | None = None  # how items get their tokens
    projection: int | None = None  # how many items members are compared on

    def for_mode(self, mode: str) -> "Settings":
        """These settings, once a caller's mistakes in them are ruled out."""
        if not isinstance(self.base, Model | None):
            raise InputError("the base must be a Model: pass hushrec.load(...)")
        for option, owner in _OWNERS.items():
            if getattr(self, option) is not None and mode != owner:
                raise InputError(f"--{option} is for --mode {owner}; drop it, or use that mode")
        return self

    def model_among(self, mode: str, names: list[str]) -> str | None:
        if self.model is not None and self.model not in names:
            raise InputError(
                f"the {mode} mode has no model {self.model!r}; choose from {', '.join(names)}"
            )
        if self.model == "content" and not any(
            item.title or item.text or item.categories for item in self.catalog or ()
        ):
            raise InputError("the content model needs titles, text or categories; give --catalog")
        return self.model

    def refuse_noise(self, mode: str) -> None:
        """For a mode that adds none."""
        for option in "epsilon", "delta", "fraction", "base", "working_set":
            if getattr(self, option) is not None:
                raise InputError(
                    f"the {mode} mode adds no noise, so --{option.replace('_', '-')} does not"
                    " apply; drop it, or use --mode shares"
                )

    def catalog_for(self, histories: Histories) -> Catalog:
        """The catalog's items, and those of the events if there is none or they are public."""
        if self.catalog is None:
            return Catalog.of_ids(histories.items)
        unlisted = [id_ for id_ in histories.items if id_ not in self.catalog]
        if self.public_items:
            return Catalog([*self.catalog, *map(Item, unlisted)])
        if len(unlisted) == len(histories.items):
            raise InputError(
                "none of the events' items is in the catalog; check that both use the same ids,"
                " and name the id column with --item-column or --catalog-item-column"
            )
        return self.catalog


class Mode(Protocol):
    """An answer to the question: who may see a person's history?"""

    def train(self, histories: Histories, settings: Settings) -> Model:
        """Run the mode's real protocol, with every party in this process."""

    def refresh(self, model: Model, catalog: Catalog) -> Model:
        """Fit the model again for a changed catalog, without reading any history."""


@runtime_checkable
class AnsweringMode(Protocol):
    """A mode that makes no model, and pays for each list."""

    def usual_askers(self, histories: Histories, settings: Settings) -> int: ...

    def rehearse(self, histories: Histories, settings: Settings, askers: Sequence[str]) -> Model:
        """Run the real protocol for these users, with every party in this process."""


class RestoringMode(Protocol):
    def restore(self, contents: Contents) -> Model:
        """The model that these contents describe, as the class that can score it."""


class ServedMode(Protocol):
    def routes(self, site: "Site") -> "list[Router]":
        """The mode's own routes for this party. It also gives `site` its background work."""
