"""A real Dask scheduler and worker processes, on 127.0.0.1."""

import forking
import pytest
from cluster import watched_worker
from networks import eventually

from hushrec.service.trial import free_ports

distributed = pytest.importorskip("distributed", reason="pip install '.[cluster]'")


class Workers:
    """The scheduler runs in this process, which costs less than one of its own."""

    def __init__(self, folder, security=None):
        self.folder, self.processes = folder, []
        self.scheduler = distributed.LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            scheduler_port=free_ports(1)[0],
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            security=security,
        )
        self.address = self.scheduler.scheduler_address
        self.client = distributed.Client(self.scheduler, set_as_default=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.join()
        self.client.close()
        self.scheduler.close()

    def start(self, count):
        """Top the workers up to this many."""
        self.processes = [process for process in self.processes if process.is_alive()]
        for _ in range(count - len(self.processes)):
            work = {"target": watched_worker.main, "args": (self.address, self.folder)}
            self.processes.append(forking.context().Process(**work))
            self.processes[-1].start()
        eventually(lambda: len(self.client.nthreads()) == count, 120)

    def order_crash(self, moment):
        (self.folder / "crash").write_text(moment)

    def killed(self):
        return [process for process in self.processes if process.exitcode == -9]

    def busy(self, work):
        """The process ids of the workers that did this."""
        return {int(path.suffix[1:]) for path in self.folder.glob(f"{work}.*")}
