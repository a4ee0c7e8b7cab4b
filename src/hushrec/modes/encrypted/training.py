"""The protocol with both servers in this process, to see what a site's members would get."""

from collections.abc import Iterator, Sequence
from typing import NoReturn

import numpy as np
from msgspec.structs import replace

from hushrec.crypto.homomorphic.scheme import scheme_named
from hushrec.data.alignment import over, ratings_over
from hushrec.data.catalog import Catalog
from hushrec.data.histories import Histories
from hushrec.errors import InputError
from hushrec.models.model import Model
from hushrec.modes.encrypted.answered import AnsweredModel, Tally, public_contents
from hushrec.modes.mode import Settings
from hushrec.privacy.budget import DEFAULT_EPSILON, Budget
from hushrec.progress import track
from hushrec.protocols.encrypted import profile, request
from hushrec.protocols.encrypted.columns import Columns
from hushrec.protocols.encrypted.joint import Side
from hushrec.protocols.encrypted.request import FEWEST_MEMBERS, MOST_MEMBERS, Rows
from hushrec.protocols.padding import SPARE
from hushrec.protocols.pair import Terms

# Askers × members × items that take about two minutes, and the fewest askers worth a figure
_USUAL_WORK = {"bfv": (3e8, 16), "elgamal": (6e6, 4), "paillier": (1e6, 1)}
_USUAL_ASKERS = 192


def train(histories: Histories, settings: Settings) -> NoReturn:
    raise InputError(
        "the encrypted mode makes no model: its two servers answer each member. Try it with"
        " `hushrec evaluate --mode encrypted`, or run it with `hushrec init --mode encrypted`"
    )


def refresh(model: Model, catalog: Catalog) -> NoReturn:
    raise InputError("an encrypted site follows its catalog; use `hushrec catalog import`")


def usual_askers(histories: Histories, settings: Settings) -> int:
    terms = terms_for(histories, settings)
    work, fewest = _USUAL_WORK[terms.scheme]
    each = len(histories.users) * min(len(histories.items), terms.working_set)
    return int(np.clip(work // max(each, work / _USUAL_ASKERS), fewest, _USUAL_ASKERS))


def rehearse(histories: Histories, settings: Settings, askers: Sequence[str]) -> Model:
    """Everyone uploads, and `askers` are answered."""
    terms, catalog = terms_for(histories, settings), settings.catalog_for(histories)
    items = columns_for(histories, catalog, terms).items
    places = {user: place for place, user in enumerate(histories.users)}
    known = [user for user in askers if user in places]
    answers = answers_for(terms, upload(histories, items, terms), [places[user] for user in known])
    model = Rehearsal(public_contents(catalog, terms))
    model.predicts_ratings = terms.ratings
    model.tallies = {
        user: Tally.of(totals, items, catalog, terms)
        for user, totals in zip(known, answers, strict=True)
    }
    return model


class Rehearsal(AnsweredModel):
    """Stands for every asker's device."""

    tallies: dict[str, Tally]

    def for_user(self, user: str) -> Model:
        return self.holding(self.tallies.get(user))


def terms_for(histories: Histories, settings: Settings) -> Terms:
    if settings.fraction is not None:
        raise InputError("in the encrypted mode ε is for each answer, so --fraction does not apply")
    if not FEWEST_MEMBERS <= len(histories.users) <= MOST_MEMBERS:
        raise InputError(
            f"the encrypted mode takes from {FEWEST_MEMBERS} to {MOST_MEMBERS:,} members, and these"
            f" events have {len(histories.users):,}; use another --mode"
        )
    ratings = settings.model_among("encrypted", ["neighbours", "ratings"]) == "ratings"
    if ratings and histories.ratings is None:
        raise InputError("these events have no ratings; name their column with --value-column")
    epsilon = DEFAULT_EPSILON if settings.epsilon is None else settings.epsilon
    budget = Budget.for_people(epsilon, MOST_MEMBERS)
    scheme_named(settings.scheme or "bfv")
    return Terms.checked(
        budget if settings.delta is None else Budget(budget.epsilon, settings.delta),
        scheme=settings.scheme,
        neighbours=settings.neighbours,
        similarity=settings.similarity,
        working_set=settings.working_set,
        ratings=ratings,
    )


def columns_for(histories: Histories, catalog: Catalog, terms: Terms) -> Columns:
    """A site with more items than columns must know which are popular. Here the events say."""
    if not any(item.popularity for item in catalog):
        counts = zip(catalog, over(histories, catalog.ids).sum(axis=0).tolist(), strict=True)
        catalog = Catalog(replace(item, popularity=count) for item, count in counts)
    return Columns().following(catalog, terms.working_set)


def upload(histories: Histories, items: list[str], terms: Terms) -> list[Rows]:
    matrices = [over(histories, items), ratings_over(histories, items) if terms.ratings else None]
    members, shape = len(histories.users), (1 + terms.ratings, len(items) + SPARE)
    halves = [
        profile.split(
            profile.profile_of(*(m[[row]].toarray()[0] for m in matrices if m is not None))
        )
        for row in track(range(members), "Uploading")
    ]
    first = (profile.masked_share(half, shape[0]) for half, _ in halves)
    second = (profile.seeded_share(seed, shape) for _, seed in halves)
    return [
        Rows.of((share[:, : len(items)] for share in own), members, shape[0], len(items))
        for own in (first, second)
    ]


def answers_for(terms: Terms, rows: list[Rows], askers: list[int]) -> Iterator[profile.Integers]:
    sides = [Side(scheme_named(terms.scheme)(), leads=leads) for leads in (True, False)]
    size = request.batch_size(sides[0], *rows[0].tastes.shape)
    for start in track(range(0, len(askers), size), "Answering"):
        steps = (
            request.respond(side, terms, own, askers[start : start + size])
            for side, own in zip(sides, rows, strict=True)
        )
        yield from request.added_up(*request.run_together(*steps))
