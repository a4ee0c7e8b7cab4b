"""Real processes that start at once: each is forked from one that has done the slow imports.

A test of what a new interpreter does, such as what it imports, needs `subprocess` instead.
"""

import multiprocessing
import os
import runpy
import sys
from functools import cache
from multiprocessing import forkserver
from pathlib import Path
from unittest.mock import patch


@cache
def context():
    forkserver.set_forkserver_preload(["preloaded"])
    # Before Python 3.12.8 the fork server does not get this process's sys.path.
    with patch.dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path)):
        forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


class Forked:
    """As much of `Popen` as the tests need, for `python -m MODULE ...` or `python SCRIPT ...`."""

    def __init__(self, command, stdout, stderr, env=None):
        """Its output is added to the files at these paths."""
        arguments = list(map(str, command[1:])), stdout, stderr, os.environ | (env or {})
        self._process = context().Process(target=_main, args=arguments)
        self._process.start()
        self.pid = self._process.pid
        self.kill, self.terminate = self._process.kill, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        return self.poll()


def _main(arguments, stdout, stderr, env):
    for number, path in enumerate([stdout, stderr], 1):
        with Path(path).open("ab") as file:
            os.dup2(file.fileno(), number)
    os.environ.clear()
    os.environ.update(env)
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(sys.argv[0], run_name="__main__")
    else:
        sys.argv = arguments
        runpy.run_path(sys.argv[0], run_name="__main__")
