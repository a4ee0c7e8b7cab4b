"""The shares mode: its models, and its rounds as each node sees them."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import vstack

from hushrec.auditing.floors import SHAPED
from hushrec.auditing.report import Bound, Results
from hushrec.auditing.trials import EVERYONE, Subject
from hushrec.crypto.gram import TILED_MODULUS
from hushrec.crypto.streams import fresh_seeds
from hushrec.errors import InputError, RefusedError
from hushrec.evaluation.audit_crowd import Crowd, without_common
from hushrec.evaluation.audit_figures import (
    Finding,
    Numbers,
    Scores,
    best_auc,
    strongest,
    tightest,
)
from hushrec.models.model import Model
from hushrec.modes.mode import Settings
from hushrec.privacy.budget import Budget, Spend
from hushrec.progress import track
from hushrec.protocols.shares import cycle, upload
from hushrec.protocols.shares.driver import Driver
from hushrec.protocols.shares.keys import NodeKeys
from hushrec.protocols.shares.messages import NODES, Answer, Letter
from hushrec.protocols.shares.node import Node
from hushrec.protocols.shares.notice import Cycle, Notice
from hushrec.protocols.shares.records import MemoryRecords
from hushrec.protocols.shares.release import Release
from hushrec.protocols.shares.tally import Terms, open_totals
from hushrec.protocols.shares.weighting import RADIUS

TRIALS = 6
CYCLES, CANDIDATES = 6, 1000  # half of each cycle's candidates take part
_SHORT = 4  # items: such histories are nearly orthogonal, and most of their weight is on pairs
_ACCOUNTS = 20


def shares(subject: Subject) -> Results:
    crowd, settings = subject.crowd, subject.settings
    # Private ids only take items out of a model, so the trials see more with public ones.
    public = Subject("shares", crowd, replace(settings, public_items=True))
    model = public.trained(crowd.planted)
    assert model.guarantee.budget
    took_part, bound = _took_part(crowd, settings, model.guarantee.budget)
    seen, people = public.differences(TRIALS)
    findings = [
        crowd.read(seen * math.sqrt(crowd.length), people).finding(
            "difference", "two models, before and after they join"
        ),
        took_part,
        public.listed(model).finding("shaped_history", SHAPED),
        public.with_accounts(list(crowd.rare[:, None]) * _ACCOUNTS).finding(
            "extra_accounts", f"that list, after {_ACCOUNTS} more accounts took the item"
        ),
        _parts(crowd),
    ]
    if not subject.public:
        findings.append(subject.rare_items(_named(subject), promised=True, counted=False))
    return Results(findings, bound)


def _named(subject: Subject) -> Model | None:
    with suppress(InputError):  # the same settings have trained before, so no item was named
        return subject.trained(subject.crowd.planted)
    return None


def _parts(crowd: Crowd) -> Finding:
    """Nodes 0 and 1 get the masked vector and one of its two pads. Node 2 gets only the pads."""
    notice = Notice(1, "census", 0, 1, crowd.ids, [len(crowd.ids)])
    tickets = fresh_seeds(len(EVERYONE))
    uploads = upload.split(tickets, upload.encode(notice, tickets, crowd.rows(crowd.hidden)))
    outcomes = []
    for node in NODES[:2]:
        parts = [each[node] for each in uploads]
        share = upload.shares_of(node, notice, parts)
        masked = np.array([np.frombuffer(part.first, "<i8", share.shape[1]) for part in parts])
        seen = without_common((masked + share) // 2)
        outcomes.append(crowd.read(seen * (math.sqrt(crowd.length) / RADIUS), EVERYONE))
    return strongest(outcomes).like_guessing(
        "server", "one node's part of their upload, less its pad"
    )


class _Evidence(NamedTuple):
    """On the candidates, from one round or from a whole cycle."""

    scores: Numbers  # nodes × candidates: log likelihood ratios
    noise: Numbers  # the part of each score that is not the candidate's own
    covariance: Numbers  # among the candidates' scores, under even noise


def _took_part(crowd: Crowd, settings: Settings, budget: Budget) -> tuple[Finding, Bound]:
    """The promise's worst case: a node that knows everyone else's vector, and its own noise."""
    fraction = 1 if settings.fraction is None else settings.fraction
    present = np.arange(CANDIDATES) < CANDIDATES // 2
    planner = cycle.Planner(crowd.catalog, crowd.people + int(present.sum()), budget)
    stages = planner.stages(pairs=settings.model in (None, "ease"))
    todo = cycle.start(stages, fraction, int(time.time()), settings.working_set)
    cycles, guesses = [], []
    for _ in track(range(CYCLES), "Watching the nodes"):
        candidates = _candidates(crowd, planner, todo)
        rounds = _rounds(crowd, planner, todo, candidates, present)
        cycles.append(_Evidence(*(np.sum(parts, axis=0) for parts in zip(*rounds, strict=True))))
        guesses.append(np.append(crowd.shares, np.zeros(len(crowd.rare)))[candidates].sum(axis=1))
    lowest, worst = tightest(_views(cycles, present), budget.delta)
    # A fault in the noise's calibration must not raise what is stated too.
    stated = min(budget.epsilon, budget.lifetime([Spend("", 0, budget.sigma(fraction))])[0])
    finding = worst.outcome(np.concatenate(guesses)).finding(
        "took_part",
        "a node that knows everyone else, and its own noise",
        best_auc(stated, budget.delta),
    )
    return finding, Bound(lowest, stated, budget.delta, len(worst.values))


def _views(cycles: list[_Evidence], present: NDArray[np.bool_]) -> list[Scores]:
    """Candidates share items, so their scores are worth fewer than their number (Satterthwaite)."""
    scores, noise, covariances = (np.array(parts) for parts in zip(*cycles, strict=True))
    contrast = np.where(present, 1 / present.sum(), -1 / (~present).sum()) / len(cycles)
    total = covariances.trace(axis1=1, axis2=2).sum()
    freedom = total**2 / np.square(covariances).sum()
    gap = abs((covariances @ contrast @ contrast).sum()) * scores[:, 0].size / total
    variances, everyone = np.square(noise).mean(axis=(0, 2)), np.tile(present, len(cycles))
    return [Scores(scores[:, k].ravel(), everyone, variances[k], freedom, gap) for k in NODES]


def _candidates(crowd: Crowd, planner: cycle.Planner, todo: Cycle) -> NDArray[np.intp]:
    """Short histories, of items that every round is likely to cover."""
    last = planner.notice(msgspec.structs.replace(todo, stages=todo.stages[-1:]), 1, 0, [])
    if len(todo.stages) == 1:  # no census comes first, so these are the very items
        pool = np.flatnonzero(np.isin(crowd.ids, last.items))
    else:
        pool = np.arange(math.ceil(0.8 * last.width))
    return pool[crowd.drawn(CANDIDATES, min(_SHORT, len(pool)), np.ones(len(pool)))]


def _rounds(
    crowd: Crowd,
    planner: cycle.Planner,
    todo: Cycle | None,
    candidates: NDArray[np.intp],
    present: NDArray[np.bool_],
) -> Iterator[_Evidence]:
    """One cycle, as a site runs it. An absent candidate's vector is made, and never sent."""
    nodes, releases = _WatchedNodes(planner.budget), list[Release]()
    interest = vstack([crowd.rows(candidates), crowd.real]).tocsr()
    sent = np.append(present, np.ones(crowd.people, bool))
    columns = {id_: column for column, id_ in enumerate(crowd.ids)}
    while todo and todo.stages:
        notice = planner.notice(todo, len(releases) + 1, todo.started, releases)
        reported = interest[:, [columns[id_] for id_ in notice.items]]
        vectors = upload.encode(notice, tickets := fresh_seeds(len(sent)), reported)
        releases.append(nodes.run(notice, tickets[: sent.sum()], vectors[sent]))
        yield _weighed(notice, nodes.seen(notice), vectors[:, : notice.width].astype(float), sent)
        todo = notice.then


def _weighed(notice: Notice, seen: Numbers, vectors: Numbers, sent: NDArray[np.bool_]) -> _Evidence:
    """Take everyone else out of the totals, and measure what is left along each candidate."""
    own, overlaps = vectors[:CANDIDATES], vectors[:CANDIDATES] @ vectors[:CANDIDATES].T
    if notice.kind == "census":
        noise = seen - vectors[sent].sum(axis=0)
        along, variance = noise @ own.T, np.square(noise).mean(axis=1)
    else:
        upper = np.zeros((len(seen), notice.width, notice.width))
        upper[:, *np.triu_indices(notice.width)] = seen
        noise = upper + np.triu(upper, 1).mT - vectors[sent].T @ vectors[sent]
        along, variance = (own @ noise * own).sum(axis=2), 2 * np.square(noise).mean(axis=(1, 2))
        overlaps **= 2
    # Rounds weigh by the noise that they are found to have, so a fault in a small one shows too.
    variance = variance[:, None] + 1
    scores = (along + (sent[:CANDIDATES] - 0.5) * overlaps.diagonal()) / variance
    return _Evidence(scores, along / variance, overlaps / variance.mean())


class _WatchedNodes:
    """Three real nodes, and the answers that they send each other at a round's close."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self._keys = budget, NodeKeys.fresh_set()
        self._answers: dict[int, Answer] = {}
        parties = [
            (Node(k, budget, time.time), MemoryRecords(keep_parts=False)) for k in self._keys
        ]
        self._driver = Driver([partial(self._step, *party) for party in parties])

    def run(self, notice: Notice, tickets: list[bytes], vectors: NDArray[np.int64]) -> Release:
        self._driver.open(notice)
        for start in range(0, len(tickets), size := upload.batch_size(notice)):
            batch = upload.split(tickets[start : start + size], vectors[start : start + size])
            if refusal := next(filter(None, self._driver.submit(notice.number, batch)), None):
                raise RefusedError(f"the nodes refused an upload: {refusal}")
        return self._driver.close(notice.number)[0].release

    def seen(self, notice: Notice) -> Numbers:
        """For each node, the totals less its own noise. Centring is not yet undone in these."""
        opened = open_totals(answer.values for answer in self._answers.values())
        terms, zeros, rows = Terms(notice, self._budget, TILED_MODULUS), np.zeros_like(opened), []
        for keys in self._keys:
            # With one key for both peers the mask is zero, so a total of zero answers the noise.
            unmasked = replace(keys, shared=dict.fromkeys(keys.shared, keys.own))
            own = terms.answer(unmasked, self._answers[keys.node].roster, zeros)
            rows.append(opened - open_totals([own, zeros.tobytes(), zeros.tobytes()]))
        return np.array(rows, float)

    def _step(self, node: Node, records: MemoryRecords, letters: list[Letter]) -> list[Letter]:
        sent = node.step(records, letters)
        self._answers |= {each.sender: each.body for each in sent if isinstance(each.body, Answer)}
        return sent
