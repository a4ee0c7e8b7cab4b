"""Trials that need nothing of a mode but its `train`, and the models that come out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hushrec.data.alignment import over
from hushrec.evaluation.audit_crowd import PLANTED, Crowd, Places
from hushrec.evaluation.audit_figures import Finding, Numbers, Outcome, Trials
from hushrec.models.model import Model
from hushrec.modes.mode import Settings
from hushrec.progress import track
from hushrec.registry import mode_named

EVERYONE = np.arange(PLANTED)


class Subject:
    """One mode with its settings, and the crowd that it is tried on."""

    def __init__(self, mode: str, crowd: Crowd, settings: Settings) -> None:
        self.mode, self.crowd = mode, crowd
        self.settings = replace(settings, catalog=settings.catalog and crowd.catalog)
        self.public = settings.catalog is not None or settings.public_items

    def trained(self, added: Sequence[Places] | Places = ()) -> Model:
        return mode_named(self.mode).train(self.crowd.joined(added), self.settings)

    def counts(self, model: Model) -> Numbers:
        """The popularity that the model's file holds."""
        return self.by_column(model, model.weights.popularity)

    def by_column(self, model: Model, values: NDArray[np.floating]) -> Numbers:
        """From the model's items to the crowd's, with 0 for one that it does not name."""
        places = np.array([model.catalog.positions.get(id_, -1) for id_ in self.crowd.ids])
        return np.where(places >= 0, values[..., places], 0).astype(float)

    def differences(self, trials: int) -> tuple[Numbers, Places]:
        """What changes in a model when one person joins, for one person after another."""
        people, before = EVERYONE[:trials], self.counts(self.trained())
        after = [
            self.counts(self.trained(self.crowd.hidden[[person]]))
            for person in track(people.tolist(), "Comparing releases")
        ]
        return np.array(after) - before, people

    def listed(self, model: Model, people: Places = EVERYONE) -> Outcome:
        """Ask for a list with each person's rare item as the whole history."""
        crowd, real = self.crowd, self.crowd.ids[: self.crowd.width]

        def shown(history: list[str]) -> list[bool]:
            found = {each.item for each in model.recommend(history, crowd.length, candidates=real)}
            return [id_ in found for id_ in real]

        lists = np.array([shown([crowd.ids[rare]]) for rare in crowd.rare[people]], float)
        # In a small crowd the planted people bend the popular list, which singles nobody out.
        popular = crowd.recovered(np.array([shown([])], float), people)
        guessed = max(popular, key=lambda trials: trials.shares.mean())
        return Outcome(crowd.recovered(lists, people).measured, guessed)

    def with_accounts(self, accounts: Sequence[Places], people: Places = EVERYONE) -> Outcome:
        return self.listed(self.trained([*self.crowd.planted[people], *accounts]), people)

    def rare_items(self, model: Model | None, *, promised: bool, counted: bool = True) -> Finding:
        """How many items with one holder a model betrays: by a count, or by naming a private id.

        Popularity cannot point to any, so its guess is none.
        """
        crowd, shown = self.crowd, np.zeros(PLANTED, bool)
        if model and not self.public:
            shown |= [crowd.ids[rare] in model.catalog for rare in crowd.rare]
        if model and counted:
            shown |= self.counts(model)[crowd.rare] > 0
        outcome = Outcome(Trials(shown.astype(float)), Trials(np.zeros(PLANTED)))
        how = "items with one holder that the model " + ("counts" if self.public else "names")
        return outcome.finding("rare_items", how, 0.0 if promised else None)

    def records(self, how: str) -> Finding:
        """Whoever holds the events looks up who has each rare item."""
        crowd = self.crowd
        held = crowd.joined(crowd.planted)
        interest = over(held, crowd.ids)
        together = (interest[:, crowd.rare].T @ interest).toarray()
        return crowd.read(together, EVERYONE).finding("server", how)
