"""Every mode through Python and the command at two sizes, and Surprise and MPyC at our work."""

import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import surprise
from generated import generate
from measuring import command, generated_file, run
from threadpoolctl import threadpool_limits

import hushrec
from hushrec.crypto.streams import fresh_seeds
from hushrec.data.histories import Histories
from hushrec.modes.shares.devices import run_round
from hushrec.privacy.budget import Budget
from hushrec.protocols.shares.driver import Driver
from hushrec.protocols.shares.notice import Notice
from hushrec.service.trial import free_ports

SIZES = (6000, 3000), (60_000, 3000)  # people and items, with about 60 choices each


def measure(_data: Path | None, scratch: Path) -> Iterator[tuple[str, str]]:
    for people, items in SIZES:
        yield from _modes(
            generated_file(scratch / "events.csv", people, items, 60), people, scratch
        )
    for people in 1000, 10_000:
        yield f"Pearson ratings, {people:,} people", _ratings(people)
    yield from _gram(1000, 200)


def _seconds(work: Callable[[], object]) -> tuple[float, object]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def _modes(path: Path, people: int, scratch: Path) -> Iterator[tuple[str, str]]:
    events, saved = hushrec.read_events(path), scratch / "model.hush"
    histories = [[events.items[k] for k in events.item[events.user == user]] for user in range(500)]
    for mode in "shares", "exact", "consent", "tokens", "cohorts":
        fit, model = _seconds(lambda m=mode: hushrec.train(events, mode=m, public_items=True))
        model.recommend(histories[0])
        lists, _ = _seconds(lambda m=model: [m.recommend(history) for history in histories])
        train, _ = run(command("train", path, "--mode", mode, "--public-items", "-o", saved))
        one = min(run(command("recommend", saved, *histories[0]))[0] for _ in range(3))
        yield (
            f"{mode}, {people:,} people",
            f"train {fit:.1f} s in Python and {train:.1f} s by command;"
            f" a list {1e6 * lists / len(histories):.0f} µs and {one:.2f} s",
        )


def _ratings(people: int) -> str:
    """Fit, then predict ten ratings for each of 500 people, from the 50 nearest by Pearson."""
    pairs, random = generate(people, 1700, 110).tocoo(), np.random.default_rng(0)
    tastes, traits = random.normal(size=(people, 3)), random.normal(size=(1700, 3))
    liking = 3.5 + (tastes[pairs.row] * traits[pairs.col]).sum(axis=1) / 2
    stars = np.clip(np.rint(liking + random.normal(0, 0.5, pairs.nnz)), 1, 5)
    frame = pd.DataFrame({"user": pairs.row, "item": pairs.col, "rating": stars}).astype(
        {"user": str, "item": str}
    )
    held = frame[pairs.row < 500].groupby("user").head(10)
    known = frame.drop(held.index)
    own = {user: dict(zip(g.item, g.rating, strict=True)) for user, g in known.groupby("user")}
    asked = {user: list(g.item) for user, g in held.groupby("user", sort=False) if user in own}
    truth = held[held.user.isin(asked)].rating.to_numpy()

    def ours() -> list[float]:
        model = hushrec.train(known, mode="consent", model="pearson")
        found = (model.predict(own[user], items) for user, items in asked.items())
        return [3.5 if guess is None else guess for guesses in found for guess in guesses]

    def theirs() -> list[float]:
        data = surprise.Dataset.load_from_df(known, surprise.Reader()).build_full_trainset()
        model = surprise.KNNWithMeans(50, sim_options={"name": "pearson"}, verbose=False).fit(data)
        return [model.predict(user, item).est for user, items in asked.items() for item in items]

    ours()  # compiles
    timed = (_seconds(work) for work in (ours, theirs))
    return "; Surprise ".join(f"{s:.2f} s, MAE {np.abs(truth - g).mean():.3f}" for s, g in timed)


def _gram(people: int, items: int) -> Iterator[tuple[str, str]]:
    ids = [f"{k:05}" for k in range(items)]
    users = [seed.hex() for seed in fresh_seeds(people)]
    histories, notice = (
        Histories(users, ids, generate(people, items, 10)),
        Notice(1, "pairs", 0, 1, ids, [items]),
    )
    with threadpool_limits(1):
        for _ in range(2):  # the first compiles
            start = time.process_time()
            run_round(Driver.in_memory(Budget(8.0, 1e-6)), notice, histories)
            ours = time.process_time() - start
    peer = [sys.executable, Path(__file__).with_name("peer_mpyc.py"), people, items]
    _, printed = run(list(map(str, [*peer, "-M3", "--no-log", "-B", *free_ports(1)])))
    yield (
        f"a Gram matrix in shares, {people:,} × {items}",
        f"{ours:.3f} CPU-s for all devices and three nodes; one MPyC party {float(printed):.1f}",
    )
