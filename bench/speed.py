"""Training and lists, beside implicit's ALS."""

import json
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from measuring import command, generated_file, run, warm_median

import hushrec


def measure(data: Path | None, scratch: Path) -> Iterator[tuple[str, str]]:
    files = {path.parent.name: path for path in sorted(data.glob("*/train.csv.gz"))} if data else {}
    files["generated, 20,000 × 8,000"] = generated_file(scratch / "large.csv", 20_000, 8000, 60)
    yield "`--help`", f"{warm_median(command('--help')):.2f} s"
    for name, events in files.items():
        for what, figure in _side_by_side(events, scratch):
            yield f"{name}: {what}", figure


def _side_by_side(events: Path, scratch: Path) -> Iterator[tuple[str, str]]:
    model = scratch / "model.hush"
    ours = command("train", events, "--public-items", "-o", model)
    theirs = [sys.executable, str(Path(__file__).with_name("peer_als.py")), events, scratch / "als"]
    run(ours)
    rounds = []
    for _ in range(3):  # in turns, so that a busy moment does not fall on one side
        seconds, printed = run(list(map(str, theirs)), OPENBLAS_NUM_THREADS="1")
        als = json.loads(printed)
        rounds.append((run(ours)[0], seconds - als["listing"], als["fit"], als["list"]))
    train, als_train, als_fit, als_list = map(statistics.median, zip(*rounds, strict=True))
    yield (
        "private `train`",
        f"{train:.2f} s; ALS {als_train:.2f} s, of which {als_fit:.2f} s to fit",
    )
    yield (
        "a list in Python",
        f"{_list_seconds(model, events) * 1e6:.0f} µs; ALS {als_list * 1e6:.0f} µs",
    )
    yield "`recommend`", f"{warm_median(command('recommend', model)):.2f} s"
    everyone = command("recommend", model, "--histories", events, "-o", scratch / "lists.csv")
    yield "`recommend --histories`", f"{warm_median(everyone, 1):.2f} s"
    exact = command("train", events, "--mode", "exact", "-o", model)
    yield "exact `train`", f"{warm_median(exact, 1):.2f} s"
    yield "a list from the exact model", f"{_list_seconds(model, events) * 1e6:.0f} µs"


def _list_seconds(path: Path, events: Path) -> float:
    """From ids to ten explained results, for the first 1,000 people in the file."""
    model, read = hushrec.load(path), hushrec.read_events(events)
    first = read.user[np.sort(np.unique(read.user, return_index=True)[1])[:1000]]
    histories = [[read.items[item] for item in read.item[read.user == user]] for user in first]
    passes = []
    for _ in range(3):
        start = time.perf_counter()
        for history in histories:
            model.recommend(history, n=10)
        passes.append((time.perf_counter() - start) / len(histories))
    return min(passes)
