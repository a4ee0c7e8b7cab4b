"""The command, in its own process."""

import csv
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import hushrec


def on_a_terminal(*arguments):
    ours, theirs = pty.openpty()
    command, env = [sys.executable, "-m", "hushrec", *arguments], os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=env) as process:
        os.close(theirs)
        shown = b""
        # An OSError is how Linux says that the other side has closed.
        with os.fdopen(ours, "rb", buffering=0) as terminal, suppress(OSError):
            while chunk := terminal.read(4096):
                shown += chunk
    assert process.returncode == 0
    return shown


@pytest.fixture(scope="module")
def trained(run, sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("trained") / "books.hush"
    done = run("train", sample / "loans.csv", "--catalog", sample / "books.csv", "-o", path)
    assert "ε=8" in done.stdout
    assert "protects the model, not the events file" in done.stdout
    return path


def test_the_demo_runs_and_never_overwrites(run, tmp_path):
    shown = run("demo", "--keep", tmp_path).stdout
    assert "Vicarage Gate" in shown
    assert "private, ε=8" in shown
    assert hushrec.load(tmp_path / "books.hush").mode == "shares"
    assert "exists already" in run("demo", "--keep", tmp_path, code=1).stderr


def test_recommend_and_similar_agree_with_python(run, trained):
    model = hushrec.load(trained)
    options = ["--category", "crime", "--exclude", "b3", "--pin", "b9", "--boost", "b20=2"]
    shown = json.loads(run("recommend", trained, "b1", "b2", "-n", 4, "--json", *options).stdout)
    expected = model.recommend(
        ["b1", "b2"], 4, categories=["crime"], exclude=["b3"], pins=["b9"], boosts={"b20": 2}
    )
    assert shown == [{"rank": k + 1, **result._asdict()} for k, result in enumerate(expected)]
    assert model.catalog[model.similar("b1")[0].item].title in run("similar", trained, "b1").stdout


def test_lists_for_a_file_of_histories(run, trained, sample, loans, tmp_path):
    run(
        "recommend", trained, "--histories", sample / "loans.csv", "-n", 3, "-o", tmp_path / "o.csv"
    )
    header, *rows = csv.reader((tmp_path / "o.csv").read_text().splitlines())
    assert header == ["user", "item", "rank", "score"]
    frame = hushrec.load(trained).recommend_all(loans, n=3)
    assert [row[:3] for row in rows] == frame.iloc[:, :3].astype(str).to_numpy().tolist()


def test_evaluate_is_repeatable_where_there_is_no_noise(run, sample, loans):
    shown = json.loads(run("evaluate", sample / "loans.csv", "--public-items", "--json").stdout)
    assert list(shown["results"]) == ["popular", "exact", "private"]
    assert shown["ndcg"] == shown["results"]["private"]["ndcg"]
    assert shown["results"]["exact"]["ndcg"] == pytest.approx(
        hushrec.evaluate(loans, mode="exact").ndcg
    )


def test_only_inspect_names_an_outsized_user(run, sample, tmp_path):
    extra = "".join(f"anonymous,x{k},2025-01-01\n" for k in range(900))
    (path := tmp_path / "loans.csv").write_text((sample / "loans.csv").read_text() + extra)
    assert "user anonymous has 900 items" in run("inspect", path).stdout
    assert json.loads(run("inspect", path, "--drop-outsized", "--json").stdout)["users"] == 2000
    done = run("train", path, "--mode", "exact", "-o", tmp_path / "m", "--json")
    assert json.loads(done.stdout)["outsized"] == [900]
    assert "anonymous" not in done.stdout + done.stderr


def test_hostile_ids_stay_text(run, tmp_path):
    (path := tmp_path / "e.csv").write_text("user,item\n=u,=1+1\n=u,[bold]\x1b[2J\nv,plain\n")
    hushrec.train(path, mode="exact").save(tmp_path / "m")
    assert "[bold]\\x1b[2J" in run("recommend", tmp_path / "m").stdout
    assert b"[bold]\\x1b[2J" in on_a_terminal("recommend", tmp_path / "m", "--histories", path)
    cells = list(
        csv.reader(run("recommend", tmp_path / "m", "--histories", path).stdout.split("\n"))
    )
    assert {"'=u", "'=1+1"} <= {cell for row in cells for cell in row}


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("train bad.csv -o out", 1, "bad.csv, line 3"),
        ("train missing.csv -o out", 1, "missing.csv"),
        ("train good.csv -o good.csv", 1, "also an input"),
        ("train good.csv -o nowhere/out", 1, "folder that exists"),
        pytest.param("train good.csv -o " + "x" * 300, 1, "too long", id="a long name"),
        ("train good.csv -o out --epsilon inf", 1, "epsilon"),
        ("train good.csv -o out --weight view", 1, "--weight takes"),
        ("train good.csv -o out --catalog good.csv --catalog-skip 9", 1, "lower --catalog-skip"),
        ("train good.csv", 2, "--output"),
        ("recommend good.csv a -o out", 1, "not a hushrec model"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(run, tmp_path, arguments, code, message):
    files = {"good.csv": "user,item\nu,a\n", "bad.csv": "user,item,rating\nu,a,5\nu,b,inf\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    done = run(*arguments.split(), code=code, cwd=tmp_path)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert message in done.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_help_imports_no_heavy_library(run):
    imported = run("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "typer" in imported
    assert "numpy" not in imported


def test_one_list_starts_no_compiler(run, trained):
    imported = run("recommend", trained, "b1", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "numpy" in imported
    assert "numba" not in imported


def test_a_terminal_gets_progress_bars(sample, tmp_path):
    assert b"Counting pairs" in on_a_terminal("train", sample / "loans.csv", "-o", tmp_path / "m")


def test_the_example_notebook_runs(tmp_path, monkeypatch):
    notebook = Path(__file__).parents[2] / "examples" / "quickstart.ipynb"
    monkeypatch.chdir(tmp_path)
    names = {}
    for cell in json.loads(notebook.read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert names["evaluation"].ndcg > names["evaluation"].results["popular"].ndcg
