"""What the benchmarks share: finding data, and timing in fresh processes."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from generated import generate

from hushrec.client.pins import connect
from hushrec.data.csv_output import save_csv
from hushrec.service.trial import NODE_NAMES, Trial, free_ports


def command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "hushrec", *map(str, arguments)]


def run(arguments: list[str], **environment: str) -> tuple[float, str]:
    """Wall-clock seconds and standard output, with BLAS left to pick its own kernel."""
    base = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS")}
    start = time.perf_counter()
    done = subprocess.run(arguments, env=base | environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start, done.stdout


def chromium(playwright):
    """Its sandbox does not run as root."""
    return playwright.chromium.launch(
        executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
    )


def warm_median(arguments: list[str], repeats: int = 3) -> float:
    run(arguments)
    return statistics.median(run(arguments)[0] for _ in range(repeats))


def generated_file(path: Path, people: int, items: int, per_person: float) -> Path:
    pairs = generate(people, items, per_person).tocoo()
    save_csv(path, ("user", "item"), zip(pairs.row.tolist(), pairs.col.tolist(), strict=True))
    return path


@contextmanager
def local_network(folder: Path, people: int, **settings: object) -> Iterator[tuple]:
    """Three nodes and a site, and the owner's connection to that site with its pins."""
    with Trial(folder) as trial:
        *ports, site_port = free_ports(4)
        for name, port in zip(NODE_NAMES, ports, strict=True):
            trial.add(name, "node", port)
        trial.add("site", "site", site_port, **settings)
        trial.join(people)
        trial.start()
        yield trial, *connect(str(folder / "site"), None, "")
