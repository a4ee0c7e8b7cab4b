import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from hushrec import InputError
from hushrec.cli import app


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = CliRunner()
    return lambda line: runner.invoke(app, ["table", *line.split()], catch_exceptions=False).stdout


def test_from_a_draft_to_predictions(table, visits, tmp_path):
    visits(1500).assign(user=np.arange(1500)).to_csv("visits.csv", index=False, sep=";")
    table("key key")
    draft = table("draft visits.csv").replace('"drop"', '"keep"')
    (tmp_path / "schema").write_text(draft.replace('"ad" = "keep"', '"ad" = "hash"'))
    said = table("protect visits.csv --schema schema --key key -o out.csv --html report.html")
    assert "Only pseudonymised, and not covered by ε: ad, user" in said
    trained = json.loads(table("train out.csv --target clicked --epsilon 8 -o model --json"))
    assert trained["auc"] > 0.8
    assert (trained["epsilon"], trained["person"], trained["held_out_rows"]) == (8, "user", 1500)
    assert "constant guess" in table("predict model out.csv --keep user -o scores.csv")
    assert list(pd.read_csv("scores.csv")) == ["user", "clicked probability"]
    assert "ε=12.1" in table("train out.csv --base model --epsilon 8 -o model --fifths 0")
    assert json.loads(table("explore visits.csv -o look.html --json"))["rows"] == 1500
    with pytest.raises(InputError, match="also an input"):
        table("protect visits.csv --schema schema --key key -o schema")


def test_loyalty_names_customers_only_in_the_file_asked_for(table, tmp_path):
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(300, size=400), "D")
    users = [f"ann{number}" for number in rng.integers(150, size=400)]
    pd.DataFrame({"user": users, "date": days, "kind": "scan"}).to_csv("events.csv")
    said = table("loyalty events.csv --count scan=view -o customers.csv --html chart.html --json")
    assert "ann" not in said + (tmp_path / "chart.html").read_text()
    customers = pd.read_csv("customers.csv")
    assert (len(customers), customers["views"].sum()) == (json.loads(said)["customers"], 400)


def test_nothing_heavy_is_imported_before_it_is_needed():
    script = (
        "import sys, hushrec.cli; assert 'numpy' not in sys.modules;"
        "import hushrec.tables.loyalty; assert not {'jax', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_missing_extra_is_named(table, visits, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.ensemble", None)
    visits(100).to_csv("visits.csv")
    with pytest.raises(InputError, match=r"pip install '.\[tables\]'"):
        table("train visits.csv --target clicked -o model")
