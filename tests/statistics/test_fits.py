"""The fits, on generated people. Rounds are simulated in the clear, with Gaussian noise."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

from hushrec.data.catalog import Catalog, Item
from hushrec.models import content
from hushrec.models.ease import fit_ease
from hushrec.models.neighbours import fit_neighbours
from hushrec.models.popular import fit_popular
from hushrec.models.sparse import WEIGHTS_PER_ITEM, scaled
from hushrec.models.text import similarity
from hushrec.protocols.shares import plan, pooling
from hushrec.protocols.shares.denoise import Pairs, _Chance, _towards
from hushrec.protocols.shares.fit import _with_people, fit_releases, steadied
from hushrec.protocols.shares.odds import multiplied
from hushrec.protocols.shares.release import Release
from hushrec.protocols.shares.residual import faint_residual

generate = runpy.run_path(str(Path(__file__).parents[2] / "bench/generated.py"))["generate"]
YEAR = 365 * 86_400


def numbered(size):
    return Catalog.of_ids(f"{n:06}" for n in range(size))


def unit_rows(interest):
    return scaled(interest, rows=np.maximum(interest.sum(axis=1), 1) ** -0.5)


def census(interest, catalog, items, noise, rng, slices=1):
    parts = np.array_split(items, slices)
    groups = np.array_split(np.arange(interest.shape[0]), slices)
    cuts = [interest[group][:, part] for group, part in zip(groups, parts, strict=True)]
    totals = np.concatenate([unit_rows(cut).sum(axis=0) for cut in cuts])
    totals += rng.normal(0, noise, len(items))
    ids = [catalog.ids[item] for item in items]
    return Release("census", 0, ids, [*map(len, parts)], [*map(len, groups)], noise, totals)


def pairs(interest, catalog, items, noise, rng):
    vectors = unit_rows(interest[:, items])
    rows, columns = np.triu_indices(len(items))
    totals = (vectors.T @ vectors).toarray()[rows, columns]
    totals += rng.normal(0, np.where(rows == columns, noise, noise / 2**0.5))
    ids = [catalog.ids[item] for item in items]
    return Release("pairs", 0, ids, [len(items)], [interest.shape[0]], noise, totals)


def top(releases, catalog, count):
    return np.argsort(-pooling.popularity(releases, catalog))[:count]


def year(interest, catalog, sigma, rounds=1):
    rng = np.random.default_rng(0)
    people, items = interest.shape
    fraction = plan.census_fraction(items, people, sigma)
    size = plan.working_set_size(people, sigma / (1 - fraction) ** 0.5)
    census_noise, pairs_noise = sigma * np.sqrt(rounds / np.array([fraction, 1 - fraction]))
    releases = []
    for time in range(0, YEAR, YEAR // rounds):
        counted = census(interest, catalog, np.arange(items), census_noise, rng)
        releases.append(replace(counted, time=time))
        paired = pairs(interest, catalog, top(releases, catalog, size), pairs_noise, rng)
        releases.append(replace(paired, time=time))
    return releases


def split(interest):
    hidden = interest.copy()
    hidden.data *= np.random.default_rng(1).random(hidden.nnz) < 0.2
    kept = interest - hidden
    kept.eliminate_zeros()
    return kept, hidden.toarray()


def lists(weights, histories):
    scores = (histories @ (weights.people + weights.text)).toarray()
    scores += np.outer(histories @ weights.lean + 1e-12, weights.popularity)
    assert np.isfinite(scores).all()
    scores[histories.nonzero()] = -np.inf
    return np.argsort(-scores, axis=1)[:, :20]


def recall(weights, kept, hidden):
    return np.take_along_axis(hidden, lists(weights, kept), axis=1).sum() / hidden.sum()


def private(interest, catalog=None):
    catalog = catalog or numbered(interest.shape[1])
    return fit_releases(year(interest, catalog, 0.8), catalog)


@pytest.mark.parametrize("fit", [fit_ease, fit_neighbours, private])
def test_tastes_beat_popularity(fit):
    kept, hidden = split(generate(2000, 600, tastes=12))
    weights = fit(kept)
    assert recall(weights, kept, hidden) > 1.2 * recall(fit_popular(kept), kept, hidden)
    assert (weights.people.dtype, weights.people.indices.dtype) == (np.float32, np.int32)
    assert np.diff(weights.people.indptr).max() <= 300
    assert not weights.people.diagonal().any()


@pytest.mark.parametrize("sigma", [0.8, 5.17])
def test_without_tastes_the_model_is_as_good_as_popularity(sigma):
    kept, hidden = split(generate(3000, 1000, loyalty=0))
    weights = fit_releases(year(kept, numbered(1000), sigma), numbered(1000))
    assert recall(weights, kept, hidden) > recall(fit_popular(kept), kept, hidden) - 0.008


def test_four_quarters_are_about_as_good_as_one_whole():
    kept, hidden = split(generate(2000, 600, tastes=12))
    quarters = fit_releases(year(kept, numbered(600), 0.8, rounds=4), numbered(600))
    assert recall(quarters, kept, hidden) > recall(private(kept), kept, hidden) - 0.01


def test_newer_and_more_precise_rounds_count_for_more():
    catalog = numbered(2)
    first = Release("census", 0, catalog.ids, [2], [100], 1.0, np.float32([60, 40]))
    second = replace(first, time=YEAR, totals=np.float32([40, 60]))
    assert top([first, second], catalog, 1) == [1]
    assert top([first, replace(second, noise=5.0)], catalog, 1) == [0]


def test_public_popularity_needs_no_census():
    kept, hidden = split(generate(2000, 600, tastes=12))
    counts = kept.sum(axis=0)
    catalog = Catalog(Item(f"{n:06}", popularity=float(c)) for n, c in enumerate(counts))
    release = pairs(kept, catalog, top([], catalog, 250), 0.8, np.random.default_rng(0))
    weights = fit_releases([release], catalog)
    assert np.array_equal(weights.popularity, counts)
    assert recall(weights, kept, hidden) > 1.2 * recall(fit_popular(kept), kept, hidden)


@pytest.mark.parametrize(("per_person", "skew"), [(30, 0.9), (10, 0.9), (15, 0.6)])
def test_two_censuses_find_the_working_set_of_a_big_library(per_person, skew):
    people, items, sigma = 80_000, 200_000, 0.8
    interest = generate(people, items, per_person, skew=skew)
    catalog, rng = numbered(items), np.random.default_rng(0)
    fractions = np.array(plan.census_fractions(items, people, sigma))
    size = plan.working_set_size(people, sigma / (1 - fractions.sum()) ** 0.5)
    first, second = sigma / np.sqrt(fractions)
    slices = plan.slice_count(items, people, sigma)
    releases = [census(interest, catalog, np.arange(items), first, rng, slices)]
    shortlist = top(releases, catalog, plan.shortlist_size(items, size))
    releases.append(census(interest, catalog, shortlist, second, rng))
    true = np.argsort(-interest.sum(axis=0))[:size]
    assert np.isin(top(releases, catalog, size), true).mean() > 0.7


@pytest.mark.parametrize("people", [0, 1, 3])
@pytest.mark.parametrize("items", [1, 2, 30])
@pytest.mark.parametrize("seed", range(3))
def test_tiny_input_gives_finite_weights(people, items, seed):
    rng = np.random.default_rng(seed)
    interest = csr_array((rng.random((people, items)) < 0.5).astype(np.float32))
    catalog = Catalog(Item(f"{n:06}", f"book {n % 3}") for n in range(items))
    everything = np.arange(items)
    counted = census(interest, catalog, everything, 20.0, rng, slices=min(items, 2))
    paired = pairs(interest, catalog, everything, 5.0, rng)
    changed = Catalog([*catalog.items[1:], Item("new", "book 1")])
    models = [content.blend(fit(interest), catalog) for fit in (fit_ease, fit_neighbours)]
    for releases in [], [counted], [paired], [counted, paired]:
        models += [fit_releases(releases, catalog), fit_releases(releases, changed)]
    for weights in models:
        for values in weights.people.data, weights.text.data, weights.lean, weights.popularity:
            assert values.dtype == np.float32
            assert np.isfinite(values).all()
        assert weights.popularity.min() >= 0


@pytest.mark.parametrize("fit", [fit_ease, fit_neighbours, private])
def test_an_item_without_events_is_recommended_from_its_text(fit):
    interest = generate(2000, 600, tastes=12)
    interest.resize(2000, 601)
    liked = int(np.argsort(-interest.sum(axis=0))[20])
    titles = {liked: "blue enamel camping teapot", 600: "blue enamel camping teapot lid"}
    catalog = Catalog(Item(f"{n:06}", titles.get(n, f"thing {n}")) for n in range(601))
    weights = fit(interest, catalog) if fit is private else content.blend(fit(interest), catalog)
    from_liked, from_new = lists(weights, csr_array(np.eye(601)[[liked, 600]]))
    assert 600 in from_liked[:10]
    assert from_new[0] == liked


def test_a_family_of_unknown_variants_does_not_flood_a_list():
    interest = generate(2000, 600, tastes=12)
    interest.resize(2000, 630)
    liked = int(np.argsort(-interest.sum(axis=0))[20])
    titles = dict.fromkeys([liked, *range(600, 630)], "blue enamel camping teapot")
    catalog = Catalog(Item(f"{n:06}", titles.get(n, f"thing {n}")) for n in range(630))
    [shown] = lists(content.blend(fit_ease(interest), catalog), csr_array(np.eye(630)[[liked]]))
    assert (shown[:10] < 600).all()


def test_a_catalog_without_text_changes_nothing():
    weights = fit_ease(generate(50, 20))
    assert content.blend(weights, numbered(20)) is weights


@pytest.mark.parametrize(
    "titles",
    [
        ("Война и мир", "ВОЙНА миров", "Идиот"),
        ("東京の歴史", "京都の歴史", "料理入門"),
        ("भारत का इतिहास", "विश्व इतिहास", "हिंदी कविता"),
    ],
)
def test_words_are_found_in_any_script(titles):
    catalog = Catalog(Item(str(n), title) for n, title in enumerate(titles))
    cosines = similarity(catalog, np.ones(3, np.float32)).toarray()
    assert cosines[0, 1] > 0
    assert cosines[0, 2] == 0


def test_an_estimate_that_no_people_could_have_given_does_not_blow_the_weights_up():
    sound = np.float32([[4, 1, 1], [1, 4, 1], [1, 1, 4]])
    assert (steadied(sound.copy()) == sound).all()
    impossible = np.float32([[4, 3, 3], [3, 4, -3], [3, -3, 4]])
    assert np.linalg.eigvalsh(impossible)[0] < 0
    assert np.linalg.eigvalsh(steadied(impossible))[0] > impossible[0, 0] / 4
    assert np.linalg.eigvalsh(steadied(np.float32([[1, 1e9], [1e9, 1]])))[0] > 0


def test_a_rare_item_borrows_less_from_a_popular_peer_than_that_peer_deviates():
    own, none = np.float32([1, 10_000, 10_000]), np.zeros((3, 3), np.float32)
    tastes, surprise = none.copy(), none.copy()
    tastes[0, 1], surprise[1, 2] = 100, 50
    assert faint_residual(surprise, none, tastes, none, own, 1)[0, 2] == pytest.approx(0.25, 0.01)


def test_tastes_that_multiply_the_odds_are_fitted_closer_than_by_eigenvectors():
    rng, size = np.random.default_rng(0), 300
    appeal, tastes = 12 * (np.arange(size) + 10.0) ** -0.5, rng.normal(0, 0.4, (size, 3))
    chance, off = np.outer(appeal, appeal), 1 - np.eye(size)
    true = chance * np.exp(tastes @ tastes.T)
    noise = np.triu(rng.normal(size=(size, size)), 1)
    seen = true + noise + noise.T
    values, vectors = np.linalg.eigh((seen - chance) * off)
    start = vectors[:, -3:] * np.sqrt(values[-3:])
    fitted = multiplied(*map(np.float32, (seen, chance, off, start)), ridge=np.sqrt(size) / 2)
    miss, linear = (np.linalg.norm((g - true) * off) for g in (fitted, chance + start @ start.T))
    assert miss < 0.9 * linear


@pytest.mark.parametrize(("borne_out", "step"), [(-1, 0), (0, 0), (0.3, 0.3), (1, 0.5)])
def test_a_second_estimate_counts_as_far_as_the_release_bears_it_out(borne_out, step):
    rng, size = np.random.default_rng(0), 200
    gap, noise = (np.float32(m + m.T) for m in np.triu(rng.normal(size=(2, size, size)), 1))
    estimate = np.ones_like(gap)
    pairs = Pairs(estimate + np.float32(borne_out) * gap + noise, np.ones_like(gap), person=0)
    taken = _towards(_Chance(pairs, estimate, estimate.diagonal(), 10), estimate, gap.copy())
    assert np.abs(taken - step * gap).max() < 0.03 * np.abs(gap).max()


def test_popularity_stands_in_for_the_weights_that_are_cut():
    popular = fit_popular(generate(2000, 600))
    leaning = np.outer(np.ones(600), popular.popularity / popular.popularity.max() / 10)
    dense = np.float32(leaning + np.eye(600, k=1) - np.diag(leaning.diagonal()))
    weights = _with_people(popular, np.arange(600), dense)
    whole = weights.people.toarray() + np.outer(weights.lean, weights.popularity)
    np.fill_diagonal(whole, 0)
    assert np.diff(weights.people.indptr).max() <= WEIGHTS_PER_ITEM
    assert np.abs(whole - dense).max() < 1e-4
