"""Spending part of the budget, building on the last model, and what costs nothing."""

import hashlib
import json

import pytest

import hushrec
from hushrec.modes.shares.evidence import releases_of


@pytest.fixture(scope="module")
def half(loans, books):
    return hushrec.train(loans, catalog=books, fraction=0.5)


@pytest.mark.parametrize("public", [True, False])
def test_parts_add_up_to_the_budget_and_no_further(loans, public, tmp_path):
    model, epsilons = None, []
    for _ in range(2):
        hushrec.train(loans, public_items=public, fraction=0.5, base=model).save(tmp_path / "m")
        model = hushrec.load(tmp_path / "m")
        epsilons.append(model.guarantee.epsilon)
    assert epsilons == [pytest.approx(5.3, abs=0.2), 8]
    assert len(releases_of(model)) == 4
    with pytest.raises(hushrec.RefusedError, match="over budget"):
        hushrec.train(loans, public_items=public, fraction=0.05, base=model)


def test_the_stated_cost_is_that_of_the_noise_in_the_releases(half):
    (spend,) = half.guarantee.spends
    assert sum(1.5 / release.noise**2 for release in releases_of(half)) == pytest.approx(
        spend.sigma**-2
    )


def test_a_refresh_needs_no_events_and_spends_nothing(half, sample, run, tmp_path):
    half.save(tmp_path / "m")
    lines = (sample / "books.csv").read_text().splitlines()
    (tmp_path / "c.csv").write_text("\n".join([*lines[:-1], "new,Owls at Night,nature"]))
    run("refresh", tmp_path / "m", "--catalog", tmp_path / "c.csv", "-o", tmp_path / "m")
    fresh = hushrec.load(tmp_path / "m")
    assert fresh.guarantee == half.guarantee
    assert set(fresh.catalog.ids) ^ set(half.catalog.ids) == {"new", "b320"}
    assert "Owls" in fresh.catalog[fresh.similar("new")[0].item].title
    assert fresh.weights.people.nnz > 0.9 * half.weights.people.nnz


def test_static_lists_have_safe_names_and_leave_out_hidden_items(half, books, loans, run, tmp_path):
    extra = [hushrec.Item("../up", "Owls"), hushrec.Item("gone", "Owls", hidden=True)]
    model = hushrec.refresh(half, hushrec.Catalog([*books, *extra]))
    model.save(tmp_path / "m")
    for _ in range(2):
        run("export", tmp_path / "m", "-o", tmp_path / "lists", "-n", 3)
    name = json.loads((tmp_path / "lists" / "index.json").read_text())["../up"]
    assert name == f"similar/{hashlib.sha256(b'../up').hexdigest()}.json"
    listed = json.loads((tmp_path / "lists" / name).read_text())["items"]
    assert [entry["item"] for entry in listed] == [r.item for r in model.similar("../up", 3)]
    assert not any('"gone"' in path.read_text() for path in tmp_path.rglob("*.json"))
    assert "would be lost" in run("export", tmp_path / "m", "-o", tmp_path, code=1).stderr
    hushrec.train(loans, mode="exact").save(tmp_path / "m")
    assert "exact model" in run("export", tmp_path / "m", "-o", tmp_path / "x", code=1).stderr
