"""The files in released/ have format 1, and must always open."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from limits.fuzzing import fuzz, randoms
from limits.model_files import damaged_model

from hushrec import InputError, tables
from hushrec.data.labels import Labels

ANSWERS = {"ensemble": [0.0422, 0.9465, 0.2873], "private": [0.0342, 0.9128, 0.4984]}
VISITS = pd.DataFrame({"seconds": [5, 50, None], "ad": ["A", "B", "Z"]})


def released(name):
    return Path(__file__).parent / "released" / f"{name}-1.safetensors"


@pytest.mark.parametrize("name", ANSWERS)
def test_format_1_gives_the_answers_that_it_gave(name):
    found = tables.load(released(name)).predict(VISITS)["clicked probability"]
    assert found.tolist() == pytest.approx(ANSWERS[name], abs=1e-4)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("0.forest.right", lambda a: a * 0, "damaged"),
        ("0.forest.right", lambda a: a + len(a), "damaged"),
        ("0.forest.feature", lambda a: np.where(a < 0, a, a + 99), "damaged"),
        ("0.forest.roots", lambda a: a - 1, "damaged"),
        ("0.network.weights", lambda a: a * np.nan, "damaged"),
        ("0.network.source", lambda a: a[1:], "damaged"),
        ("card", lambda a: a[:-1], "damaged"),
        ("hushrec-table-model", lambda a: a + 1, "upgrade"),
    ],
)
def test_a_damaged_model_is_refused(tmp_path, name, damage, message):
    arrays = safetensors.numpy.load_file(released("ensemble"))
    safetensors.numpy.save_file(arrays | {name: damage(arrays[name])}, tmp_path / "model")
    with pytest.raises(InputError, match=message):
        tables.load(tmp_path / "model")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ANSWERS)
def test_any_file_is_refused_or_gives_probabilities(name, tmp_path, record_property):
    good, path = released(name).read_bytes(), tmp_path / "model"
    numbers, texts = np.array([5, 1e300, np.nan]), Labels.of(["5", "B", ""], np.arange(3))

    def attempt(random):
        path.write_bytes(damaged_model(random, good))
        model = tables.load(path)
        assert model.guarantee
        columns = [numbers if column.kind == "number" else texts for column in model.card.inputs]
        for predictor in model.predictors:
            assert all(((p >= 0) & (p <= 1)).all() for p in predictor.predict(columns).values())

    record_property("inputs", fuzz(150, randoms, attempt))
