import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hushrec
from hushrec.evaluation.intervals import Estimate, difference
from hushrec.evaluation.splits import split_as, split_by_time


def timed(rows):
    user, item, time = np.array(rows, float).T
    users, user = np.unique(user, return_inverse=True)
    items, item = np.unique(item, return_inverse=True)
    names = ([f"{k:02.0f}" for k in ids] for ids in (users, items))
    return hushrec.Events(*names, user, item, np.ones(len(rows), np.float32), time=time)


def pairs(histories):
    return set(zip(*histories.interest.nonzero(), strict=True))


@given(
    st.dictionaries(st.tuples(st.integers(0, 3), st.integers(0, 20)), st.integers(0, 5), min_size=1)
)
def test_all_that_is_held_out_is_later_than_all_that_is_known(times):
    whole = timed([(*pair, time) for pair, time in times.items()]).histories()
    when = whole.times.toarray()
    moments = [{when[pair] for pair in pairs(whole) if pair[0] == u} for u in range(len(when))]
    if (parts := split_by_time(whole)) is None:
        assert all(len(own) == 1 for own in moments)
        return
    known, held = map(pairs, parts)
    assert known | held == pairs(whole)
    assert all(when[a] < when[b] for a in known for b in held if a[0] == b[0])
    assert {user for user, _ in held} == {u for u, own in enumerate(moments) if len(own) > 1}


def test_the_cut_is_the_one_nearest_a_fifth_and_no_time_is_the_earliest():
    steady = [(0, k, k) for k in range(10)]
    orders = [(1, k, time) for k, time in enumerate([np.nan, 1, 1, 1, 1, 1, 2, 2, 3, 3, 3])]
    held = split_by_time(timed(steady + orders).histories())[1]
    assert pairs(held) == {(0, 8), (0, 9), (1, 8), (1, 9), (1, 10)}


def test_without_two_times_the_split_is_random_unless_time_was_asked_for():
    whole = timed([(0, k, 7) for k in range(10)]).histories()
    assert split_as(None, whole, 0)[0] == "random"
    with pytest.raises(hushrec.InputError, match="--time-column"):
        split_as("time", whole, 0)


def test_evaluate_splits_by_time_only_when_asked():
    rows = [(u, f"own{u}-{k}", "2025-01-01") for u in range(20) for k in range(4)]
    rows += [(u, "hit", "2025-02-01" if u % 2 else "2025-01-01") for u in range(20)]
    frame = pandas.DataFrame(rows, columns=["user", "item", "date"])
    by_time = hushrec.evaluate(frame, mode="exact", model="popular", split="time")
    assert (by_time.users, by_time.ndcg) == (10, 1)
    assert hushrec.evaluate(frame, mode="exact", model="popular").users == 20
    with pytest.raises(hushrec.InputError, match="--split does not apply"):
        hushrec.evaluate(frame, frame, split="time")


@pytest.mark.parametrize(("draws", "luck"), [(1, 0), (5, 0.05)])
def test_intervals_hold_the_truth_19_times_in_20(draws, luck):
    random = np.random.default_rng(0)
    runs = (random.beta(2, 6, 200) + random.normal(0, luck, (draws, 1)) for _ in range(600))
    held = np.mean([found.low <= 0.25 <= found.high for found in map(Estimate.of, runs)])
    assert 0.925 < held < 0.98


def test_a_difference_is_taken_person_by_person():
    scores = np.random.default_rng(0).random((1, 100)) / 2
    assert Estimate.of(scores).margin > 0.02
    assert difference(scores, scores + 0.01).high < 0
