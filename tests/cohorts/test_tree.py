"""What the tree holds, what a difference of two shows, and how a device walks it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array, random_array

import hushrec
from hushrec.models import file
from hushrec.protocols.cohorts import grouping, tree
from hushrec.protocols.cohorts.grouping import Cohorts, counted, group


@given(st.integers(1, 200), st.integers(1, 60), st.floats(0.02, 1), st.integers(0, 99))
def test_cohorts_are_balanced_and_apart_and_no_count_is_under_the_floor(people, items, full, seed):
    random = np.random.default_rng(seed)
    interest = csr_array(random_array((people, items), density=full, rng=random, dtype="f"))
    groups, has = group(interest, random), interest.toarray() > 0
    sizes, counts = counted(interest, groups)
    assert bool(groups) == (has.any(axis=1).sum() >= 25)
    assert len({row for rows in groups for row in rows}) == sizes.sum()
    assert all(20 <= size <= sizes.min() + 1 for size in sizes)
    for rows, published in zip(groups, counts.toarray(), strict=True):
        true = has[rows].sum(axis=0)
        assert published.tolist() == np.where(true >= 3, true, 0).tolist()


def test_the_file_holds_nothing_but_the_leaves_counts():
    """No total, parent or factor from which a count under the floor could be worked out."""
    rows = [(f"u{k}", f"common{k % 2}") for k in range(100)] + [("u0", "rare"), ("u2", "rare")]
    events = pd.DataFrame(rows, columns=["user", "item"])
    assert hushrec.train(events, mode="cohorts").catalog.ids == ["common0", "common1"]
    model = hushrec.train(events, mode="cohorts", public_items=True)
    counts = model.cohorts.counts
    assert set(model.contents.evidence) == {
        f"cohorts.{name}" for name in ("sizes", "starts", "steps", "counts")
    }
    assert model.weights.popularity.tolist() == counts.sum(axis=0).tolist()
    assert not model.weights.popularity[model.catalog.positions["rare"]]
    assert not model.weights.people.nnz
    assert model.recommend(["rare"])[0].source == "popular"


def test_two_publications_do_not_differ_by_the_one_who_left():
    """With common items, exact totals would differ by just that member's history."""
    has = (np.random.default_rng(0).random((200, 40)) < 0.6).astype("f")

    def totals(rows, seed):
        interest = csr_array(rows)
        return counted(interest, group(interest, np.random.default_rng(seed))).counts.sum(axis=0)

    guesses = [totals(has, k) > totals(np.delete(has, k, axis=0), 100 + k) for k in range(20)]
    assert np.mean(np.array(guesses) == has[:20]) < 0.7


def test_a_large_site_gets_larger_cohorts_and_not_a_larger_file(loans, monkeypatch):
    monkeypatch.setattr(grouping, "MOST_COHORTS", 8)
    monkeypatch.setattr(grouping, "MOST_ITEMS", 30)
    sizes, counts = hushrec.train(loans, mode="cohorts").cohorts
    assert (sizes.tolist(), counts.nnz) == ([225] * 8, 240)


def test_a_walk_ends_on_the_near_leaves_and_on_merged_far_ones():
    """Cohort k alone has item k, and shares item 300 + k // 2 with its sibling."""
    leaves = np.arange(256)
    counts = np.zeros((256, 500), "f")
    counts[leaves, leaves] = counts[leaves, 300 + leaves // 2] = 10
    walked = tree.Tree(Cohorts(np.full(256, 20, np.int32), csr_array(counts)))
    weights = walked.mix(np.array([200]), np.ones(1, "f")).weights
    assert weights.argmax() == 200
    assert weights[200] > 3 * abs(weights[201]) > 0
    groups = walked.walk(-np.arange(511.0) % 7)
    runs = sorted(tree._nodes(256)[0][node] for node in groups)
    assert len(runs) == tree.MOST_GROUPS
    assert [start for start, _ in runs] + [256] == [0] + [stop for _, stop in runs]


def test_the_same_events_give_the_same_tree_and_it_beats_the_popular_list(loans):
    first, second = (hushrec.train(loans, mode="cohorts").contents for _ in range(2))
    assert file.encode(first) == file.encode(second)
    found = hushrec.evaluate(loans, mode="cohorts")
    assert found.model == "tree"
    assert found.ndcg > 2 * found.results["popular"].ndcg


@pytest.mark.parametrize(
    ("model", "name", "value"),
    [
        ("tree", "cohorts.steps", 10**6),
        ("tree", "cohorts.sizes", 0),
        ("hyrec", "neighbours", 10**6),
        ("projection", "anchor.by_rating", 10**6),
    ],
)
def test_a_damaged_file_is_refused(model, name, value, tmp_path):
    events = pd.DataFrame({"user": np.arange(120) // 2, "item": np.arange(120) % 4})
    contents = hushrec.train(events, mode="cohorts", model=model).contents
    contents.evidence[name].flat[0] = value
    file.write(tmp_path / "model", contents)
    with pytest.raises(hushrec.InputError, match="damaged"):
        hushrec.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("people", "options", "reason"),
    [
        (24, {}, "need 25 people or more, and these events have 24"),
        (30, {"epsilon": 1}, "adds no noise"),
        (30, {"model": "ease"}, "choose from tree"),
        (30, {"model": "tree", "projection": 5}, "does not apply to tree"),
        (30, {"projection": 0}, "1 or more"),
        (30, {"model": "controversial"}, "none is controversial"),
    ],
)
def test_what_cannot_be_done_is_refused(people, options, reason):
    events = pd.DataFrame({"user": range(people), "item": "a"})
    with pytest.raises(hushrec.InputError, match=reason):
        hushrec.train(events, mode="cohorts", **options)
