import math

import numpy as np
import opendp.prelude as dp
import pytest
from scipy import integrate, stats

from hushrec.crypto.streams import Stream
from hushrec.errors import InputError, RefusedError
from hushrec.privacy import noise
from hushrec.privacy.budget import YEAR, Budget, Spend
from hushrec.privacy.calibration import delta_for, sigma_for
from hushrec.privacy.noise import LARGEST_SCALE, discrete_gaussian
from hushrec.privacy.threshold import naming_threshold

dp.enable_features("contrib")
SEED = bytes(range(16))


def opendp_gaussian(scale):
    space = dp.vector_domain(dp.atom_domain(T="i64")), dp.l2_distance(T="i64")
    return dp.m.make_gaussian(*space, scale=float(scale))


@pytest.mark.parametrize("scale", [1, 2, 7])
def test_samples_follow_the_exact_probabilities(scale):
    samples = discrete_gaussian(scale, 2_000_000, Stream(SEED))
    values = np.arange(-20 * scale, 20 * scale + 1)
    mass = np.exp(-(values**2) / (2 * scale**2))
    edge = 4 * scale  # the two tails are one cell each
    expected = np.bincount(values.clip(-edge, edge) + edge, mass / mass.sum()) * len(samples)
    assert stats.chisquare(np.bincount(samples.clip(-edge, edge) + edge), expected).pvalue > 0.001


@pytest.mark.parametrize("scale", [3, 600, 30_000, LARGEST_SCALE])
def test_samples_agree_with_opendp(scale):
    theirs = np.array(opendp_gaussian(scale)([0] * 30_000))
    ours = discrete_gaussian(scale, 300_000, Stream(SEED))
    # OpenDP cannot be seeded, so the bounds allow for one false alarm in a million runs.
    assert stats.ks_2samp(ours, theirs).pvalue > 1e-7
    assert ours.std() == pytest.approx(theirs.std(), rel=0.025)
    assert stats.chisquare(np.bincount(ours % 2)).pvalue > 0.001  # no rounding in the low bits


def test_running_out_of_words_changes_no_sample(monkeypatch):
    whole = discrete_gaussian(50, 20_000, Stream(SEED))
    draw = Stream.words
    monkeypatch.setattr(Stream, "words", lambda self, count: draw(self, count + 1001))
    assert discrete_gaussian(50, 20_000, Stream(SEED)).tolist() == whole.tolist()


@pytest.mark.parametrize("scale", [0, -1, math.nan, noise.LARGEST_SCALE + 1])
def test_the_sampler_cannot_be_asked_for_no_noise(scale):
    with pytest.raises(ValueError, match="scale"):
        discrete_gaussian(scale, 1, Stream())


@pytest.mark.parametrize("epsilon", [0.05, 1, 8, 50])
@pytest.mark.parametrize("delta", [1e-6, 1e-9])
def test_calibration_is_the_analytic_gaussians(epsilon, delta):
    """By definition, δ is the mass by which one density exceeds e^ε times the other."""
    sigma = sigma_for(epsilon, delta)

    def excess(x):
        return stats.norm.pdf(x, 1, sigma) - math.exp(epsilon) * stats.norm.pdf(x, 0, sigma)

    start = 0.5 + epsilon * sigma**2
    mass, _ = integrate.quad(excess, start, start + 12 * sigma, epsabs=0)
    assert mass == pytest.approx(delta, rel=1e-4)
    assert delta_for(epsilon, sigma) <= delta


@pytest.mark.parametrize("epsilon", [1, 8])
def test_the_calibration_holds_for_integer_noise(epsilon):
    """At the smallest scale in use, a census total, summed exactly over the integers."""
    scale, values = math.ceil(256 * sigma_for(epsilon, 1e-6)), np.arange(-30_000, 30_000)
    absent, present = (np.exp(-((values - shift) ** 2) / (2 * scale**2)) for shift in (0, 256))
    excess = np.maximum(present - math.exp(epsilon) * absent, 0).sum() / absent.sum()
    assert 0.85e-6 < excess <= 1e-6


def test_delta_shrinks_with_the_number_of_people():
    assert Budget.for_people(8, 1000).delta == 1e-6
    assert Budget.for_people(8, 10**6).delta == pytest.approx(1e-7)


def test_fractions_of_the_budget_compose_to_the_whole():
    budget = Budget(8.0, 1e-6)
    assert sum(budget.sigma(f) ** -2 for f in (0.1, 0.3, 0.6)) == pytest.approx(
        budget.sigma() ** -2
    )


@pytest.mark.parametrize("epsilon", [0, -1, 51, math.inf, math.nan])
def test_no_epsilon_turns_the_noise_off(epsilon):
    with pytest.raises(InputError, match="epsilon"):
        Budget.for_people(epsilon, 100)


def test_spending_counts_for_365_days_and_when_the_clock_goes_back():
    budget = Budget(8.0, 1e-6)

    def check(fraction, now):
        budget.check(
            [Spend("", now, budget.sigma(fraction))], [Spend("", YEAR, budget.sigma(0.75))], now
        )

    check(0.25, YEAR)
    check(1, 2 * YEAR)
    for now in 0, 2 * YEAR - 1:
        with pytest.raises(RefusedError, match=r"25\.0% is left"):
            check(0.26, now)


@pytest.mark.parametrize(("years", "epsilon"), [(0, 0), (1, 8), (3, 15.6), (4, 18.7)])
def test_the_lifetime_figure_adds_up_the_years(years, epsilon):
    budget = Budget(8.0, 1e-6)
    spends = [Spend("", year * YEAR, budget.sigma()) for year in range(years)]
    assert budget.lifetime(spends)[0] == pytest.approx(epsilon, abs=0.06)


@pytest.mark.parametrize("sigma", [0.05, 1.5, 10])
def test_one_persons_items_pass_the_threshold_with_chance_under_delta(sigma):
    threshold, chosen = naming_threshold(sigma, 1e-6, 4096), np.arange(1, 4097)
    chances = chosen * stats.norm.sf(threshold, 1 / np.sqrt(chosen), sigma)
    chances += (4096 - chosen) * stats.norm.sf(threshold, 0, sigma)
    assert 0.4e-6 < chances.max() <= 1e-6
