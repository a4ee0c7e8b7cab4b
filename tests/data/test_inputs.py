"""Whole files as users bring them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from hushrec.data.read_events import read_events
from hushrec.errors import InputError

INPUTS = Path(__file__).parent / "inputs"
EXPECTED = json.loads((INPUTS / "expected.json").read_text())
DATA = Path(__file__).parents[3] / "shared" / "data"


@pytest.mark.parametrize("name", [name for name in EXPECTED if "pairs" in EXPECTED[name]])
def test_counts(name):
    summary = json.loads(json.dumps(read_events(INPUTS / name).summary()))
    for count in ("users", "items", "pairs"):
        assert summary[count] == EXPECTED[name][count]


@pytest.mark.parametrize("name", [name for name in EXPECTED if "error" in EXPECTED[name]])
def test_refusals(name):
    with pytest.raises(InputError, match=f"{name}.*{EXPECTED[name]['error']}"):
        read_events(INPUTS / name)


@pytest.mark.skipif(not DATA.exists(), reason="the public data sets are not beside the repository")
@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("online-retail-raw.csv.gz", (4339, 3665, 266_802)),
        ("ml-100k/train.csv.gz", (943, 1654, 80_367)),
        ("ml-1m/train.csv.gz", (6040, 3260, 801_218)),
    ],
)
def test_public_data(name, counts):
    summary = read_events(DATA / name).summary()
    assert (summary["users"], summary["items"], summary["pairs"]) == counts
    assert summary["outsized"] == {}


def test_slow_imports_wait_until_they_are_needed():
    script = """
import sys
import hushrec.data.catalog, hushrec.data.events, hushrec.data.histories
assert "duckdb" not in sys.modules
from hushrec.data.read_events import read_events
read_events(sys.argv[1])
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script, INPUTS / "clean.csv"], check=True)
