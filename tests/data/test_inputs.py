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


@pytest.mark.parametrize("name", [name for name in EXPECTED if "pairs" in EXPECTED[name]])
def test_counts(name):
    summary = json.loads(json.dumps(read_events(INPUTS / name).summary()))
    for count in ("users", "items", "pairs"):
        assert summary[count] == EXPECTED[name][count]


@pytest.mark.parametrize("name", [name for name in EXPECTED if "error" in EXPECTED[name]])
def test_refusals(name):
    with pytest.raises(InputError, match=f"{name}.*{EXPECTED[name]['error']}"):
        read_events(INPUTS / name)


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
