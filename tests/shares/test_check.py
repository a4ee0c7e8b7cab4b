"""Every kind of bad upload is refused, and the rest of its batch counts."""

import math
import os
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from rounds import Trio, gram, notice_of, tickets_for, vectors_of

from hushrec.crypto.sums import FIRST_PRIME, MODULUS, SECOND_PRIME
from hushrec.protocols.padding import SPARE
from hushrec.protocols.shares.check import DISAGREE, INVALID, MALFORMED, MODULI, squares_of
from hushrec.protocols.shares.upload import split
from hushrec.protocols.shares.weighting import RADIUS

WIDTH, PRIME = 12, MODULI[0]


def upload(*entries):
    z = np.zeros(WIDTH + SPARE, np.int64)
    z[: len(entries)] = entries
    return split(tickets_for(1), z[None])[0]


def valid():
    return upload(128, 128, -128, 128)


def longer_by(excess):
    """A vector whose square is R² and this much."""
    entries = [RADIUS]
    while excess:
        entries.append(math.isqrt(excess))
        excess -= entries[-1] ** 2
    return upload(*entries)


def changed(parts, nodes, **fields):
    return tuple(replace(p, **fields) if node in nodes else p for node, p in enumerate(parts))


def with_c(change, nodes=(0, 1)):
    parts = valid()
    c = np.frombuffer(parts[0].first, "<u8").copy()  # with its salt
    c[0] = change(int(c[0]))
    return changed(parts, nodes, first=c.tobytes())


def garbage_in_range():
    c = np.random.default_rng(0).integers(2**60, size=len(valid()[0].first) // 8)
    return changed(valid(), (0, 1), first=c.tobytes())


BAD = {
    "random bytes": (
        lambda: changed(valid(), (0, 1), first=os.urandom(len(valid()[0].first))),
        MALFORMED,
    ),
    "random numbers in range": (garbage_in_range, INVALID),
    "empty": (lambda: changed(valid(), (0, 1, 2), first=b"", second=b""), MALFORMED),
    "too short": (lambda: changed(valid(), (0, 1), first=bytes(8)), MALFORMED),
    "a short seed": (lambda: changed(valid(), (2,), first=bytes(15)), DISAGREE),
    "too long by one": (lambda: upload(RADIUS, 1), INVALID),
    "twice the length": (lambda: upload(2 * RADIUS), INVALID),
    "unpadded": (lambda: upload(128), INVALID),
    "right in 64 bits": (lambda: upload(RADIUS, 2**32), INVALID),
    **{f"right modulo {m}": (partial(longer_by, m), INVALID) for m in MODULI},
    "two values of c": (lambda: with_c(lambda c: c + 1, nodes=(1,)), DISAGREE),
    "two values of seed a": (lambda: changed(valid(), (2,), first=os.urandom(16)), DISAGREE),
    "two values of seed b": (lambda: changed(valid(), (1,), second=os.urandom(16)), DISAGREE),
    "wrapped around the check's prime": (lambda: with_c(lambda c: c + PRIME), MALFORMED),
    "wrapped below zero": (lambda: with_c(lambda c: (c - PRIME) % 2**64), MALFORMED),
    "wrapped around the sum's modulus": (lambda: with_c(lambda c: c + MODULUS), INVALID),
    "right modulo the first prime only": (lambda: with_c(lambda c: c + FIRST_PRIME), INVALID),
    "right modulo the second prime only": (lambda: with_c(lambda c: c + SECOND_PRIME), INVALID),
}


def test_the_hand_built_upload_is_valid_until_it_is_spoilt():
    assert Trio(notice_of(WIDTH)).submit(1, [valid(), longer_by(0)]) == ["", ""]


@pytest.mark.usefixtures("no_noise")
@pytest.mark.parametrize("kind", ["pairs", "census"])
@pytest.mark.parametrize("name", BAD)
def test_a_bad_upload_is_refused_and_its_batch_counts(name, kind):
    make, reason = BAD[name]
    trio, tickets = Trio(notice_of(WIDTH, kind)), tickets_for(4)
    vectors = vectors_of(trio.notice, tickets, np.tri(4, WIDTH, 2))
    good = split(tickets, vectors)
    assert trio.submit(1, [*good[:2], make(), *good[2:]]) == ["", "", reason, "", ""]
    expected = gram(trio.notice, vectors) if kind == "pairs" else vectors[:, :WIDTH].sum(axis=0)
    assert trio.opened().tolist() == expected.tolist()


def test_a_batch_of_nothing_but_bad_uploads():
    assert Trio(notice_of(WIDTH)).submit(1, [BAD["empty"][0]()]) == [MALFORMED]


@given(st.integers(0, WIDTH + SPARE - 1), st.integers(-(2**40), 2**40))
def test_changing_any_one_number_is_noticed(place, change):
    trio, tickets = Trio(notice_of(WIDTH)), tickets_for(1)
    vectors = vectors_of(trio.notice, tickets, [[1, 0] * 6])
    same_square = change in (0, -2 * vectors[0, place])
    vectors[0, place] += change
    assert trio.submit(1, split(tickets, vectors)) == ["" if same_square else INVALID]


@given(st.lists(st.integers(-(2**61), 2**61), min_size=1), st.integers(1, 16_400))
def test_squares_add_up_exactly_and_below_the_moduli(entries, width):
    row = np.resize(entries, width)
    assert squares_of(row[None]).tolist() == [sum(entry**2 for entry in row.tolist())]
    assert math.lcm(*MODULI) > 2 * width * 2**122
