"""The long fuzzing, and ten minutes of mixed load while each party is killed and its disk filled.

For a shorter load alone: python bench/endurance.py EMPTY_FOLDER SECONDS
"""

import os
import resource
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from xml.etree import ElementTree

import traffic

from hushrec.client.pins import connect
from hushrec.service.trial import NODE_NAMES, Trial, free_ports

SECONDS, FUZZ = 600, 25  # the second multiplies the tests' examples
PARTIES = (*NODE_NAMES, "site", "consent")
_OWN_MOUNTS = ("unshare", "--map-root-user", "--mount")  # they vanish with the process
_MOUNT = ("mount", "-t", "tmpfs", "-o", "size=512m", "hushrec")
Rows = Iterator[tuple[str, str]]


def measure(_data: Path | None, scratch: Path) -> Rows:
    yield from fuzzed(scratch)
    yield from endured(scratch / "load", SECONDS)


def fuzzed(scratch: Path) -> Rows:
    """With bounds checks, since a compiled loop that reads past an array seldom crashes."""
    root, report = Path(__file__).parents[1], scratch / "fuzzing.xml"
    files = "tests/limits/test_parsers.py", "tests/limits/test_apis.py"
    command = sys.executable, "-m", "pytest", "-n0", "-o", "junit_family=legacy", *files
    environment = os.environ | {"HUSHREC_FUZZ": str(FUZZ), "NUMBA_BOUNDSCHECK": "1"}
    environment["NUMBA_CACHE_DIR"] = str(scratch / "numba")
    done = subprocess.run(
        [*command, f"--junitxml={report}"], cwd=root, env=environment, capture_output=True
    )
    if done.returncode:
        raise RuntimeError((done.stdout + done.stderr).decode()[-5000:])
    counts = Counter()
    for count in ElementTree.parse(report).iter("property"):
        counts[count.get("name")] += int(count.get("value"))
    yield "Schemathesis, on seven APIs", f"{counts['requests']:,} requests, no 5xx or hang"
    yield "damaged files and messages", f"{counts['inputs']:,}, no crash or stray exception"


def endured(folder: Path, seconds: float) -> Rows:
    folder.mkdir()
    command = [sys.executable, __file__, str(folder), str(seconds)]
    with suppress(OSError):
        if not subprocess.run([*_OWN_MOUNTS, *_MOUNT, folder], capture_output=True).returncode:
            command = [*_OWN_MOUNTS, *command, "--mount"]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    yield from (tuple(line.split("\t")) for line in output.splitlines())


def _load(folder: Path, seconds: float, mounted: bool) -> Rows:
    for name in PARTIES if mounted else ():
        (folder / name).mkdir()
        subprocess.run([*_MOUNT, folder / name], check=True)
    with Trial(folder) as trial, ThreadPoolExecutor(16) as pool:
        callers, stop = _set_up(trial, seconds), threading.Event()
        running = [pool.submit(_keep_calling, caller, stop) for caller in callers]
        try:
            faults = _disrupt(trial, seconds, mounted)
        finally:
            stop.set()
        for caller in running:
            caller.result()
        for name in PARTIES:  # so that nothing is found in a party's memory alone
            _kill(trial, name)
        trial.start()
        acknowledged, lost = Counter(), Counter()
        for caller in callers:
            acknowledged[caller.name] += caller.acknowledged
            lost[caller.name] += caller.lost()
    disk = "a tmpfs each" if mounted else "RLIMIT_FSIZE"
    yield (
        f"faults in {seconds:g} s",
        f"{faults['kills']} kills, {faults['full']} full disks ({disk})",
    )
    yield "full disks that made a call fail", str(faults["felt"])
    yield "lists served", f"{acknowledged.pop(traffic.Lists.name):,}"
    for name, count in acknowledged.items():
        yield name, f"{count:,} acknowledged, {lost[name]} lost"
    if lost.total() or any("a request failed" in log.read_text() for log in folder.glob("*.log")):
        raise RuntimeError(f"lost: {dict(lost)}; or a log has an internal error")


def _set_up(trial: Trial, seconds: float) -> list[traffic.Caller]:
    *ports, site_port, consent_port = free_ports(len(PARTIES))
    for name, port in zip(NODE_NAMES, ports, strict=True):
        trial.add(name, "node", port)
    trial.add("site", "site", site_port, working_set=100)
    trial.join(10_000)
    trial.add("consent", "site", consent_port, mode="consent")
    trial.start()
    lines = {name: connect(str(trial.folder / name), None, "") for name in PARTIES}
    (site, pins), (consent, _) = lines["site"], lines["consent"]
    site.call("PUT", "/v1/catalog", {"items": [{"id": i, "popularity": 1} for i in traffic.ITEMS]})
    traffic.insist(lambda: site.call("GET", "/v1/popular"), (traffic.NotFoundError,))
    consent.call("POST", "/v1/operator/companies", {"name": "acme", "site": "https://acme.example"})
    products = [{"id": i, "link": f"https://acme.example/{i}"} for i in traffic.ITEMS]
    consent.call("PATCH", "/v1/companies/acme/products", {"items": products})
    return [
        traffic.Uploads(site, pins, seconds / 6),
        *(kind(site) for kind in (traffic.Lists, traffic.CatalogChanges, traffic.Backups)),
        traffic.Members(consent),
        *(traffic.Checkpoints(line, own.party) for line, own in lines.values()),
    ]


def _keep_calling(caller: traffic.Caller, stop: threading.Event) -> None:
    while not stop.wait(caller.pause):
        caller.step()


def _disrupt(trial: Trial, seconds: float, mounted: bool) -> Counter[str]:
    """Each party in turn is killed, then has a full disk, then is killed with a full disk."""
    plan = [(fault, name) for fault in ("kill", "fill", "fill and kill") for name in PARTIES]
    faults, start, slot = Counter(), time.monotonic(), seconds / (len(plan) + 1)
    for number, (fault, name) in enumerate(plan, 1):
        time.sleep(max(start + number * slot - time.monotonic(), 1))
        if "fill" in fault:
            before = traffic.setbacks["refused"]
            with _full_disk(trial, name, mounted):
                time.sleep(slot / 3)
                faults.update(full=1, felt=traffic.setbacks["refused"] > before)
                if "kill" in fault:
                    _kill(trial, name)
        elif "kill" in fault:
            _kill(trial, name)
        if "kill" in fault:
            faults["kills"] += 1
            trial.start(name)
    time.sleep(max(start + seconds - time.monotonic(), 1))
    return faults


def _kill(trial: Trial, name: str) -> None:
    if trial.processes[name].poll() is not None:
        raise RuntimeError(f"{name} died by itself")
    trial.processes[name].kill()
    trial.processes[name].wait()


@contextmanager
def _full_disk(trial: Trial, name: str, mounted: bool) -> Iterator[None]:
    folder, process = trial.folder / name, trial.processes[name]
    with closing(sqlite3.connect(folder / "hushrec.db", timeout=30)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # or writes go on in the log's space
    if mounted:
        with (folder / "filler").open("wb", buffering=0) as filler, suppress(OSError):
            while True:
                filler.write(bytes(1 << 20))
    else:
        usual = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    yield
    if mounted:
        (folder / "filler").unlink()
    elif process.poll() is None:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, usual)


if __name__ == "__main__":
    for row in _load(Path(sys.argv[1]), float(sys.argv[2]), "--mount" in sys.argv):
        print(*row, sep="\t", flush=True)
