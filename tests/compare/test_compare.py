import json
import re
import sys
from types import SimpleNamespace

import msgspec
import numpy as np
import pandas
import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

import hushrec
from hushrec.cli import app
from hushrec.comparing import planning
from hushrec.comparing.advice import advise
from hushrec.comparing.results import Skipped
from hushrec.evaluation.intervals import Estimate
from hushrec.privacy.budget import Budget
from hushrec.registry import MODES

OPTIONS = {"epsilons": [0.05, 30], "seconds": 1, "n": 5}


def people(count, tastes=8):
    """Each has 4 to 9 of the 12 items of one taste, on as many days."""
    random = np.random.default_rng(0)
    rows = [
        (f"person{k}", f"item{12 * (k % tastes) + item}", f"2025-01-{day + 1:02}")
        for k in range(count)
        for day, item in enumerate(random.permutation(12)[: random.integers(4, 10)])
    ]
    return pandas.DataFrame(rows, columns=["user", "item", "date"])


@pytest.fixture(scope="module")
def found():
    return hushrec.compare(people(400), **OPTIONS)


def test_every_mode_has_a_row_and_only_those_with_noise_an_epsilon(found):
    assert {row.mode for row in found.rows} == set(MODES)
    assert (found.split, found.people, found.askers, found.skipped) == ("time", 400, 200, [])
    promises = {"shares": "a year", "encrypted": "each answer"}
    for row in found.rows:
        assert row.epsilon_for == promises.get(row.mode)
        assert (row.epsilon is not None) == (row.mode in promises) == ("ε" in row.name)
        assert (row.bytes is None) == (row.mode == "exact")
        assert row.ndcg.low < row.ndcg.mean < row.ndcg.high


def test_the_baselines_agree_with_evaluate():
    events = people(150)
    compared = hushrec.compare(events, modes=[], split="random", seed=3, n=5)
    evaluated = hushrec.evaluate(events, mode="exact", seed=3, n=5).results
    for name in "popular", "exact":
        assert compared[name].ndcg.mean == pytest.approx(evaluated[name].ndcg)
        assert compared[name].recall.mean == pytest.approx(evaluated[name].recall)
        assert compared[name].coverage == evaluated[name].items_shown / 96


def test_short_histories_are_scored_apart(found):
    assert found.short_history < found.usual_history
    assert 50 <= found.short_askers < 100
    assert found["exact"].short_ndcg.mean < found["exact"].ndcg.mean  # more is left to choose from


def test_bytes_follow_the_messages(found):
    vector = 96 * 8 * 4 / 3  # eight bytes an item, in base64
    assert vector < found["encrypted, ε=30/answer"].bytes.sent < 2 * vector
    assert 3 * vector < found["shares, ε=30"].bytes.sent < 7 * vector  # two nodes, two rounds
    assert 400 < found["tokens"].bytes.sent / found.usual_history < 700
    assert found["cohorts"].bytes.sent < found["consent"].bytes.sent < 1000
    assert found["consent"].bytes.received < found["cohorts"].bytes.received


def test_advice_refuses_an_epsilon_that_is_too_small_and_picks_one_that_works(found):
    assert found.advice[0].startswith("You have too few people for ε=0.05")
    needed = 400 * Budget(0.05, 1e-6).sigma() / Budget(30, 1e-6).sigma()
    stated = re.search(r"about ([\d,]+) people", found.advice[0])[1].replace(",", "")
    assert int(stated) == pytest.approx(needed, rel=0.05)
    assert any(line.startswith("Choose the shares mode at ε=30") for line in found.advice)


@pytest.mark.parametrize(("low", "warned"), [(-0.01, True), (0.01, False)])
def test_advice_warns_of_encrypted_answers_that_do_not_beat_popularity(found, low, warned):
    noisy = next(row for row in found.rows if row.mode == "encrypted")
    rows = [
        found["popular"],
        replace(noisy, over_popular=Estimate(0.02, low, 0.05)),
        found["exact"],
    ]
    entries = [SimpleNamespace(ndcg=None)]
    said = " ".join(advise(replace(found, rows=rows), entries))
    assert ("the encrypted mode does not clearly beat" in said) == warned


def test_a_wide_interval_from_a_sample_is_not_blamed_on_too_few_people(found):
    unsure = replace(found["shares, ε=0.05"], over_popular=Estimate(0.1, -0.1, 0.3))
    narrowed = replace(found, rows=[found["popular"], unsure, found["exact"]])
    entries = [SimpleNamespace(ndcg=None)]
    assert advise(narrowed, entries)[0].startswith("Too few were scored to judge")
    everyone = replace(narrowed, scorable=found.askers)
    assert advise(everyone, entries)[0].startswith("You have too few people")


def test_a_failure_at_a_larger_epsilon_is_not_blamed_on_too_few_people(found):
    failed = replace(found["shares, ε=0.05"], name="failed", epsilon=50)
    odd = replace(found, rows=[found["popular"], found["shares, ε=30"], failed, found["exact"]])
    assert "noise is not the cause" in advise(odd, [SimpleNamespace(ndcg=np.zeros((1, 2)))] * 2)[0]


def test_where_nobody_has_a_taste_no_mode_is_advised():
    found = hushrec.compare(people(300, tastes=1), modes=["consent"], n=5)
    assert [line[:21] for line in found.advice] == ["No mode clearly beats"]


def test_a_mode_that_cannot_take_the_data_is_skipped_and_few_people_get_no_advice():
    found = hushrec.compare(people(10), modes=["encrypted", "tokens", "cohorts"])
    assert [each.mode for each in found.skipped] == ["encrypted", "tokens", "cohorts"]
    assert all("20" in each.reason or "25" in each.reason for each in found.skipped)
    assert "too few to tell" in found.advice[0]


def test_a_missing_extra_is_a_skipped_row(monkeypatch):
    monkeypatch.delitem(sys.modules, "hushrec.crypto.homomorphic.bfv", raising=False)
    monkeypatch.setitem(sys.modules, "tenseal", None)
    monkeypatch.setitem(sys.modules, "tenseal.sealapi", None)
    (skipped,) = hushrec.compare(people(50), modes=["encrypted"]).skipped
    assert "pip install '.[encrypted]'" in skipped.reason


def test_shortcuts_are_stated_and_the_shares_mode_keeps_everyone(monkeypatch):
    monkeypatch.setattr(planning, "_FEWEST_PEOPLE", 300)
    monkeypatch.setattr(planning, "_PAIRS_A_SECOND", 1)
    monkeypatch.setattr(planning, "_ENTRY", 1)
    found = hushrec.compare(people(1500), modes=["shares"], epsilons=[8], n=5)
    assert [row.people for row in found.rows] == [300, 1500, 300]
    assert found["shares, ε=8"].timing == "scaled up"
    assert re.search("a random 300 of the people.*in the clear", " ".join(found.notes))
    assert found.advice[0].startswith("Choose the shares mode at ε=8")
    assert "Raise --seconds" in found.advice[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epsilons": [0]}, "epsilon is 0"),
        ({"epsilons": []}, "from 1 to 8"),
        ({"epsilons": 8}, "as a list"),
        ({"modes": ["magic"]}, "no mode 'magic'"),
        ({"split": "day"}, "no split 'day'"),
        ({"seconds": float("nan")}, "--seconds"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(hushrec.InputError, match=message):
        hushrec.compare(people(5), **options)


def test_single_items_leave_nothing_to_compare():
    with pytest.raises(hushrec.InputError, match="two or more items"):
        hushrec.compare(people(30).drop_duplicates("user"))


def test_the_page_stands_alone_and_keeps_text_as_text(found):
    page = replace(found, skipped=[Skipped("<script>", "")], notes=["<img src=x>"]).html()
    assert not re.search(r"<script|<img|<link|href=|url\(", page)
    assert (page.count("<circle"), page.count("<rect")) == (4, 4)  # with and without an ε


def test_the_command_fits_100_columns_and_names_nobody(found, tmp_path, monkeypatch):
    events, page, asked = tmp_path / "events.csv", tmp_path / "page.html", []
    people(30).to_csv(events, index=False)
    monkeypatch.setattr(
        hushrec, "compare", lambda _, **options: asked.append(options) or found, False
    )
    run = CliRunner().invoke
    shown = run(app, ["compare", str(events), "--html", str(page), "--epsilon", "2"]).stdout
    assert asked[0]["epsilons"] == [2]
    assert max(map(len, shown.splitlines())) <= 100
    assert all(row.name in shown for row in found.rows)
    printed = run(app, ["compare", str(events), "--json"]).stdout
    assert json.loads(printed) == msgspec.to_builtins(found) | {"file": "comparison 1"}
    assert not re.search(r"(person|item)\d", shown + printed + page.read_text("utf-8"))
    refused = run(app, ["compare", str(events), "--html", str(events)])
    assert "also an input" in str(refused.exception)
