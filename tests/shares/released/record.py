"""Keep a release's nodes in mid-round as a fixture: python record.py ARCHIVE.tar.xz

Run it with that release and tests/ on the path. The keys and people are made up, and the noise is
off. In `open`, three people have uploaded. In `closing`, node-a alone has stored its answer too.
"""

import sys
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from rounds import CrashError, Stored, notice_of

from hushrec.protocols.shares import tally
from hushrec.service.trial import NODE_NAMES, Trial


class CutShort(Stored):
    answering = False

    def step(self, node, letters):
        if self.answering and node == 1 and letters[0].sender != 3:
            raise CrashError
        return super().step(node, letters)


tally.discrete_gaussian = lambda scale, count, stream: np.zeros(count, np.int64)
with tempfile.TemporaryDirectory() as scratch, tarfile.open(sys.argv[1], "w:xz") as archive:
    trial = Trial(Path(scratch))
    for port, name in enumerate([*NODE_NAMES, "shop"], 8700):
        trial.add(name, "site" if name == "shop" else "node", port)
    trial.join(2000)
    for state in "open", "closing":
        with CutShort(trial.folder) as nodes, suppress(CrashError):
            if state == "open":
                nodes.begin(notice_of(260, fraction=0.5))
                nodes.contribute([1, 1, 259])
            else:
                nodes.sync()
                nodes.answering = True
                nodes.close(1)
        for name in NODE_NAMES:
            archive.add(trial.folder / name, f"{state}/{name}")
