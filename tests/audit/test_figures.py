"""The audit's statistics, on draws whose truth is known."""

import numpy as np
import pytest
from scipy.stats import binomtest

from hushrec.evaluation.audit_figures import Scores, Trials
from hushrec.privacy.calibration import sigma_for


@pytest.mark.parametrize("epsilon", [1, 8])
def test_the_bound_is_near_the_truth_and_seldom_over_it(epsilon):
    random, present = np.random.default_rng(0), np.arange(6000) < 3000
    sigma = sigma_for(epsilon, 1e-6)
    draws = (present + random.normal(0, sigma, len(present)) for _ in range(200))
    bounds = np.array([Scores.independent(d, present).epsilon(1e-6, 0.05) for d in draws])
    assert (bounds > epsilon).mean() < 0.05
    assert np.median(bounds) > 0.7 * epsilon


def test_scores_that_say_nothing_bound_nothing():
    values, present = np.random.default_rng(0).normal(size=1000), np.arange(1000) < 500
    assert Scores.independent(values, present).epsilon(1e-6) == 0
    assert Scores.independent(0 * values, present).epsilon(1e-6) == 0


@pytest.mark.parametrize("hits", [0, 7, 40])
def test_an_interval_is_wilsons(hits):
    figure = Trials((np.arange(40) < hits).astype(float)).figure()
    expected = binomtest(hits, 40).proportion_ci(method="wilson")
    assert (figure.low, figure.high) == pytest.approx(expected, abs=1e-4)


def test_items_that_go_together_count_as_one():
    all_or_nothing = np.arange(40) % 2.0
    assert Trials(all_or_nothing, each=15).figure() == Trials(all_or_nothing).figure()
