"""How long ten million events take to read, and how much memory, in a fresh process."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

ROWS = 10_000_000
USERS = 500_000
ITEMS = 100_000

# Rows in no order, a long tail of items, and a time to the second from three years.
_GENERATE = f"""COPY (
    SELECT 'u' || hash(i, 'user') % {USERS} AS user,
        'b' || floor({ITEMS} * pow(hash(i * 3 + 1) % 1000000 / 1e6, 3))::INTEGER AS item,
        TIMESTAMP '2023-01-01' + to_seconds(hash(i * 3 + 2) % 94608000) AS timestamp
    FROM range({ROWS}) AS rows(i)
) TO $path (HEADER)"""

_MEASURE = """
import json, resource, sys, time

start = time.perf_counter()
from hushrec.data.read_events import read_events

events = read_events(sys.argv[1])
pairs = events.histories().interest.nnz
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
peak *= 1 if sys.platform == "darwin" else 1024
print(json.dumps({"rows": len(events), "pairs": pairs, "seconds": seconds, "peak_gb": peak / 1e9}))
"""


def run() -> dict[str, float]:
    """Rows, pairs, wall seconds (imports included) and peak memory of reading to histories."""
    with TemporaryDirectory() as folder, duckdb.connect() as database:
        path = str(Path(folder, "events.csv"))
        database.execute("SET enable_progress_bar = false")
        database.execute(_GENERATE, {"path": path})
        output = subprocess.check_output([sys.executable, "-c", _MEASURE, path])
    return {name: float(figure) for name, figure in json.loads(output).items()}


if __name__ == "__main__":
    print(json.dumps(run(), indent=2))
