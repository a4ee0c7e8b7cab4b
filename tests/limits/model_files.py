"""Small models of every kind, and damaged copies of their files."""

import msgspec
import numpy as np
import pandas as pd
from limits.fuzzing import damaged_array, damaged_bytes, damaged_message
from safetensors.numpy import load, save

import hushrec
from hushrec.modes.encrypted.answered import public_contents
from hushrec.privacy.budget import Budget
from hushrec.protocols.pair import Terms

CATALOG = hushrec.Catalog(
    hushrec.Item(f"i{k:02}", f"book {k % 4}", categories=("a",), added=k, popularity=k + 1)
    for k in range(12)
)


def trained(mode, name):
    if mode == "encrypted":
        return hushrec.Model(public_contents(CATALOG, Terms.checked(Budget.for_people(8, 1))))
    rows = [
        (f"u{u}", f"i{(u % 2 * 5 + k):02}", 1 + (u + k) % 5) for u in range(200) for k in range(7)
    ]
    events = pd.DataFrame(rows, columns=["user", "item", "rating"])
    return hushrec.train(events, mode=mode, model=name, catalog=CATALOG)


def damaged_model(random, data):
    if random.random() < 0.1:
        return damaged_bytes(random, data)
    arrays = dict(sorted(load(data).items()))
    name = random.choice([*arrays, *(name for name in arrays if name.startswith("mode."))])
    if bytes(arrays[name])[:2] in (b'{"', b"[{"):
        text = damaged_message(random, bytes(arrays[name]), msgspec.json)
        arrays[name] = np.frombuffer(text, np.uint8)
    elif random.random() < 0.05:
        del arrays[name]
    else:
        arrays[name] = np.ascontiguousarray(damaged_array(random, arrays[name]))
    return save(arrays)
