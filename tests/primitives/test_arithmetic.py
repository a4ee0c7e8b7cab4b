import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hushrec.crypto.streams import Stream, derive, digest, expand
from hushrec.crypto.sums import FIRST_PRIME, MODULUS, SECOND_PRIME, Gram, RowSums, halve
from hushrec.models.ease import regress


def test_sums_of_the_widest_shares_are_exact():
    rows = np.random.default_rng(0).integers(-(2**59), 2**60, (1500, 5))
    gram, sums = Gram(4), RowSums(1, 4)
    for part, sign in (rows, 1), (rows[:700], -1), (rows[:3], 1):
        gram.add(part, sign)
        sums.add(part, np.zeros(len(part), np.int64), sign)
    left = np.concatenate([rows[:3], rows[700:]])[:, :4].astype(object)
    assert gram.total().tolist() == (left.T @ left % MODULUS)[np.triu_indices(4)].tolist()
    assert (sums.total()[0] % MODULUS).tolist() == (left.sum(axis=0) % MODULUS).tolist()


@pytest.mark.parametrize("prime", [FIRST_PRIME, SECOND_PRIME])
def test_the_largest_residues_stay_exact_past_the_float_limit(prime):
    rows = prime // 2 - np.random.default_rng(0).integers(0, 2, (40_000, 2))
    gram = Gram(2)
    gram.add(rows, 1)
    exact = rows.astype(object).T @ rows.astype(object)
    assert exact.max() > 2**55
    assert gram.total().tolist() == (exact % MODULUS)[np.triu_indices(2)].tolist()


@given(st.integers(-MODULUS, MODULUS))
def test_halving_undoes_doubling(value):
    assert (2 * int(halve(np.array([value]))[0]) - value) % MODULUS == 0


def test_a_stream_is_aes_in_counter_mode():
    # AES-128 under the zero key, on the blocks 0 and 1
    blocks = "66e94bd4ef8a2c3b884cfa59ca342b2e58e2fccefa7e3061367f1d57a4e7455a"
    assert expand([bytes(16)], 4).tobytes().hex() == blocks
    stream = Stream(bytes(16))
    assert (stream.words(1).tobytes() + stream.words(3).tobytes()).hex() == blocks


def test_bounded_draws_are_uniform():
    counts = np.bincount(Stream(bytes(16)).below(5, 50_000))
    assert len(counts) == 5
    assert stats.chisquare(counts).pvalue > 0.01


def test_unseeded_streams_differ():
    assert Stream().words(2).tolist() != Stream().words(2).tolist()


def test_fields_do_not_run_together():
    assert digest(b"ab", b"c") != digest(b"a", b"bc")
    assert len({derive(b"k", b"a"), derive(b"k", b"b"), derive(b"l", b"a")}) == 3


@pytest.mark.parametrize("order", "CF")
def test_ease_gives_the_closed_form(order):
    rows = np.random.default_rng(0).random((300, 150))
    gram = rows.T @ rows + 20 * np.eye(150)
    inverse = np.linalg.inv(gram)
    wanted = np.eye(150) - inverse / inverse.diagonal()
    assert np.allclose(regress(np.array(gram, np.float32, order=order)), wanted, atol=1e-4)
