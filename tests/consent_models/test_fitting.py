import numpy as np
import pytest
from scipy.sparse import csr_array

import hushrec
from hushrec.data.histories import Histories
from hushrec.models import choice, file
from hushrec.modes.consent.training import MODELS, fit, fit_together


@pytest.mark.parametrize("members", [0, 1, 4, 5])
@pytest.mark.parametrize("name", [*MODELS, "popular", "together"])
def test_a_handful_of_members_gives_a_full_list(name, members, books, tmp_path):
    has = csr_array(np.ones((members, 1)) * (np.arange(len(books)) < 3), dtype=np.float32)
    if name == "together":
        model = fit_together(has, np.arange(members), books)
    else:
        model = fit(name, Histories(list("uvwxy"[:members]), books.ids, has, ratings=has), books)
    model.save(tmp_path / "model.hush")
    assert len(hushrec.load(tmp_path / "model.hush").recommend(books.ids[:1])) == 10
    assert np.isfinite(model.scores(books.ids[:1])).all()
    assert model.weights.popularity.any() == (members == 5)


@pytest.mark.parametrize("name", [*MODELS, "popular"])
def test_an_empty_catalog_gives_an_empty_list(name):
    nobody = Histories([], [], csr_array((0, 0), dtype=np.float32))
    assert fit(name, nobody, hushrec.Catalog([])).recommend(["a"]) == []


@pytest.mark.parametrize("name", MODELS)
def test_each_model_is_far_better_than_popularity(name, loans):
    found = hushrec.evaluate(loans, mode="consent", model=name)
    assert found.ndcg > 2 * found.results["popular"].ndcg
    assert (found.model, found.epsilon) == (name, None)


def test_the_same_histories_give_the_same_classes(loans):
    first, second = (hushrec.train(loans, mode="consent", model="clusters") for _ in range(2))
    assert file.encode(first.contents) == file.encode(second.contents)


def test_a_big_catalog_gets_neighbours(loans, monkeypatch):
    assert hushrec.train(loans, mode="consent").card.model == "ease"
    monkeypatch.setattr(choice, "LARGEST_CATALOG", 100)
    assert hushrec.train(loans, mode="consent").card.model == "neighbours"


def test_baskets_must_match_their_owners(books):
    with pytest.raises(hushrec.InputError, match="a row for each owner"):
        fit_together(csr_array((3, len(books))), np.arange(2), books)


@pytest.mark.parametrize(
    ("array", "damage"),
    [
        ("voters.columns", lambda a: a + 10_000),
        ("voters.columns", lambda a: a - 10_000),
        ("voters.starts", lambda a: a[::-1]),
        ("voters.starts", lambda a: a[:0]),
        ("voters.values", lambda a: a * np.float32("nan")),
        ("voters.values", lambda a: -a),
        ("voters.values", lambda a: a[:-1]),
        ("ratings.starts", lambda a: a + 1),
        ("ratings.values", lambda a: a.astype(np.float64)),
    ],
)
def test_damaged_evidence_is_refused(loans, array, damage, tmp_path):
    contents = hushrec.train(loans, mode="consent", model="pearson").contents
    evidence = contents.evidence | {array: damage(contents.evidence[array])}
    file.write(tmp_path / "model.hush", contents._replace(evidence=evidence))
    with pytest.raises(hushrec.InputError, match="damaged"):
        hushrec.load(tmp_path / "model.hush")
