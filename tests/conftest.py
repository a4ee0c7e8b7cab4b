import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import settings

import hushrec
from hushrec.data.sample import write_sample

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture
def no_noise(monkeypatch):
    """The product has no switch for this: only a test can replace the sampler."""
    monkeypatch.setattr(
        "hushrec.protocols.shares.tally.discrete_gaussian",
        lambda scale, count, stream: np.zeros(count, np.int64),
    )


@pytest.fixture
def write(tmp_path):
    def write(content, name="events.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """A folder with the demo's loans.csv and books.csv."""
    folder = tmp_path_factory.mktemp("sample")
    write_sample(folder / "loans.csv", folder / "books.csv", readers=2000)
    return folder


@pytest.fixture(scope="session")
def loans(sample):
    return hushrec.read_events(sample / "loans.csv")


@pytest.fixture(scope="session")
def books(sample):
    return hushrec.read_catalog(sample / "books.csv")


@pytest.fixture(scope="session")
def run():
    """Run the command in its own process, and check its exit code."""

    def run(*arguments, code=0, cwd=None, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "hushrec", *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            cwd=cwd,
            env=os.environ | (env or {}),
        )
        assert done.returncode == code, done.stderr
        return done

    return run
