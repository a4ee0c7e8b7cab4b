"""A trained model of a table, and its file: arrays and JSON in a safetensors container."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
import pandas as pd
import safetensors.numpy
from msgspec import Meta

from hushrec.data.labels import Floats
from hushrec.data.output import read_bytes, save_bytes
from hushrec.data.read_table import Format
from hushrec.errors import InputError
from hushrec.models.file import LARGEST_FILE, Arrays, checking, from_json_array, json_array
from hushrec.privacy.calibration import epsilon_of_rho
from hushrec.tables.encoding import Count, Numbers, Summary
from hushrec.tables.ensemble import Ensemble
from hushrec.tables.examples import Examples, Input, Target, open_sheet
from hushrec.tables.forest import Forest
from hushrec.tables.meaning import Names, listed
from hushrec.tables.network import Network
from hushrec.tables.private import Additive
from hushrec.tables.results import Report, Result, scored

T = TypeVar("T", Forest, Network, Additive)
FORMAT_VERSION = 1
_FORMAT_KEY = "hushrec-table-model"


class Privacy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the first training and all its updates have cost together."""

    rho: Annotated[float, Meta(gt=0, le=1e6)]
    delta: Annotated[float, Meta(ge=1e-12, le=1e-6)]

    @property
    def epsilon(self) -> float:
        return round(epsilon_of_rho(self.rho, self.delta), 6)


class Card(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    inputs: Annotated[list[Input], Meta(min_length=1)]
    targets: Annotated[list[Target], Meta(min_length=1)]
    person: str | None
    privacy: Privacy | None


@dataclass(frozen=True, repr=False)
class TableModel:
    card: Card
    predictors: Sequence[Ensemble | Additive]  # one for each target

    def __repr__(self) -> str:
        return f"<a model of {[t.name for t in self.card.targets]} from a table>"

    @property
    def guarantee(self) -> str:
        if (privacy := self.card.privacy) is None:
            return "This model is not private: it holds values from the table, so keep it as safe."
        whose = (
            f"each {self.card.person!r}, with all their rows" if self.card.person else "each row"
        )
        return (
            f"This model is differentially private, with ε={privacy.epsilon:.3g} and"
            f" δ={privacy.delta:g} for {whose}, over all its training so far."
            + ("" if self.card.person else " If a person can have several, give --person.")
        )

    def predict(
        self,
        source: Any,
        *,
        model: str | None = None,
        keep: Names = (),
        form: Format | None = None,
        decimal: str | None = None,
    ) -> pd.DataFrame:
        """For each row, in order: the columns to `keep`, and each target's probability.

        `model` is "forest" or "network"; by default, their ensemble. A pandas index is kept.
        """
        frame = self.predict_and_score(source, model, keep, form, decimal)[0]
        return frame.set_axis(source.index) if isinstance(source, pd.DataFrame) else frame

    def score(
        self, source: Any, *, form: Format | None = None, decimal: str | None = None
    ) -> Report:
        """How well the model does on a table that holds the targets."""
        report = self.predict_and_score(source, None, (), form, decimal)[1]
        if not report.results:
            raise InputError("no row of the table has a target; add the targets' columns")
        return report

    def predict_and_score(
        self, source: Any, model: str | None, keep: Names, form: Format | None, decimal: str | None
    ) -> tuple[pd.DataFrame, Report]:
        """The report is empty unless the table has the targets too."""
        inputs, is_frame = self.card.inputs, not isinstance(source, str | os.PathLike)
        names = [column.name for column in inputs]
        with open_sheet(source, form, names, decimal, every_row=is_frame) as sheet:
            examples = sheet.examples(inputs, [t for t in self.card.targets if sheet.has(t.name)])
            kept = {n: sheet.labels(sheet.name(n, "--keep")).tolist() for n in listed(keep)}
        found, frame = self.probabilities(examples), pd.DataFrame(kept)
        for target, by_model in found.items():
            if model is not None and model not in by_model:
                raise InputError(f"this model has no {model!r}; choose {' or '.join(by_model)}")
            frame[f"{target} probability"] = by_model[model or list(by_model)[-1]]
        scores = scored(examples.outcomes, found, examples.outcomes)
        results = [Result("given", *key, each, None) for key, each in scores.items()]
        return frame, Report.of(results, len(examples) if results else 0)

    def probabilities(self, examples: Examples) -> dict[str, dict[str, Floats]]:
        pairs = zip(self.card.targets, self.predictors, strict=True)
        return {target.name: predictor.predict(examples.columns) for target, predictor in pairs}

    def save(self, path: str | os.PathLike[str]) -> None:
        arrays: Arrays = {_FORMAT_KEY: np.array([FORMAT_VERSION], np.int32)}
        arrays["card"] = json_array(self.card)
        for at, predictor in enumerate(self.predictors):
            parts: list[object] = [predictor]
            if isinstance(predictor, Ensemble):
                arrays[f"{at}.columns"] = json_array((predictor.rows, predictor.summaries))
                parts = [predictor.forest, predictor.network]
            for part in parts:
                prefix = f"{at}.{type(part).__name__.lower()}"
                arrays |= {f"{prefix}.{n}": np.ascontiguousarray(a) for n, a in vars(part).items()}
        save_bytes(path, safetensors.numpy.save(arrays))


def load(path: str | os.PathLike[str]) -> TableModel:
    """Nothing in the file is run, and all of it is checked before it is used."""
    data = read_bytes(path, "a model that `hushrec table train` wrote", LARGEST_FILE)
    with checking(path):
        arrays = safetensors.numpy.load(data)
        version = arrays[_FORMAT_KEY].item() if "hushrec-model" not in arrays else None
        if version is not None and version <= FORMAT_VERSION:
            card = from_json_array(arrays["card"], Card)
            return TableModel(
                card, [_predictor(arrays, at, card) for at in range(len(card.targets))]
            )
    if version is None:
        raise InputError(
            f"{path}: this model recommends items; name one from `hushrec table train`"
        )
    raise InputError(f"{path}: a newer hushrec wrote this model (format {version}); upgrade")


def _predictor(arrays: Arrays, at: int, card: Card) -> Ensemble | Additive:
    def part(kind: type[T], width: int) -> T:
        found = kind(*(arrays[f"{at}.{kind.__name__.lower()}.{f.name}"] for f in fields(kind)))
        found.check(width)
        return found

    kinds = [column.kind for column in card.inputs]
    if card.privacy is not None:
        if not set(kinds) <= {"either", "code"}:
            raise ValueError("a private model takes no column's kind from the rows")
        return part(Additive, len(kinds))
    rows, summaries = from_json_array(arrays[f"{at}.columns"], tuple[Count, list[Summary]])
    if kinds != ["number" if isinstance(s, Numbers) else "category" for s in summaries]:
        raise ValueError("the summaries do not match the columns")
    width = sum(summary.width for summary in summaries)
    return Ensemble(summaries, rows, part(Forest, width), part(Network, width))
