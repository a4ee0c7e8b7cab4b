import numpy as np
import opendp.prelude as dp
import pandas as pd
import pytest

from hushrec import InputError, tables
from hushrec.tables import private

dp.enable_features("contrib")
BOTH = ["clicked", "installed"]


def test_it_learns_and_its_noise_is_new_each_time(visits):
    first, second = (tables.train(visits(3000), BOTH, epsilon=8, seed=1) for _ in range(2))
    test = visits(2000, 1, "ABZ")
    assert first.score(test).auc > 0.8
    assert not first.predict(test).equals(second.predict(test))


def test_opendp_agrees_with_the_cost_of_the_noise_that_was_drawn(visits, monkeypatch, tmp_path):
    scales, draw = [], private.discrete_gaussian
    monkeypatch.setattr(private, "discrete_gaussian", lambda s, *a: scales.append(s) or draw(s, *a))

    def spent():
        space = dp.vector_domain(dp.atom_domain(T="i64")), dp.l2_distance(T="f64")
        whole = dp.c.make_composition([dp.m.make_gaussian(*space, float(s)) for s in scales])
        return dp.c.make_zCDP_to_approxDP(whole).map(private.UNIT * 3**0.5).epsilon(1e-6)

    tables.train(visits(200), BOTH, epsilon=1).save(tmp_path / "model")
    assert 0.999 < spent() <= 1
    updated = tables.train(visits(200, 1), base=tables.load(tmp_path / "model"), epsilon=2)
    assert 2.2 < spent() <= updated.card.privacy.epsilon < spent() + 0.002
    others = tables.train(visits(200, 2), base=updated, epsilon=2, new_people=True)
    assert others.card.privacy == updated.card.privacy


def test_one_person_moves_no_sum_by_more_than_is_paid_for(monkeypatch):
    monkeypatch.setattr(private, "discrete_gaussian", lambda s, n, _: np.zeros(n, np.int64))
    bins = np.tile([0, 1, 2, 3], (5010, 1))
    for rows in 1, 7, 3000, 5000:
        person = np.append(np.arange(10), np.full(rows, 10))
        with_, without = (
            private.Curator(person[:n], 2).totals(bins[:n], 4, np.full(n, 1e9), 1)[0]
            for n in (10 + rows, 10)
        )
        assert np.linalg.norm(with_ - without) == 2


def test_the_rows_reach_the_model_only_through_the_noisy_sums(visits, monkeypatch, tmp_path):
    """Given the same noisy sums, a wholly different table gives the same file, byte for byte."""
    answers, totals = [], private.Curator.totals
    monkeypatch.setattr(
        private.Curator,
        "totals",
        lambda *a: answers.append(totals(*a)) or (answers[-1][0].copy(), answers[-1][1]),
    )
    tables.train(visits(2000).assign(user=range(2000)), "clicked", epsilon=8).save(tmp_path / "a")
    monkeypatch.setattr(private.Curator, "totals", lambda *_: answers.pop(0))
    other = {"seconds": ["rare", ""], "depth": [1e12, -3], "ad": [1, 2], "clicked": [1, None]}
    other = pd.DataFrame(other | {"installed": "?", "user": "ann"})
    tables.train(other, "clicked", epsilon=8, person="user").save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_the_person_is_found_and_their_many_rows_count_once(visits):
    frame = pd.concat([visits(2000).assign(user=range(2000)), visits(3000, 1, "Z").assign(user=-1)])
    frame.loc[frame["ad"] == "Z", "clicked"] = True
    model = tables.train(frame, "clicked", epsilon=8)
    assert "each 'user'" in model.guarantee
    assert model.predict(visits(500, 2, "Z"))["clicked probability"].mean() < 0.7
    with pytest.raises(InputError, match="have no 'user'"):
        tables.train(frame.assign(user=None), "clicked", epsilon=8, person="user")


def test_small_errors_are_not_rounded_away_among_many_rows_a_person():
    person = np.arange(100_000) // 500
    curator, bins = private.Curator(person, 1e5), np.zeros((len(person), 1), np.intp)
    total = curator.totals(bins, 1, np.full(len(person), 0.01), 1e4)[0]
    assert total == pytest.approx([200 * 0.01], rel=0.1)


def test_neighbouring_codes_are_told_apart(tmp_path):
    frame = pd.DataFrame({"shop": [1001, 1002] * 500, "clicked": [0, 1] * 500})
    tables.train(frame, "clicked", epsilon=8, categories="shop").save(tmp_path / "model")
    assert tables.load(tmp_path / "model").score(frame).auc == 1


def test_one_class_or_none_is_not_refused_since_that_would_tell(visits):
    report = tables.evaluate(visits(1000).assign(clicked=False), "clicked", epsilon=8, fifths=1)
    assert (report.auc, report.accuracy) == (None, 1)
    model = tables.train(visits(9).assign(clicked=None), "clicked", epsilon=1)
    assert model.predict(visits(9))["clicked probability"].between(0, 1).all()


def test_columns_that_repeat_each_other_do_not_derail_it(visits):
    frame = visits(3000)[["seconds", "clicked"]]
    frame = frame.assign(**{f"copy{at}": frame["seconds"] for at in range(20)})
    model, constant = tables.evaluate(frame, "clicked", epsilon=8, fifths=1).results
    assert model.held_out.log_loss < constant.held_out.log_loss - 0.05


def test_an_update_learns_new_categories_and_must_be_paid_for(visits):
    base = tables.train(visits(3000, 0, "AB"), "clicked", epsilon=8)
    with pytest.raises(InputError, match="give --epsilon"):
        tables.train(visits(100), base=base)
    updated, test = (
        tables.train(visits(3000, 1, "AN"), base=base, epsilon=8),
        visits(3000, 2, "ABN"),
    )
    mean = updated.predict(test)["clicked probability"].groupby(test["ad"]).mean()
    assert min(mean["B"], mean["N"]) > mean["A"] + 0.15
