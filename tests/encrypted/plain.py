"""The encrypted mode's computation in the clear, and the real one beside it."""

import math

import numpy as np

from hushrec.crypto.homomorphic.scheme import scheme_named
from hushrec.privacy.budget import Budget
from hushrec.protocols.encrypted import profile, request
from hushrec.protocols.encrypted.joint import Side
from hushrec.protocols.encrypted.profile import SCALE
from hushrec.protocols.padding import SPARE
from hushrec.protocols.pair import Terms

BUDGET = Budget(8.0, 1e-6)


def profiles(members, items, ratings=False, seed=0):
    random = np.random.default_rng(seed)
    interest = (random.random((members, items)) < 0.4) * random.choice([0.3, 1], (members, items))
    stars = (interest > 0) * random.integers(1, 6, interest.shape)
    rows = zip(interest, stars, strict=True)
    return np.array([profile.profile_of(row, own if ratings else None) for row, own in rows])


def similarities(everyone, asker):
    tastes = everyone[:, 0, :-SPARE]
    found = tastes @ tastes[asker]
    found[asker] = 0
    return found


def answer(terms, everyone, asker):
    near = similarities(everyone, asker)
    threshold = (terms.similarity or 0) * SCALE**2
    if not terms.similarity:
        low, high = 0, 2 * request.START
        for step in range(6):
            middle = (low + high) // 2
            enough = (near[step % 3 :: 3] >= middle).sum() >= math.ceil(terms.neighbours / 3)
            low, high = (middle, high) if enough else (low, middle)
        threshold = (low + high) // 2
    chosen = everyone[near >= threshold, :, :-SPARE]
    return [*chosen.sum(axis=0).ravel(), len(chosen)]


def sides(name="bfv"):
    return [Side(scheme_named(name)(), leads=leads) for leads in (True, False)]


def shares_of_answers(terms: Terms, everyone, askers):
    members, blocks, width = everyone.shape
    halves = [profile.split(own) for own in everyone]
    first = [profile.masked_share(half, blocks) for half, _ in halves]
    second = [profile.seeded_share(seed, (blocks, width)) for _, seed in halves]
    rows = (
        request.Rows.of(np.array(own)[:, :, :-SPARE], members, blocks, width - SPARE)
        for own in (first, second)
    )
    pairs = zip(sides(terms.scheme), rows, strict=True)
    return request.run_together(*(request.respond(side, terms, own, askers) for side, own in pairs))
