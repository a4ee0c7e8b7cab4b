import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def visits():
    """Clicks rise with the seconds spent and on ad B, and installs with the depth."""

    def visits(rows, seed=0, ads="ABC"):
        rng = np.random.default_rng(seed)
        seconds, depth = rng.lognormal(3, 1, rows).round(1), rng.poisson(3, rows)
        ad = rng.choice(list(ads), rows)
        odds = 2 * (np.log(seconds + 1) - 3.5) + 2.5 * np.isin(ad, ["B", "N"]) - 1
        clicked = rng.logistic(size=rows) < odds
        installed = rng.logistic(size=rows) < depth - 4
        columns = {"seconds": seconds, "depth": depth, "ad": ad}
        return pd.DataFrame(columns | {"clicked": clicked, "installed": installed})

    return visits
