"""How long ten million events take to read, and how much memory, in a fresh process."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import duckdb

ROWS = 10_000_000
USERS = 500_000
ITEMS = 100_000

# Rows in no order, a long tail of items, and a time to the second from three years.
_GENERATE = f"""COPY (
    SELECT 'u' || hash(i, 'user') % {USERS} AS user,
        'b' || floor({ITEMS} * pow(hash(i * 3 + 1) % 1000000 / 1e6, 3))::INTEGER AS item,
        {{rating}}
        TIMESTAMP '2023-01-01' + to_seconds(hash(i * 3 + 2) % 94608000) AS timestamp
    FROM range({ROWS}) AS rows(i)
) TO $path ({{options}})"""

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


_FORMS = {
    "plain": {"rating": "", "options": "HEADER"},
    "with quotes, CRLF, day-first dates and ratings": {
        "rating": "1 + hash(i) % 5 AS rating,",
        "options": r"HEADER, FORCE_QUOTE *, NEW_LINE '\r\n', TIMESTAMPFORMAT '%d/%m/%Y %H:%M:%S'",
    },
}


def measure(_data: Path | None, scratch: Path) -> Iterator[tuple[str, str]]:
    """Wall seconds, imports included, and peak memory, from the file to histories."""
    path = str(scratch / "events.csv")
    for name, form in _FORMS.items():
        with duckdb.connect() as database:
            database.execute("SET enable_progress_bar = false")
            database.execute(_GENERATE.format(**form), {"path": path})
        found = json.loads(subprocess.check_output([sys.executable, "-c", _MEASURE, path]))
        yield f"{found['rows']:,} rows, {name}", "{seconds:.1f} s, {peak_gb:.2f} GB".format(**found)
