"""Quality through real servers: `contribute`, then the released model as a device gets it."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from measuring import command, local_network, run

import hushrec
from hushrec.evaluation.metrics import measure as quality

RUNS = 3


def measure(data: Path | None, scratch: Path) -> Iterator[tuple[str, str]]:
    for events in sorted(data.glob("*/train.csv.gz")) if data else ():
        for cycles, name in (1, "one cycle on the whole budget"), (4, "four on a quarter each"):
            folders = (scratch / f"{events.parent.name}-{cycles}-{k}" for k in range(RUNS))
            ndcg = statistics.mean(_ndcg(events, cycles, folder) for folder in folders)
            yield f"{events.parent.name}: {name}", f"{ndcg:.3f}"


def _ndcg(events: Path, cycles: int, folder: Path) -> float:
    paths = events, events.with_name("test.csv.gz")
    train, test = (hushrec.read_events(path).histories() for path in paths)
    with local_network(folder, len(train.users)) as (trial, site, _):
        site.call("PUT", "/v1/catalog", {"items": [{"id": id_} for id_ in train.items]})
        for _ in range(cycles):
            status = site.call("POST", "/v1/round/open", {"fraction": 1 / cycles})
            while status["rounds"][-1]["state"] == "open":
                run(command("contribute", events, "--site", folder / "site"))
                status = site.call("POST", "/v1/round/close", {})
        with hushrec.Client(site.url, trial.pins) as device:
            return quality(device.sync(), train, test, 20).ndcg
