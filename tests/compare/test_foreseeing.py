"""The shortcuts must give what the real protocols give."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from hushrec.data.catalog import Catalog
from hushrec.data.histories import Histories
from hushrec.modes.encrypted import training as encrypted
from hushrec.modes.encrypted.foreseeing import Foreseen
from hushrec.modes.mode import Settings
from hushrec.modes.shares import training as shares
from hushrec.modes.shares.evidence import releases_of
from hushrec.modes.shares.foreseeing import foresee
from hushrec.privacy.budget import Budget
from hushrec.protocols.encrypted import request

BUDGET = Budget(8.0, 1e-6)
ITEMS = [f"i{k:02}" for k in range(40)]
CATALOG = Catalog.of_ids(ITEMS)


def crowd(people):
    chosen = np.random.default_rng(0).random((people, len(ITEMS))) < np.linspace(0.6, 0.05, 40)
    interest = csr_array(chosen.astype(np.float32))
    return Histories([f"u{k:04}" for k in range(people)], ITEMS, interest)


def in_order(release):
    return release.totals[np.argsort(release.items)] if release.kind == "census" else release.totals


def test_without_noise_the_shares_totals_are_the_real_ones(no_noise):
    real = shares.train(crowd(1024), Settings(catalog=CATALOG))
    foreseen = foresee(crowd(1024), CATALOG, BUDGET).model
    for ours, theirs in zip(releases_of(foreseen), releases_of(real), strict=True):
        assert (ours.kind, ours.people, ours.noise) == (theirs.kind, theirs.people, theirs.noise)
        assert in_order(ours) == pytest.approx(in_order(theirs), rel=0.01, abs=0.2)
    assert foreseen.scores(ITEMS[:3]) == pytest.approx(real.scores(ITEMS[:3]), abs=0.01)
    assert not foreseen.guarantee.private


def test_a_sliced_census_counts_each_person_in_one_slice(no_noise, monkeypatch):
    monkeypatch.setattr("hushrec.protocols.shares.plan.LARGEST_SLICE", 20)
    census = releases_of(foresee(crowd(4000), CATALOG, BUDGET).model)[0]
    assert (census.sizes, sum(census.people)) == ([20, 20], 4000)
    assert np.corrcoef(in_order(census), crowd(4000).interest.sum(axis=0))[0, 1] > 0.9


def test_the_shares_totals_have_the_real_noise():
    unused = Catalog.of_ids([*ITEMS, *(f"x{k}" for k in range(600))])
    census = releases_of(foresee(crowd(400), unused, BUDGET).model)[0]
    noise = census.totals[[item not in CATALOG for item in census.items]]
    assert noise.std() == pytest.approx(census.noise, rel=0.2)


def test_without_noise_the_encrypted_answers_are_the_real_ones(monkeypatch):
    monkeypatch.setattr(request, "noised", lambda scale, *shape: np.zeros(shape, np.int64))
    members, settings = crowd(60), Settings(catalog=CATALOG, neighbours=12)
    real = encrypted.rehearse(members, settings, ["u0003", "u0040"])
    foreseen = Foreseen(members, settings, [3, 40])
    for user, tally in real.tallies.items():
        assert 3 < foreseen.answers[user][-1] < 30
        assert np.array_equal(foreseen.for_user(user).tally.tastes, tally.tastes)


def test_an_encrypted_answer_has_both_servers_noise():
    catalog = Catalog.of_ids([*ITEMS, *(f"x{k}" for k in range(3000))])
    foreseen = Foreseen(crowd(60), Settings(catalog=catalog), [3])
    assert foreseen.for_user("u0003").tally.tastes[40:].std() == pytest.approx(1, abs=0.08)
