"""MPyC's three parties open the Gram matrix of secret rows: peer_mpyc.py PEOPLE ITEMS -M3 -B PORT

Party 0 prints the CPU time that it took. No upload is checked and no noise is added.
"""

import sys
import time

import numpy as np
from mpyc.runtime import mpc


async def main(people: int, items: int) -> None:
    await mpc.start()
    rows = (np.random.default_rng(0).random((people, items)) < 0.05) * 40
    start = time.process_time()
    shared = mpc.input(mpc.SecInt(32).array(rows), senders=0)
    opened = await mpc.output(shared.T @ shared)
    seconds = time.process_time() - start
    await mpc.shutdown()
    if not np.array_equal(opened, rows.T @ rows):
        raise RuntimeError("MPyC's result is wrong")
    print(seconds)


if __name__ == "__main__":
    mpc.run(main(*map(int, sys.argv[1:3])))
