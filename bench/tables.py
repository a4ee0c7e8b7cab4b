"""The table tools: AUC over several held-out fifths, loyalty, and the speed of `protect`."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import duckdb
import numpy as np
import pandas as pd
from measuring import command

from hushrec import tables

SPLITS = range(10)
SIZES = 1_000_000, 4_000_000
_CATEGORIES = "Month OperatingSystems Browser Region TrafficType VisitorType Weekend"
_HIGHEST = {
    "Administrative": 30,
    "Administrative_Duration": 3600,
    "Informational": 30,
    "Informational_Duration": 3600,
    "ProductRelated": 300,
    "ProductRelated_Duration": 14400,
    "BounceRates": 1,
    "ExitRates": 1,
    "PageValues": 200,
    "SpecialDay": 1,
}

# Twenty columns: a person, an id that never repeats, and every treatment. None is dropped.
_COLUMNS = {
    "user": ("'u' || hash(i, 0) % (ROWS // 4)", '"hash"'),
    "visit": ("'v' || i", '"hash"'),
    **{f"ad{n}": (f"'ad' || hash(i, {n}) % {10**n}", '"hash"') for n in (1, 2, 3)},
    **{
        f"amount{n}": (
            f"hash(i, {n}) % 1000000 / 100",
            '{ treatment = "noise", low = 0, high = 10000 }',
        )
        for n in range(10, 18)
    },
    **{
        f"flag{n}": (f"hash(i, {n}) % 2", '{ treatment = "randomise", values = [0, 1] }')
        for n in range(20, 24)
    },
    **{f"kept{n}": (f"hash(i, 'k', {n}) % {100**n}", '"keep"') for n in (1, 2, 3)},
}

# A child's peak memory starts at its parent's, so a small process stands between.
_MEASURE = """
import json, resource, subprocess, sys, time

start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
print(json.dumps([time.perf_counter() - start, used.ru_utime + used.ru_stime, peak]))
"""


def measure(data: Path | None, scratch: Path) -> Iterator[tuple[str, str]]:
    yield from protecting(scratch)
    if data and (shoppers := data / "online-shoppers.csv").exists():
        yield from predicting(shoppers)
        yield from updating(shoppers)
    if data and (retail := data / "online-retail-raw.csv.gz").exists():
        yield from loyalty(retail)


def protecting(scratch: Path) -> Iterator[tuple[str, str]]:
    """The whole command in a fresh process, with capping and shuffling."""
    source, schema, key = scratch / "wide.csv", scratch / "schema.toml", scratch / "key"
    tables.Key.new().save(key)
    lines = [f"{name} = {treatment}" for name, (_, treatment) in _COLUMNS.items()]
    schema.write_text("\n".join(['person = "user"', "max_rows = 10", "[columns]", *lines]))
    cells = ", ".join(f'{sql} AS "{name}"' for name, (sql, _) in _COLUMNS.items())
    arguments = command("table", "protect", source, "--schema", schema, "--key", key)
    arguments = [sys.executable, "-c", _MEASURE, *arguments, "-o", str(scratch / "out.csv")]
    for rows in 100, *SIZES:  # the first run compiles the sampler
        with duckdb.connect() as database:
            database.execute("SET enable_progress_bar = false")
            query = f"COPY (SELECT {cells} FROM range(ROWS) AS t(i)) TO $path"
            database.execute(query.replace("ROWS", str(rows)), {"path": str(source)})
        figures = json.loads(subprocess.check_output(arguments))
        if rows in SIZES:
            name = f"protect {rows:,} rows of {len(_COLUMNS)} columns"
            yield name, "{:.1f} s ({:.1f} s of CPU), {:.0f} MB".format(*figures)


def _spread(values: list[float]) -> str:
    return f"{mean(values):.4f} ({min(values):.3f} to {max(values):.3f})"


def predicting(path: Path) -> Iterator[tuple[str, str]]:
    columns: dict[str, object] = dict.fromkeys(_CATEGORIES.split(), "hash")
    columns |= {n: {"treatment": "noise", "low": 0, "high": high} for n, high in _HIGHEST.items()}
    schema = {"epsilon": 8, "columns": columns | {"Revenue": "keep"}}
    found: dict[str, list] = {}
    for seed in SPLITS:
        for result in tables.compare(path, "Revenue", schema, seed=seed).results:
            found.setdefault(f"{result.table}, {result.model}", []).append(result.held_out)
        for epsilon in 8, 1:
            report = tables.evaluate(path, "Revenue", epsilon=epsilon, seed=seed, fifths=1)
            found.setdefault(f"private training, ε={epsilon}", []).append(
                report.results[0].held_out
            )
    for name, scores in found.items():
        others = f"accuracy {mean(s.accuracy for s in scores):.3f}"
        others += f", log loss {mean(s.log_loss for s in scores):.3f}"
        yield f"shoppers, {name}", f"AUC {_spread([s.auc for s in scores])}, {others}"
    for model in "forest", "network", "ensemble":
        pairs = zip(found[f"raw, {model}"], found[f"hashed, {model}"], strict=True)
        yield f"AUC that hashing costs the {model}", _spread([a.auc - b.auc for a, b in pairs])


def updating(path: Path) -> Iterator[tuple[str, str]]:
    """A first sixth and five updates. In the file's order, each brings months not seen before."""
    frame = pd.read_csv(path, sep=";")
    losses: dict[str, list[float]] = {}
    for seed in SPLITS[:3]:
        order = np.random.default_rng(seed).permutation(len(frame))
        test, learn = frame.iloc[order[: len(frame) // 5]], order[len(frame) // 5 :]
        whole = tables.train(frame.iloc[learn], "Revenue").score(test).results
        for name, rows in ("shuffled", learn), ("in the file's order", np.sort(learn)):
            model = None
            for part in np.array_split(rows, 6):
                model = tables.train(frame.iloc[part], "Revenue", base=model)
            for once, updated in zip(whole[:3], model.score(test).results, strict=False):
                loss = once.held_out.auc - updated.held_out.auc
                losses.setdefault(f"the {once.model}, rows {name}", []).append(loss)
    for name, values in losses.items():
        yield f"AUC that five updates cost {name}", _spread(values)


def loyalty(path: Path) -> Iterator[tuple[str, str]]:
    activity = tables.read_activity(path)
    reports = [tables.assess_loyalty(activity, seed=seed) for seed in SPLITS[:3]]
    yield "retail, return within 90 days: AUC of 15 fifths", f"{mean(r.auc for r in reports):.4f}"
    gap, loss = mean(r.calibration_error for r in reports), mean(r.log_loss for r in reports)
    yield "mean gap between predicted and returned", f"{gap:.3f}"
    yield "log loss, and a constant guess's", f"{loss:.3f}, {reports[0].constant.log_loss:.3f}"
