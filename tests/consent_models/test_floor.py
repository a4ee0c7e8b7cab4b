"""Planted members, whom no list may give away until there are five of them."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import hushrec
from hushrec.models.floor import common_product
from hushrec.modes.consent.training import MODELS, fit_together

CROWD = ["abc"] * 30 + ["xyz"] * 30  # two tastes with nothing in common; a letter is an item


def trained(name, histories, **options):
    rows = [(f"m{k}", item) for k, history in enumerate(histories) for item in history]
    events = pd.DataFrame(rows, columns=["user", "item"])
    return hushrec.train(events, mode="consent", model=name, **options)


def score(model, history, item):
    return model.scores(list(history))[model.catalog.positions[item]]


def together(baskets, owners):
    catalog = hushrec.Catalog.of_ids("abcsxyz")
    rows = np.array([[id_ in basket for id_ in catalog.ids] for basket in baskets], np.float32)
    return fit_together(csr_array(rows), np.array(owners), catalog)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("planted", [1, 4])
def test_a_pair_of_few_members_scores_nothing(name, planted):
    model = trained(name, CROWD + ["abcx"] * planted)
    assert score(model, "a", "b") > 0
    assert score(model, "a", "x") == 0
    assert {r.item: r.source for r in model.recommend(["a"])}["x"] == "popular"


@pytest.mark.parametrize("name", MODELS)
def test_a_pair_of_five_members_counts(name):
    assert score(trained(name, CROWD + ["abcx"] * 5), "a", "x") > 0


@pytest.mark.parametrize("name", [*MODELS, "popular"])
def test_an_item_of_few_members_leaves_no_trace(name):
    histories = CROWD + ["abcs"] * 4 + ["xyzt"] * 5
    assert trained(name, histories).catalog.ids == list("abctxyz")
    model = trained(name, histories, public_items=True)
    popularity = dict(zip(model.catalog.ids, model.weights.popularity, strict=True))
    assert (popularity["s"], popularity["t"]) == (0, 5)
    assert score(model, "abc", "s") == 0
    assert not model.scores(["s"]).any()


def test_a_reason_needs_five_neighbours_too():
    results = trained("pearson", [*CROWD, "abcx"]).recommend(["a", "x"])
    assert {r.item: r.because for r in results} == {"b": ["a"], "c": ["a"], "y": ["x"], "z": ["x"]}


def test_the_nearest_member_has_no_more_say_than_the_next_four():
    model = trained("pearson", CROWD + ["pqr", "ps"] + ["prs"] * 4 + ["q"] * 5)
    assert score(model, "p", "r") == pytest.approx(score(model, "p", "s"), rel=0.01)


def test_members_are_counted_and_not_their_weights():
    views = pd.DataFrame({"user": list("uvwxy") * 2, "item": list("aaaaabbbbb"), "event": "view"})
    for name in MODELS:
        assert score(hushrec.train(views, mode="consent", model=name), "a", "b") > 0


@pytest.mark.parametrize(("buyers", "counts"), [(1, False), (4, False), (5, True)])
def test_baskets_count_by_their_owners(buyers, counts):
    owners = [*range(60), *(1000 + k % buyers for k in range(20))]
    model = together(CROWD + ["axs"] * 20, owners)
    assert (score(model, "a", "x") > 0) == counts
    assert model.weights.popularity[model.catalog.positions["s"]] == 5 * counts


def test_together_means_in_one_basket():
    model = together(CROWD, [*range(30), *range(30)])
    assert [(r.item, r.because) for r in model.recommend(["x"], 2)] == [("y", ["x"]), ("z", ["x"])]
    assert score(model, "a", "x") == 0


def test_the_floored_product_matches_the_dense_one():
    rng = np.random.default_rng(0)
    right = rng.random((40, 25)) * (rng.random((40, 25)) < 0.35)
    has = (right > 0).astype(int)
    expected = (right.T @ right) * (has.T @ has >= 5)
    expected[expected < np.sort(expected, axis=1)[:, [-6]]] = 0
    found = common_product(csr_array(right.T), csr_array(right), 6)
    assert found.toarray() == pytest.approx(expected, rel=1e-5)
