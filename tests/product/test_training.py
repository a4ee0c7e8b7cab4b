import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import hushrec
from hushrec.evaluation.splits import split
from hushrec.modes.shares import naming
from hushrec.modes.shares.naming import LONGEST_HISTORY
from hushrec.protocols.shares.driver import Driver


@pytest.fixture(scope="module")
def with_secrets(sample):
    """The sample, and 300 more readers who each have a book that nobody else has."""
    rare = pd.DataFrame({"patron": f"loner{k}", "item": f"secret{k}"} for k in range(300))
    return hushrec.read_events(pd.concat([pd.read_csv(sample / "loans.csv").iloc[:, :2], rare]))


@pytest.fixture
def notices(monkeypatch):
    """Each notice that the nodes accept."""
    accepted, real = [], Driver.open
    monkeypatch.setattr(Driver, "open", lambda self, n: accepted.append(n) or real(self, n))
    return accepted


def saved_bytes(model, folder):
    model.save(folder / "model.hush")
    return (folder / "model.hush").read_bytes()


@pytest.mark.parametrize("use_catalog", [False, True])
def test_a_private_model_names_no_user_and_no_rare_item(with_secrets, books, use_catalog, tmp_path):
    model = hushrec.train(with_secrets, catalog=books if use_catalog else None)
    stored = saved_bytes(model, tmp_path)
    assert b"secret" not in stored
    assert b"loner" not in stored
    assert len(model.catalog) > 100
    assert model.catalog.ids == sorted(model.catalog.ids)


@pytest.mark.parametrize("use_catalog", [False, True])
def test_public_items_are_all_named(with_secrets, books, use_catalog):
    model = hushrec.train(with_secrets, public_items=True, catalog=books if use_catalog else None)
    assert model.catalog.ids == with_secrets.items


def test_the_terms_of_a_naming_census_ignore_the_private_items(notices):
    common = sparse.csr_array(np.ones((300, 3)))
    hushrec.train(common)
    hushrec.train(sparse.hstack([common, sparse.csr_array(np.eye(300, 1) @ np.ones((1, 20_000)))]))
    (few, _), (many, _) = notices[:2], notices[2:]
    assert (few.fraction, len(few.sizes)) == (many.fraction, len(many.sizes))
    assert len(many.items) <= 3 + LONGEST_HISTORY


def test_naming_pays_with_half_of_delta(loans, monkeypatch):
    budgets, deltas = [], []
    in_memory, threshold = Driver.in_memory, naming.naming_threshold
    monkeypatch.setattr(Driver, "in_memory", lambda b: budgets.append(b) or in_memory(b))
    monkeypatch.setattr(
        naming, "naming_threshold", lambda s, d, m: deltas.append(d) or threshold(s, d, m)
    )
    model = hushrec.train(loans, model="popular")
    assert budgets[0].delta + deltas[0] == model.guarantee.delta == 1e-6


def test_too_few_people_to_name_any_item():
    with pytest.raises(hushrec.InputError, match="--public-items"):
        hushrec.train(sparse.csr_array(np.eye(3)))


@pytest.mark.parametrize("shape", [(1, 1), (3, 2)])
@pytest.mark.parametrize(
    "options", [{"mode": "exact"}, {"mode": "consent"}, {"epsilon": 0.05}, {"epsilon": 50}], ids=str
)
def test_the_smallest_data_still_gives_a_list(shape, options):
    model = hushrec.train(sparse.csr_array(np.ones(shape)), public_items=True, **options)
    assert len(model.recommend([0], include_seen=True)) == shape[1]
    assert np.isfinite(model.scores([0])).all()


@pytest.mark.parametrize("options", [{}, {"public_items": True}, {"model": "popular"}], ids=str)
def test_training_spends_exactly_the_whole_budget(loans, notices, options):
    hushrec.train(loans, **options)
    assert sum(notice.fraction for notice in notices) == pytest.approx(1)


def test_public_popularity_needs_no_census(loans, books, notices):
    ranked = hushrec.Catalog(hushrec.Item(id_, popularity=k) for k, id_ in enumerate(books.ids))
    hushrec.train(loans, catalog=ranked, working_set=30)
    assert [(n.kind, n.fraction, n.items) for n in notices] == [("pairs", 1, books.ids[-30:])]


def test_a_large_catalog_is_counted_in_slices(notices):
    people = np.repeat(np.arange(300), 2)
    items = np.where(np.arange(600) % 2, 17_000, people)
    catalog = hushrec.Catalog.of_ids(map(str, range(20_000)))
    model = hushrec.train(sparse.csr_array((np.ones(600), (people, items))), catalog=catalog)
    assert notices[0].sizes == [10_000, 10_000]
    assert model.recommend([], n=1)[0].item == "17000"


def test_no_two_private_models_are_alike(loans, books):
    first, second = (hushrec.train(loans, catalog=books, model="popular") for _ in range(2))
    assert (first.weights.popularity != second.weights.popularity).mean() > 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "secret"}, "choose from shares, encrypted"),
        ({"model": "rp3beta"}, "choose from ease"),
        ({"model": "content"}, "--catalog"),
        ({"mode": "exact", "epsilon": 1}, "adds no noise"),
        ({"mode": "consent", "epsilon": 1}, "consent mode adds no noise"),
        ({"mode": "consent", "model": "rp3beta"}, "choose from ease, pearson"),
        ({"working_set": 0}, "--working-set"),
        ({"catalog": "books.csv"}, "read_catalog"),
        ({"catalog": hushrec.Catalog([hushrec.Item("b1"), hushrec.Item("b1", "A")])}, "'b1' twice"),
        ({"catalog": hushrec.Catalog([hushrec.Item(1)])}, "text for each id"),
        ({"base": "books.hush"}, "hushrec.load"),
        ({"catalog": hushrec.Catalog.of_ids(["x"])}, "none of the events' items"),
    ],
)
def test_bad_settings_are_refused(loans, options, message):
    with pytest.raises(hushrec.InputError, match=message):
        hushrec.train(loans, **options)


def test_a_catalog_of_ids_takes_a_column_as_it_is():
    assert hushrec.Catalog.of_ids(pd.Series([7, 10, 7])).ids == ["10", "7"]


def test_a_split_is_repeatable_and_loses_nothing(loans):
    histories = loans.histories()
    train, test = split(histories)
    assert (train.interest + test.interest != histories.interest).nnz == 0
    assert train.interest.multiply(test.interest).nnz == 0
    assert test.interest.nnz / histories.interest.nnz == pytest.approx(0.2, abs=0.01)
    assert np.diff(train.interest.indptr).min() > 0
    assert (split(histories)[1].interest != test.interest).nnz == 0
    assert (split(histories, seed=1)[1].interest != test.interest).nnz > 0


def test_quality_is_measured_as_by_hand():
    train = pd.DataFrame({"user": list("uuuvvw"), "item": list("abcaba")})
    test = pd.DataFrame({"user": list("wwx"), "item": ["c", "unknown", "a"]})
    found = hushrec.evaluate(train, test, mode="exact", model="popular", n=2)
    second = 1 / np.log2(3)  # w is shown b then c; x, who is new, a then b
    assert found.ndcg == pytest.approx((second / (1 + second) + 1) / 2)
    assert (found.recall, found.users, found.items_shown) == (0.75, 2, 3)


def test_private_lists_come_close_to_exact_ones(loans, books):
    found = hushrec.evaluate(loans, catalog=books)
    popular, exact, private = (found.results[name].ndcg for name in ("popular", "exact", "private"))
    assert found.ndcg == private
    assert private > 2 * popular
    assert private > 0.65 * exact
