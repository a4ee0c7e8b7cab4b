"""`hushrec audit` in every mode, on each NAME/train.csv.gz and on a million events."""

import json
from collections.abc import Iterator
from pathlib import Path

from measuring import command, generated_file, run

from hushrec.evaluation.audit_figures import Figure
from hushrec.registry import MODES


def measure(data: Path | None, scratch: Path) -> Iterator[tuple[str, str]]:
    """A broken promise ends the run, since the command then fails."""
    for train in sorted(data.glob("*/train.csv.gz")) if data else ():
        for mode in MODES:
            name, report = f"{train.parent.name}: {mode}", json.loads(_audit(train, mode)[1])
            for finding in report["findings"]:
                found, guessed = (Figure(**finding[key]) for key in ("measured", "popularity"))
                what = f"{finding['test'].replace('_', ' ')}, from {finding['how']}"
                yield f"{name}, {what}", f"{found}; by popularity {guessed.value:.0%}"
            if (bound := report["epsilon_lower_bound"]) is not None:
                yield f"{name}, lower bound on ε={report['epsilon']:g}", f"{bound:g}"
    large = generated_file(scratch / "large.csv", 40_000, 20_000, 28)
    for mode in MODES:
        yield f"a million events: {mode}", f"{_audit(large, mode)[0]:.0f} s"


def _audit(events: Path, mode: str) -> tuple[float, str]:
    return run(command("audit", events, "--mode", mode, "--json"))
