"""The model file, and the other files that we write."""

import csv
import stat
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

import hushrec
from hushrec.data.csv_output import save_csv


@pytest.fixture(scope="module")
def saved(loans, books, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "books.hush"
    hushrec.train(loans, catalog=books, working_set=20).save(path)
    return path


DAMAGE = {
    "an index past the end": ("people.columns", lambda array: array + 1000),
    "a negative index": ("text.columns", lambda array: array - 1000),
    "rows out of order": ("people.starts", lambda array: array[::-1].copy()),
    "NaN": ("people.values", lambda array: array * np.nan),
    "another type": ("popularity", lambda array: array.astype(np.float64)),
    "too short": ("lean", lambda array: array[1:]),
    "broken JSON": ("catalog", lambda array: array[:-1]),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_model_is_refused(saved, damage, tmp_path):
    name, change = DAMAGE[damage]
    arrays = load_file(saved)
    save_file(arrays | {name: change(arrays[name])}, tmp_path / "m")
    with pytest.raises(hushrec.InputError, match="damaged"):
        hushrec.load(tmp_path / "m")


@given(st.floats(0, 0.999))
def test_a_cut_model_is_refused(saved, share):
    whole, cut = saved.read_bytes(), saved.with_name("cut")
    cut.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(hushrec.InputError, match="damaged"):
        hushrec.load(cut)


def test_a_newer_format_asks_for_an_upgrade(saved, tmp_path):
    save_file(load_file(saved) | {"hushrec-model": np.array([2], np.int32)}, tmp_path / "m")
    with pytest.raises(hushrec.InputError, match="upgrade"):
        hushrec.load(tmp_path / "m")


def test_a_model_too_large_to_open_replaces_no_file(saved, monkeypatch):
    model, before = hushrec.load(saved), saved.stat()
    monkeypatch.setattr("hushrec.models.file.LARGEST_FILE", 100)
    with pytest.raises(hushrec.InputError, match="over 2 GiB"):
        model.save(saved)
    assert saved.stat().st_ino == before.st_ino


def test_a_model_is_readable_by_its_owner_alone(saved):
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def rows():
        yield ["new"]
        raise KeyboardInterrupt

    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        save_csv(path, ["item"], rows())
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_formulas_stay_text_and_other_ids_stay_as_they_are(tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "\r=1", "＝1"]
    others = ["-1", "+44", "a-b", "007", 'a,"b"', "x;=1", "é"]
    save_csv(tmp_path / "out.csv", ["item", "score"], [(id_, -0.5) for id_ in formulas + others])
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))[1:]
    assert rows == [[id_, "-0.5"] for id_ in ["'" + id_ for id_ in formulas] + others]
    assert '"x;=1"' in (tmp_path / "out.csv").read_text(encoding="utf-8")


def test_a_model_of_format_1_still_opens_whole():
    """Two groups of 400 made-up people, of whom each has the three books of one category."""
    model = hushrec.load(Path(__file__).with_name("released") / "format-1.safetensors")
    for opened in model, hushrec.refresh(model, model.catalog):
        assert {result.item for result in opened.recommend(["copy-0"], n=2)} == {"1", "2"}
    assert model.guarantee.budget.used(model.guarantee.spends, 0) == pytest.approx(0.5)
