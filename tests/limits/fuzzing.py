"""Damaged copies of good input. HUSHREC_FUZZ multiplies the examples, and unseeds them."""

import math
import os
from contextlib import suppress

import msgspec
import numpy as np
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from hushrec.errors import HushrecError

SCALE = int(os.environ.get("HUSHREC_FUZZ", 1))
NUMBERS = [0, 1, -1, 2, 3, 255, 10**4, 2**31 - 1, 2**31, 2**53, 2**63 - 1, 2**64 - 1, -(2**63)]
NUMBERS += [0.5, 5e-324, 1e-30, 3e38, 1e308, -1e308, math.inf, math.nan]
ODD = [None, True, "", "\0", "é" * 3000, "../a", b"", b"\xff" * 33, [], [[]], {}, {"": 0}]
_NESTED = "nested here"


def fuzz(examples, strategy, attempt):
    """Anything that `attempt` raises but our own errors is a failure. Returns how many ran."""
    ran = []

    @settings(
        max_examples=examples * SCALE,
        derandomize=SCALE == 1,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
    )
    @given(strategy)
    def each(value):
        ran.append(None)
        with suppress(HushrecError):
            attempt(value)

    each()
    return len(ran)


def damaged_bytes(random, data):
    start = random.randrange(len(data) + 1)
    stop = random.choice([start, start + 1, start + 8, len(data)])
    new = random.choice([b"", b"\0", b"\xff" * 8, random.randbytes(stop - start), data[start:]])
    return data[:start] + new + data[stop:]


def damaged(random, value):
    """A tree of lists and dictionaries with one part changed, dropped or repeated."""
    if isinstance(value, (list, tuple, dict)) and value and random.random() < 0.9:
        copy = dict(value) if isinstance(value, dict) else list(value)
        key = random.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
        if (choice := random.random()) < 0.85:
            copy[key] = damaged(random, copy[key])
        elif choice < 0.93:
            del copy[key]
        elif isinstance(copy, list):
            copy.append(copy[key])
        else:
            copy["unknown"] = _NESTED
        return copy
    if isinstance(value, bytes) and random.random() < 0.8:
        return damaged_bytes(random, value)
    alike = isinstance(value, (int, float)) and random.random() < 0.8
    return random.choice(NUMBERS if alike else [*NUMBERS, *ODD, *ODD, _NESTED])


def damaged_message(random, data, codec=msgspec.msgpack):
    if random.random() < 0.15:
        return damaged_bytes(random, data)
    deep = b"\x91" * 50_000 + b"\0" if codec is msgspec.msgpack else b"[" * 50_000 + b"]" * 50_000
    return codec.encode(damaged(random, codec.decode(data))).replace(codec.encode(_NESTED), deep)


def damaged_array(random, array):
    if (choice := random.random()) < 0.6 and array.size:
        copy = array.copy()
        with np.errstate(all="ignore"):
            new = np.array(random.choice([*NUMBERS, len(array)]), float).astype(array.dtype)
        copy.flat[random.choice([0, -1, random.randrange(array.size), slice(None)])] = new
        return copy
    if choice < 0.75:
        return array.astype(random.choice(["f4", "f8", "i4", "i8", "u1", "?"]))
    doubled = np.concatenate([array, array])
    return random.choice([array[:0], array[1:], array[:-1], array[::-1], array[None], doubled])


randoms = st.randoms(use_true_random=True)  # seeded by Hypothesis, which reports the seed
