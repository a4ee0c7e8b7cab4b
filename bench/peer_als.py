"""implicit's ALS at its defaults, from an events file to a model file. Prints its timings."""

import json
import sys
import time

import numpy as np
import pandas as pd
from implicit.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix


def main(events: str, output: str) -> None:
    frame = pd.read_csv(events)
    users, items = (pd.factorize(frame[name])[0] for name in ("user", "item"))
    matrix = csr_matrix((np.ones(len(frame), np.float32), (users, items)))
    model = AlternatingLeastSquares()
    start = time.perf_counter()
    model.fit(matrix, show_progress=False)
    fit = time.perf_counter() - start
    model.save(output)
    start = time.perf_counter()
    rows, passes = [matrix[user] for user in range(min(matrix.shape[0], 1000))], []
    for _ in range(3):
        begun = time.perf_counter()
        for row in rows:
            model.recommend(0, row, N=10, recalculate_user=True)
        passes.append((time.perf_counter() - begun) / len(rows))
    print(json.dumps({"fit": fit, "list": min(passes), "listing": time.perf_counter() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])
