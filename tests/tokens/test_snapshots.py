"""A snapshot is all or nothing."""

import signal
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from tokens.vendors import IDS, readers

from hushrec.errors import InputError
from hushrec.modes.tokens import editions, snapshots
from hushrec.modes.tokens.counter import Counter
from hushrec.site.site import Site
from hushrec.store.home import create_home

KILLED_WHILE_SAVING = """
import os, signal, sys
from pathlib import Path
import numpy as np
from hushrec.modes.tokens import counter, editions
from hushrec.site.site import Site
from hushrec.store.home import Home

home = Home(Path(sys.argv[1]))
live = counter.Counter(Site(home, home.open_database()))
live.exchange("d0", np.array([7], np.uint32), b"saved")
live.save()
for person in range(20):
    live.exchange("d1", np.array([7], np.uint32), bytes([person]))
editions.publish = lambda *_: os.kill(os.getpid(), signal.SIGKILL)  # the rows are written by then
live.save()
"""


def test_a_kill_in_the_middle_of_a_snapshot_leaves_the_one_before(tmp_path, new_database):
    options = {"mode": "tokens", "database": new_database()}
    home = create_home(tmp_path / "shop", "shop", "site", "http://127.0.0.1:1", **options)
    with closing(home.open_database()) as database:
        before = Counter(Site(home, database))
        before.add(IDS[:7])
        before.add(IDS)
        before.replay(IDS, readers("ab"), again=False)
        done = subprocess.run([sys.executable, "-c", KILLED_WHILE_SAVING, home.folder])
        assert done.returncode == -signal.SIGKILL

        before.exchange("d0", np.array([7], np.uint32), b"saved")
        after = Counter(Site(home, database))
        assert after.collections.rows == before.collections.rows
        for was, now in zip(before.collections.counts[:3], after.collections.counts, strict=False):
            assert np.array_equal(was, now)
        with database.reading() as tx:
            assert editions.own(tx).totals.sum() == 300
            with pytest.raises(InputError, match='minting = "keyed"'):
                snapshots.load(tx, b"key", "random")
