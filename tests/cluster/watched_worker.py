"""A Dask worker that notes its work in FOLDER/WORK.PID, and can be told to die.

When FOLDER/crash names that work, the first worker to do it removes the file and kills itself.
"""

import asyncio
import os
import signal
from contextlib import suppress

from hushrec.site.cluster import answers, sums


def watch(folder, module, name, work):
    real = getattr(module, name)

    def watched(*arguments):
        result = real(*arguments)
        (folder / f"{(done := work(result))}.{os.getpid()}").touch()
        with suppress(FileNotFoundError):
            if (folder / "crash").read_text() == done:
                (folder / "crash").unlink()
                os.kill(os.getpid(), signal.SIGKILL)
        return result

    setattr(module, name, watched)


async def work(address, folder):
    from distributed import Worker

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    async with Worker(address, nthreads=1, local_directory=str(folder), **options) as worker:
        await worker.finished()


def main(address, folder):
    os.dup2(os.open(folder / "workers.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    watch(folder, sums, "shares_of", lambda _: "sum")
    watch(folder, answers, "advance", lambda sent: "step" if isinstance(sent, list) else "answer")
    asyncio.run(work(address, folder))
