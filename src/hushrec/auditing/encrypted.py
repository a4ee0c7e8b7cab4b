"""The encrypted mode: real answers from its two servers, and what each holds on the way."""

import math
from typing import NamedTuple

import numpy as np

from hushrec.auditing.report import Bound, Results
from hushrec.auditing.trials import EVERYONE, Subject
from hushrec.crypto.homomorphic.scheme import (
    Decrypt,
    Message,
    Product,
    Residues,
    Scheme,
    scheme_named,
)
from hushrec.data.histories import Histories
from hushrec.evaluation import audit_figures as figures
from hushrec.evaluation.audit_crowd import Crowd, Places, without_common
from hushrec.evaluation.audit_figures import Finding, Numbers, Scores
from hushrec.models.sparse import compact
from hushrec.modes.encrypted.training import terms_for, upload
from hushrec.progress import track
from hushrec.protocols.encrypted import request
from hushrec.protocols.encrypted.joint import Side, Steps
from hushrec.protocols.encrypted.profile import SCALE
from hushrec.protocols.encrypted.request import WIDE, Rows
from hushrec.protocols.pair import Terms


class Effort(NamedTuple):
    targets: int
    answers: int  # about each of them
    candidates: int  # for the bound on ε: so many members, and as many who stay away
    repeats: int  # answers about those


EFFORT = {
    "bfv": Effort(5, 100, 64, 64),
    "elgamal": Effort(3, 10, 32, 12),
    "paillier": Effort(2, 2, 32, 3),
}


def encrypted(subject: Subject) -> Results:
    crowd = subject.crowd
    terms = terms_for(crowd.joined(), subject.settings)
    targets, answers, *_ = EFFORT[terms.scheme]
    people, unit = EVERYONE[:targets], SCALE / math.sqrt(crowd.length + 1)
    askers, asking = list(crowd.rare[people, None]), np.repeat(people, answers)
    before = answers_for(terms, crowd.joined(askers), crowd.ids, crowd.people + people, people)
    members = crowd.joined([*askers, *crowd.planted[people]])
    after = answers_for(
        terms, members, crowd.ids, crowd.people + asking, crowd.people + targets + asking
    )
    seen = (after.opened / unit).reshape(targets, answers, -1)
    took_part, bound = _took_part(terms)
    decrypted = figures.strongest(crowd.read(view / unit, asking) for view in after.unmasked)
    findings = [
        crowd.read(seen[:, 0] - before.opened / unit, people).finding(
            "difference", "two answers, before and after they join"
        ),
        took_part,
        crowd.read(np.vstack(list(seen)), asking).finding(
            "shaped_history", "one answer for an item that only they have"
        ),
        crowd.read(seen.mean(axis=1), people).finding(
            "extra_accounts", f"the mean of {answers} such answers"
        ),
        _profiles(crowd, terms, unit),
        decrypted.like_guessing("server", "what one server decrypts, if it knows everyone else"),
    ]
    return Results(findings, bound)


class _Answers(NamedTuple):
    opened: Numbers  # answers × columns, as the asker gets them
    noise: Numbers  # servers × answers × columns: what each added
    unmasked: Numbers  # likewise: what each can make of the partner's reply, about one member


class _WatchedScheme:
    """A real scheme that notes what it decrypts."""

    def __init__(self, scheme: Scheme) -> None:
        self._scheme, self.multiply = scheme, scheme.multiply
        self.most_askers, self.most_entries = scheme.most_askers, scheme.most_entries
        self.decrypted: list[Residues] = []

    def encrypt(self, product: Product, vectors: Residues) -> tuple[Message, Decrypt]:
        message, decrypt = self._scheme.encrypt(product, vectors)

        def watched(reply: Message) -> Residues:
            self.decrypted.append(decrypt(reply))
            return self.decrypted[-1]

        return message, watched


class _Watched(Side):
    """Remembers its last product, which is the neighbours' sum."""

    def __init__(self, scheme: Scheme, *, leads: bool) -> None:
        self._watched = _WatchedScheme(scheme)
        super().__init__(self._watched, leads=leads)

    def times(self, vectors: Residues, matrix: Residues, modulus: int) -> Steps[Residues]:
        self._chosen, self._watched.decrypted = vectors.astype(np.int64), []
        self.product = yield from super().times(vectors, matrix, modulus)
        return self.product

    def unmasked(self, own: Rows, other: Rows, members: Places) -> Numbers:
        """Solve each reply for one member's profile, given the others'. Its mask prevents that."""
        profiles = request.added_up(own.whole, other.whole)
        factors = self._chosen[np.arange(len(members)), members, None]
        others = self._chosen @ profiles - factors * profiles[members]
        rest = (sum(self._watched.decrypted) + self._chosen @ own.whole - others) % WIDE
        inverses = np.array([[pow(int(factor), WIDE - 2, WIDE)] for factor in factors.ravel()])
        return _signed(rest * inverses % WIDE)


def answers_for(
    terms: Terms, members: Histories, items: list[str], askers: Places, about: Places
) -> _Answers:
    """An asker who comes again stands for another account, or for the same in a later round."""
    rows, width = upload(members, items, terms), len(items)
    sides = [_Watched(scheme_named(terms.scheme)(), leads=leads) for leads in (True, False)]
    size, opened, noise, read = request.batch_size(sides[0], len(members.users), width), [], [], []
    for start in track(range(0, len(askers), size), "Answering"):
        batch = slice(start, start + size)
        views = list(zip(sides, rows, rows[::-1], strict=True))
        steps = (request.respond(side, terms, own, list(askers[batch])) for side, own, _ in views)
        halves = np.array(request.run_together(*steps))[:, :, :width]
        opened.append(request.added_up(*halves))
        noise.append(_signed(halves - np.array([side.product[:, :width] for side in sides])))
        read.append([side.unmasked(own, other, about[batch]) for side, own, other in views])
    return _Answers(np.vstack(opened).astype(float), np.hstack(noise), np.hstack(read))


def _signed(residues: Residues) -> Numbers:
    return request.added_up(residues, np.zeros_like(residues)).astype(float)


def _profiles(crowd: Crowd, terms: Terms, unit: float) -> Finding:
    held = upload(crowd.joined(crowd.planted), crowd.ids, terms)
    views = (without_common(_signed(rows.whole[crowd.people :])) / unit for rows in held)
    worst = figures.strongest(crowd.read(view, EVERYONE) for view in views)
    return worst.like_guessing("server", "one server's half of their profile")


def _took_part(terms: Terms) -> tuple[Finding, Bound]:
    """The promise's worst case: an asker who works with one server, and so knows its noise.

    Each candidate has just enough of the asker's one item to be a neighbour, and puts the rest of
    their weight on an item of their own. So their columns of an answer are independent trials.
    """
    _, _, count, repeats = EFFORT[terms.scheme]
    count = min(count, max(terms.neighbours // 3, 1))  # few enough that all are chosen
    near = min((terms.similarity or 0) + 0.03, 1)
    interest = np.zeros((max(count + 1, request.FEWEST_MEMBERS), 2 * count + 1))
    interest[: count + 1] = np.eye(count + 1, 2 * count + 1) * math.sqrt(1 - near**2)
    interest[: count + 1, 0] = near
    users, names = ([f"{number:03}" for number in range(size)] for size in interest.shape)
    members = Histories(users, names, compact(interest), {}, compact(interest))
    asker = np.zeros(repeats, np.intp)
    answers = answers_for(terms, members, names, asker, asker)
    present = np.tile(np.arange(2 * count) < count, repeats)
    views = [
        Scores.independent((answers.opened - n)[:, 1:].ravel(), present) for n in answers.noise
    ]
    epsilon, delta = terms.budget.epsilon, terms.budget.delta
    lowest, worst = figures.tightest(views, delta)
    outcome = worst.outcome(np.zeros(len(present)))  # all their items are as popular
    how = "one answer, less the noise of a server that helps"
    finding = outcome.finding("took_part", how, figures.best_auc(epsilon, delta))
    return finding, Bound(lowest, epsilon, delta, len(present))
