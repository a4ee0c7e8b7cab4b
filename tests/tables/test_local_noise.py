import math
from fractions import Fraction

import numpy as np
import opendp.prelude as dp
import pytest
from scipy import stats

from hushrec.crypto.streams import Stream
from hushrec.privacy.calibration import epsilon_of_rho, rho_for
from hushrec.privacy.local import chance_of_truth, discrete_laplace, randomised_response

dp.enable_features("contrib")
SEED = bytes(range(16))


@pytest.mark.parametrize("scale", [Fraction(1, 3), Fraction(1), Fraction(7, 2)])
def test_laplace_samples_follow_the_exact_probabilities(scale):
    samples, exact = (
        discrete_laplace(scale, 500_000, Stream(SEED)),
        stats.dlaplace(float(1 / scale)),
    )
    edge = math.ceil(6 * scale)
    expected = np.diff([0, *exact.cdf(np.arange(-edge, edge)), 1]) * len(samples)
    assert samples.dtype == np.int64
    assert stats.chisquare(np.bincount(samples.clip(-edge, edge) + edge), expected).pvalue > 0.001


def test_wide_laplace_noise_has_its_scale_and_every_low_bit():
    samples = discrete_laplace(Fraction(2**31 - 1), 200_000, Stream(SEED))
    assert np.abs(samples).mean() == pytest.approx(2**31, rel=0.01)
    assert stats.chisquare(np.bincount(samples % 16)).pvalue > 0.001


def test_running_out_of_words_changes_no_sample(monkeypatch):
    whole, draw = discrete_laplace(Fraction(50), 20_000, Stream(SEED)), Stream.words
    monkeypatch.setattr(Stream, "words", lambda self, count: draw(self, count + 1001))
    assert discrete_laplace(Fraction(50), 20_000, Stream(SEED)).tolist() == whole.tolist()


@pytest.mark.parametrize(("choices", "epsilon"), [(2, 0.1), (5, 1), (3, 4)])
def test_randomised_response_costs_what_opendp_says(choices, epsilon):
    truth = chance_of_truth(choices, epsilon)
    cost = dp.m.make_randomized_response(list(range(choices)), truth).map(1)
    assert epsilon - 1e-5 < cost <= epsilon
    given = randomised_response(np.zeros(300_000, np.int64), choices, epsilon, Stream(SEED))
    expected = np.array([truth, *[(1 - truth) / (choices - 1)] * (choices - 1)]) * len(given)
    assert stats.chisquare(np.bincount(given), expected).pvalue > 0.001
    missing = randomised_response(np.full(100_000, -1), choices, epsilon, Stream(SEED))
    assert stats.chisquare(np.bincount(missing, minlength=choices)).pvalue > 0.001


@pytest.mark.parametrize("epsilon", [0.05, 1, 8, 50])
def test_rho_converts_as_in_opendp(epsilon):
    rho = rho_for(epsilon, 1e-6)
    noise = dp.m.make_gaussian(
        dp.atom_domain(T="i64"), dp.absolute_distance(T="i64"), (2 * rho) ** -0.5
    )
    assert dp.c.make_zCDP_to_approxDP(noise).map(1).epsilon(1e-6) == pytest.approx(epsilon, 1e-6)
    assert epsilon_of_rho(rho, 1e-6) <= epsilon
