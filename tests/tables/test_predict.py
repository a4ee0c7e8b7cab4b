import numpy as np
import pytest
from sklearn import metrics
from sklearn.ensemble import RandomForestRegressor

from hushrec import InputError, tables
from hushrec.tables import ensemble, forest, network
from hushrec.tables.examples import open_sheet
from hushrec.tables.scores import score
from hushrec.tables.training import fifth_of


@pytest.fixture(scope="module", autouse=True)
def small_models():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(forest, "TREES", 20)
        patch.setattr(network, "_MOST_LOOKS", 6)
        patch.setattr(ensemble, "_REHEARSED", (3000, 3000))
        yield


@pytest.fixture(scope="module")
def model(visits):
    return tables.train(visits(2400), ["clicked", "installed"])


def aucs(report):
    return {(r.target, r.model): r.held_out.auc for r in report.results}


def test_scores_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    given = rng.integers(1, 10, 500) / 10
    happened = rng.random(500) < given
    found = score(happened, given)
    assert found.auc == pytest.approx(metrics.roc_auc_score(happened, given))
    assert found.log_loss == pytest.approx(metrics.log_loss(happened, given))
    assert found.accuracy == pytest.approx(metrics.accuracy_score(happened, given > 0.5))


def test_the_stored_forest_answers_as_scikit_learns(monkeypatch):
    grown, fit = [], RandomForestRegressor.fit
    monkeypatch.setattr(RandomForestRegressor, "fit", lambda *a: grown.append(fit(*a)) or grown[0])
    rows = np.random.default_rng(0).normal(size=(300, 4)).astype(np.float32)
    ours = forest.Forest.fit(rows, (rows[:, 0] > rows[:, 1]) * 1.0, np.ones(300), 0)
    assert ours.predict(rows + 0.1) == pytest.approx(grown[0].predict(rows + 0.1))


def test_each_model_learns_each_target(model, visits):
    found = aucs(model.score(visits(3000, 1)))
    for target in "clicked", "installed":
        assert min(found[target, name] for name in ensemble.MODELS) > 0.8
        assert found[target, "constant guess"] == 0.5


def test_held_out_rows_are_not_learned_from(visits):
    frame = visits(1000)[["seconds", "clicked"]]
    frame["clicked"] = np.random.default_rng(5).random(1000) < 0.5
    frame["code"] = [f"c{row // 2}" for row in range(1000)]
    result = tables.evaluate(frame, "clicked", fifths=2).results[0]
    assert result.held_out.auc < 0.6 < result.training.auc


def test_a_person_is_in_one_fifth():
    person = np.random.default_rng(0).integers(100, size=1000)
    fifth = fifth_of(person, person % 2, 0)
    assert len(set(zip(person, fifth, strict=True))) == 100
    assert np.bincount(fifth[np.unique(person, return_index=True)[1]]).tolist() == [20] * 5


def test_updates_learn_a_new_category_and_remember_the_old(visits):
    parts = [visits(700, seed, ads) for seed, ads in enumerate(["AB", "AC", "CN", "AC"])]
    test, updated = visits(4000, 9, "ABCN"), None
    for part in parts:
        updated = tables.train(part, "clicked", base=updated)
    whole = tables.train(visits(2800, 0, "ABCN"), "clicked")
    assert updated.score(test).auc > whole.score(test).auc - 0.02
    mean = updated.predict(test)["clicked probability"].groupby(test["ad"]).mean()
    assert min(mean["B"], mean["N"]) > max(mean["A"], mean["C"]) + 0.15


def test_empty_cells_constant_columns_and_unseen_categories(visits):
    frame = visits(800).assign(same=7, word="x", nothing=None).astype({"clicked": object})
    frame.loc[::5, "seconds"], frame.loc[::7, "ad"], frame.loc[::9, "clicked"] = np.nan, None, None
    test = visits(800, 1, "ABZ").assign(same=8, word="y", nothing=1)
    test.loc[::4, "depth"] = np.nan
    assert tables.train(frame, "clicked").score(test).auc > 0.8


def test_the_three_tables_side_by_side(visits):
    noise = {"treatment": "noise", "low": 0, "high": 500}
    schema = {"epsilon": 1, "columns": {"seconds": noise, "ad": "hash", "clicked": "keep"}}
    frame = visits(1500).astype({"seconds": str})
    frame.loc[0, "seconds"] = "-"
    results = tables.compare(frame, "clicked", schema).results
    found = {r.table: r.held_out.auc for r in results if r.model == "ensemble"}
    assert found["hashed"] == pytest.approx(found["raw"], abs=0.01)
    assert 0.6 < found["hashed and noised"] < found["raw"] - 0.05


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"clicked": True}, {}, "yes in every row"),
        ({"clicked": None}, {}, "too few rows"),
        ({"clicked": "maybe"}, {}, "row 1: 'maybe' in 'clicked' is neither yes nor no"),
        ({}, {"positive": "never"}, "no in every row"),
        ({"depth": ["1"] * 99 + ["1 kg"]}, {}, "row 100: '1 kg' in 'depth' is not a number"),
        ({"depth": "1,234", "seconds": 1}, {}, "two ways"),
        ({"member": True}, {}, "'member' is named like a column of people"),
        ({"seconds": ["1"] * 99 + ["Total"]}, {}, "row 100: the last row looks like a total"),
        ({}, {"drop": ["seconds", "depth", "ad", "installed"]}, "no column is left"),
        ({}, {"epsilon": 0}, "epsilon is 0"),
        ({}, {"epsilom": 1}, "no option 'epsilom'"),
    ],
)
def test_refusals(visits, change, options, message):
    with pytest.raises(InputError, match=message):
        tables.train(visits(100).assign(**change), "clicked", **options)


@pytest.mark.parametrize("text", ["a;b\n1.200;0,5\n", "a;b\n1,200;0.5\n"])
def test_the_rest_of_the_file_settles_a_thousands_mark(write, text):
    with open_sheet(write(text), None, ()) as sheet:
        assert (*sheet.numbers("a"), *sheet.numbers("b")) == (1200, 0.5)


def test_predictions_line_up_with_a_frames_rows_even_empty_ones(model, visits):
    test = visits(5, 1)[["ad", "depth", "seconds"]]
    expected = model.predict(test)
    test.loc[2] = None
    found = model.predict(test[::-1])
    assert found.index.tolist() == [4, 3, 2, 1, 0]
    assert found.drop(2).sort_index().to_numpy() == pytest.approx(expected.drop(2).to_numpy())


def test_a_saved_model_answers_the_same(model, visits, tmp_path):
    model.save(tmp_path / "model")
    test = visits(50, 1)
    again = tables.load(tmp_path / "model").predict(test[["ad", "depth", "seconds"]], keep=["ad"])
    assert again.equals(model.predict(test, keep=["ad"]))
    with pytest.raises(InputError, match="needs a column 'ad'"):
        model.predict(test.drop(columns="ad"))
