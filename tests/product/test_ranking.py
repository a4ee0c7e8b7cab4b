"""Tiny cases with an obvious answer."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import hushrec
from hushrec.compiled import interpreted
from hushrec.models.card import Card, Guarantee
from hushrec.models.file import Contents
from hushrec.models.scoring import best
from hushrec.models.weights import Weights


def matrix(entries):
    dense = np.zeros((7, 7), np.float32)
    for (row, column), value in entries.items():
        dense["abcdefg".index(row), "abcdefg".index(column)] = value
    return csr_array(dense)


@pytest.fixture(scope="module")
def model():
    weights = Weights(
        people=matrix({"ac": 1, "bc": 3, "ad": 0.5, "bd": -0.25, "ag": -1}),
        text=matrix({"ad": 2}),
        lean=np.zeros(7, np.float32),
        popularity=np.array([1, 1, 1, 1, 2, 5, 9], np.float32),
    )
    card = Card("exact", "ease", Guarantee("none"))
    return hushrec.Model(Contents(card, hushrec.Catalog.of_ids("abcdefg"), weights, {}))


def test_each_result_names_its_source_and_causes(model):
    assert model.recommend(["a", "b"]) == [
        ("c", 4, ["b", "a"], "people"),
        ("d", 2.25, ["a"], "text"),
        ("f", 0, [], "popular"),
        ("e", 0, [], "popular"),
        ("g", -1, [], "popular"),
    ]


def test_weaker_interest_counts_for_less(model):
    assert model.recommend({"a": 1, "b": 0.25}, n=2)[1] == ("c", 1.75, ["a", "b"], "people")


def test_a_boost_raises_a_score_of_either_sign(model):
    results = model.recommend(["a", "b"], boosts={"d": 2, "g": 2, "e": 3})
    assert [result[:2] for result in results] == [
        ("d", 4.5),
        ("c", 4),
        ("e", 0),
        ("f", 0),
        ("g", -0.5),
    ]


def test_an_extreme_boost_loses_no_item(model):
    results = model.recommend(["a", "b"], boosts={"d": 1e300, "f": 1e-300})
    assert [result.item for result in results] == list("dcefg")
    assert math.isfinite(results[0].score)


def test_a_pin_obeys_the_filters(model):
    results = model.recommend(["a"], n=2, pins=["a", "e", "g"], exclude=["e"])
    assert [result.item for result in results] == ["g", "d"]


@pytest.mark.parametrize(
    "options",
    [
        {"n": 0},
        {"n": 2.5},
        {"offset": -1},
        {"exclude": "b"},
        {"exclude": np.array(["b"])[0]},
        {"categories": "crime"},
        {"boosts": {"c": 0}},
        {"boosts": {"c": math.nan}},
        {"history": "a"},
        {"history": {"a": math.nan}},
        {"history": {"a": 1e39}},
    ],
    ids=str,
)
def test_a_bad_query_is_refused(model, options):
    with pytest.raises(hushrec.InputError):
        model.recommend(**options)


def test_an_unknown_item_has_no_similar_items(model):
    with pytest.raises(hushrec.InputError, match="no item 'z'"):
        model.similar("z")


def test_interpreted_loops_give_the_same_lists(loans, books):
    model = hushrec.train(loans, catalog=books)
    histories = [model.catalog.ids[start : start + 6] for start in range(0, 300, 10)]
    with interpreted():
        lists = [model.recommend(history) for history in histories]
    assert lists == [model.recommend(history) for history in histories]


@given(
    st.lists(st.tuples(st.integers(-2, 2), st.integers(0, 2), st.booleans()), min_size=1),
    st.integers(1, 20),
)
def test_the_best_items_are_those_that_a_full_sort_gives(items, count):
    scores, ties, allowed = np.array(items, np.float32).T.copy()
    expected = sorted(np.flatnonzero(allowed), key=lambda k: (-scores[k], -ties[k], k))
    assert best(scores, ties, allowed > 0, count).tolist() == expected[:count]
