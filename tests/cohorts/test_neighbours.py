"""HyRec's rounds and the projection, in one process."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import hushrec
from hushrec.protocols.cohorts import hyrec


def test_three_rounds_reach_the_full_neighbours_though_one_does_not(loans):
    has = loans.histories().interest[:1200]
    unit = has.toarray() / np.sqrt(has.sum(axis=1))[:, None]
    cosines = unit @ unit.T
    np.fill_diagonal(cosines, 0)
    circle, random, reached = hyrec.Circle(has), np.random.default_rng(0), []
    for _ in range(3):
        circle.everyones_round(random)
        found = np.take_along_axis(cosines, circle.graph, axis=1) * (circle.graph >= 0)
        reached.append(found.sum() / np.sort(cosines)[:, -20:].sum())
    assert reached[0] < 0.95 < reached[2] <= 1
    assert not (circle.graph == np.arange(len(unit))[:, None]).any()


def test_an_offer_leaves_out_what_fewer_than_three_of_its_members_have():
    has = csr_array(np.array([[1, 1, 1], [1, 1, 0], [0.5, 0, 0], [1, 1, 0]], "f"))
    assert hyrec.offer(has, np.array([2, 0, 1])).toarray().tolist() == [[1, 0, 0]] * 3


@pytest.fixture(scope="module")
def ratings():
    """Two camps disagree on the films f0 to f19. Everyone sees the hit, and gives it a 3."""
    random, rows = np.random.default_rng(0), []
    for user in range(120):
        films = random.choice(20, 12, replace=False)
        rows += [(user, f"f{film}", 5 if (film + user) % 2 else 1) for film in films]
        rows.append((user, "hit", 3))
    return pd.DataFrame(rows, columns=["user", "item", "rating"])


def anchors(model):
    return [model.catalog.ids[k] for k in model.contents.evidence["anchors"]]


def test_the_anchors_are_the_popular_items_or_the_controversial_ones(ratings):
    assert anchors(hushrec.train(ratings, mode="cohorts", projection=1)) == ["hit"]
    divisive = hushrec.train(ratings, mode="cohorts", model="controversial", projection=20)
    assert set(anchors(divisive)) == {f"f{film}" for film in range(20)}


def test_the_projection_finds_neighbours_who_share_no_rated_item():
    """Each camp likes one kind of film. Those who rated the target saw only the first of each."""
    rows = []
    for user in range(80):
        liked, disliked = ("a", "b") if user % 2 else ("b", "a")
        rows += [(user, f"{liked}1", 5), (user, f"{disliked}1", 1)]
        if user < 40:
            rows += [(user, f"{liked}2", 5), (user, f"{disliked}2", 1)]
        elif user < 70:
            rows.append((user, "target", 5 if user % 2 else 1))
    events, own = pd.DataFrame(rows, columns=["user", "item", "rating"]), {"a2": 5, "b2": 1}
    assert hushrec.train(events, mode="consent", model="pearson").predict(own, ["target"]) == [None]
    (guess,) = hushrec.train(events, mode="cohorts", projection=2).predict(own, ["target"])
    assert guess > 3.5


def test_evaluate_reports_an_error_near_that_of_full_neighbours(ratings):
    full = hushrec.evaluate(ratings, mode="consent", model="pearson").mae
    assert hushrec.evaluate(ratings, mode="cohorts", projection=10).mae < full + 0.3 < 1.2
