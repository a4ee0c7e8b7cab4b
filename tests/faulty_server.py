"""`hushrec serve DIR [--port P]`, with three changes that only a test can make.

The noise is off, so that totals can be compared exactly. Background work that fails is tried again
sooner. And when DIR/../NAME.crash names a moment, the process removes that file and kills itself
there with SIGKILL.
"""

import os
import signal
import sys
from pathlib import Path

import numpy as np

from hushrec.cli import main
from hushrec.modes.shares.node.server import NodeServer
from hushrec.modes.shares.site.book import Book
from hushrec.protocols.shares import tally
from hushrec.protocols.shares.driver import Driver
from hushrec.protocols.shares.node import Node
from hushrec.site import chores

folder = Path(sys.argv[1])
order = folder.with_suffix(".crash")
last_step = []


def crash_if(moment):
    if order.exists() and order.read_text() == moment:
        order.unlink()
        os.kill(os.getpid(), signal.SIGKILL)


def after(owner, method, moment):
    real = getattr(owner, method)

    def wrapped(self, *arguments):
        result = real(self, *arguments)
        crash_if(moment(*arguments))
        return result

    setattr(owner, method, wrapped)


def note_step(_records, letters, _site):
    last_step[:] = [type(letters[0].body).__name__]
    return f"before committing {last_step[0]}"


def relayed(letters):
    kind = type(letters[0].body).__name__
    last_step[:] = [*last_step, kind] if kind == "Sealed" else [kind]
    return f"relaying {last_step[0]}, step {len(last_step)}"


def one_at_a_time(self, nodes, _each):
    """So that a site dies with a step done at the first node only."""
    self._nodes, self._each = nodes, map


tally.discrete_gaussian = lambda scale, count, stream: np.zeros(count, np.int64)
chores._PAUSE_AFTER_TROUBLE = 0.3
after(Node, "step", note_step)
after(NodeServer, "step", lambda *_: f"after committing {last_step[0]}")
after(Book, "record", lambda signed, state, *_: f"after recording {state}")
deliver = Driver._deliver


def deliver_then_crash(self, letters, node):
    sent = deliver(self, letters, node)
    if node == 0:
        crash_if(relayed(letters))
    return sent


Driver.__init__, Driver._deliver = one_at_a_time, deliver_then_crash
sys.argv.insert(1, "serve")
main()
