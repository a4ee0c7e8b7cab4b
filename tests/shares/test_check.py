"""Every kind of bad upload is refused, and the rest of its batch counts."""

import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from rounds import Trio, gram, notice_of, tickets_for, vectors_of

from hushrec.crypto.field import PRIME
from hushrec.crypto.sums import FIRST_PRIME, MODULUS, SECOND_PRIME
from hushrec.protocols.shares.check import DISAGREE, INVALID, MALFORMED
from hushrec.protocols.shares.upload import SLACK_BITS, split
from hushrec.protocols.shares.weighting import CAPS, WEIGHTS

WIDTH, CLASS = 12, 3
W, CAP = int(WEIGHTS[CLASS]), int(CAPS[CLASS])


def upload(items, classes=None, slack=0, bits=None):
    z = np.zeros(WIDTH + len(WEIGHTS) + SLACK_BITS, np.int64)
    z[: len(items)] = items
    for place, value in ({CLASS: 1} if classes is None else classes).items():
        z[WIDTH + place] = value
    z[-SLACK_BITS:] = slack >> np.arange(SLACK_BITS) & 1
    for place, value in (bits or {}).items():
        z[place - SLACK_BITS] = value
    return split(tickets_for(1), z[None])[0]


def valid():
    return upload([W] * CAP)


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


ZERO_THEN_W = FIRST_PRIME * (W * pow(FIRST_PRIME, -1, SECOND_PRIME) % SECOND_PRIME)
BAD = {
    "random bytes": (
        lambda: changed(valid(), (0, 1), first=os.urandom(len(valid()[0].first))),
        MALFORMED,
    ),
    "random numbers in range": (garbage_in_range, INVALID),
    "empty": (lambda: changed(valid(), (0, 1, 2), first=b"", second=b""), MALFORMED),
    "too short": (lambda: changed(valid(), (0, 1), first=bytes(8)), MALFORMED),
    "a short seed": (lambda: changed(valid(), (2,), first=bytes(15)), DISAGREE),
    "too many items": (lambda: upload([W] * (CAP + 1)), INVALID),
    "too many, with negative slack": (lambda: upload([W] * (CAP + 1), bits={0: -1}), INVALID),
    "wrong slack": (lambda: upload([W], slack=CAP), INVALID),
    "mixed weights with the right sum": (lambda: upload([W + 1, W - 1], slack=CAP - 2), INVALID),
    "a doubled item": (lambda: upload([2 * W], slack=CAP - 2), INVALID),
    "a negative item": (lambda: upload([W] * (CAP + 1) + [-W]), INVALID),
    "no class": (lambda: upload([], classes={}), INVALID),
    # Weights 256 and 128 allow a sum of 768, so only the count of classes is wrong here.
    "two classes": (lambda: upload([384, 384], classes={0: 1, CLASS: 1}), INVALID),
    # These add up to one class, of weight 384, and allow nothing: only the bits are wrong.
    "classes that are not bits": (lambda: upload([], classes={0: 2, CLASS: -1}), INVALID),
    "two values of c": (lambda: with_c(lambda c: c + 1, nodes=(1,)), DISAGREE),
    "two values of seed a": (lambda: changed(valid(), (2,), first=os.urandom(16)), DISAGREE),
    "two values of seed b": (lambda: changed(valid(), (1,), second=os.urandom(16)), DISAGREE),
    "wrapped around the check's prime": (lambda: with_c(lambda c: c + PRIME), MALFORMED),
    "wrapped below zero": (lambda: with_c(lambda c: (c - PRIME) % 2**64), MALFORMED),
    "wrapped around the sum's modulus": (lambda: with_c(lambda c: c + MODULUS), INVALID),
    "right modulo the first prime only": (lambda: with_c(lambda c: c + FIRST_PRIME), INVALID),
    "right modulo the second prime only": (lambda: with_c(lambda c: c + SECOND_PRIME), INVALID),
    "0 modulo one prime and w modulo the other": (
        lambda: upload([ZERO_THEN_W, W - ZERO_THEN_W], slack=CAP - 1),
        INVALID,
    ),
}


def test_the_hand_built_upload_is_valid_until_it_is_spoilt():
    assert Trio(notice_of(WIDTH)).submit(1, [valid(), upload([W], slack=CAP - 1)]) == ["", ""]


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


@given(st.integers(0, WIDTH + len(WEIGHTS) + SLACK_BITS - 1), st.integers(-(2**40), 2**40))
def test_changing_any_one_number_is_noticed(place, change):
    trio, tickets = Trio(notice_of(WIDTH)), tickets_for(1)
    vectors = vectors_of(trio.notice, tickets, [[1, 0] * 6])
    vectors[0, place] += change
    assert trio.submit(1, split(tickets, vectors)) == [INVALID if change else ""]
