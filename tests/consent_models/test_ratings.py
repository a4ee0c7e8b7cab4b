import numpy as np
import pandas as pd
import pytest

import hushrec
from hushrec.data.alignment import ratings_over
from hushrec.evaluation.splits import split

FAN, FOE = {"a": 5, "b": 1, "c": 5, "d": 1}, {"a": 1, "b": 5, "c": 1, "d": 5}


def frame(members):
    rows = [(f"m{k}", *rating) for k, own in enumerate(members) for rating in own.items()]
    return pd.DataFrame(rows, columns=["user", "item", "rating"])


def pearson(members):
    return hushrec.train(frame(members), mode="consent", model="pearson")


def test_a_prediction_is_as_by_hand():
    weight = 10 * 2 / 102  # ten fans, who agree fully on two items
    offset = 2 * weight / (weight + 0.1)
    found = pearson([FAN, FOE] * 10).predict({"a": 4, "b": 2}, ["c", "d", "unknown"])
    assert found == [pytest.approx(3 + offset), pytest.approx(3 - offset), None]


@pytest.mark.parametrize("fans", [1, 4, 5])
def test_a_prediction_needs_five_like_minded_raters(fans):
    (found,) = pearson([FAN] * fans + [FOE] * 10).predict({"a": 5, "b": 1}, ["c"])
    assert (found is None) == (fans < 5)


def test_a_prediction_stays_on_the_scale_that_five_members_use():
    model = pearson([FAN] * 10 + [FOE | {"d": 77}])
    assert model.predict({"a": 900, "b": 800}, ["c"]) == [5]


def test_nothing_is_predicted_without_ratings_to_go_by(loans):
    assert pearson([FAN] * 10).predict({}, ["c"]) == [None]
    for name in "pearson", "popular":
        model = hushrec.train(loans, mode="consent", model=name)
        assert model.predict({"b1": 5, "b2": 1}, ["b3"]) == [None]


@pytest.mark.parametrize(("ratings", "items"), [({"a": np.nan}, ["c"]), ({"a": 1}, "c")])
def test_a_bad_question_is_refused(ratings, items):
    with pytest.raises(hushrec.InputError, match="finite ratings"):
        pearson([FAN] * 5).predict(ratings, items)


def test_a_saved_model_predicts_the_same(tmp_path):
    model, question = pearson([FAN, FOE] * 10), ({"a": 4, "b": 2}, ["c", "d"])
    model.save(tmp_path / "model.hush")
    assert hushrec.load(tmp_path / "model.hush").predict(*question) == model.predict(*question)


def test_the_latest_rating_stands_and_a_blank_is_none():
    rows = [("a", 2, "2024-03-01"), ("copy", 5, "2024-01-01"), ("b", None, "2024-01-01")]
    events = hushrec.read_events(
        pd.DataFrame(rows, columns=["item", "rating", "date"]).assign(user="u")
    )
    histories = events.histories(hushrec.Catalog([hushrec.Item("a", aliases=("copy",))]))
    assert ratings_over(histories, ["b", "other", "a"]).toarray().tolist() == [[0, 0, 2]]


def test_a_split_parts_the_ratings_with_their_items(loans):
    histories = hushrec.read_events(frame([FAN, FOE] * 10)).histories()
    train, test = split(histories)
    assert (train.ratings + test.ratings != histories.ratings).nnz == 0
    assert (test.ratings.sign() != test.interest).nnz == 0
    assert split(loans.histories())[0].ratings is None


def test_the_error_covers_every_held_out_rating():
    train = frame([{"a": 4, "b": 2}, *[FAN, FOE] * 10])
    test = pd.DataFrame({"user": ["m0", "m0", "new"], "item": list("cza"), "rating": [5, 1, 4]})
    found = hushrec.evaluate(train, test, mode="consent", model="pearson")
    (guess,) = hushrec.train(train, mode="consent", model="pearson").predict(
        {"a": 4, "b": 2}, ["c"]
    )
    assert found.mae == pytest.approx((5 - guess + 2 + 1) / 3)  # both means are 3
    assert {name: row.mae for name, row in found.results.items()} == {
        "popular": None,
        "exact": None,
        "consent": found.mae,
    }
    unrated = test.drop(columns="rating")
    assert hushrec.evaluate(train, unrated, mode="consent", model="pearson").mae is None
