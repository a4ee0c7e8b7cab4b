"""The two servers' computation: that it is right, and what each sees of it."""

import sys

import numpy as np
import pytest
from encrypted import plain
from encrypted.plain import BUDGET
from scipy import stats

import hushrec
from hushrec.crypto.homomorphic import bfv, paillier
from hushrec.crypto.homomorphic.scheme import SCHEMES as ALL_SCHEMES
from hushrec.crypto.homomorphic.scheme import Product, scheme_named
from hushrec.privacy.calibration import epsilon_for
from hushrec.protocols.encrypted import request
from hushrec.protocols.encrypted.joint import NARROW
from hushrec.protocols.encrypted.profile import SCALE
from hushrec.protocols.encrypted.request import WIDE, Noise, added_up, run_together
from hushrec.protocols.pair import Terms

SCHEMES = [name for name in ALL_SCHEMES if name != "elgamal" or sys.version_info < (3, 14)]
random = np.random.default_rng(0)


@pytest.fixture
def quiet(monkeypatch):
    """The product has no switch for this: only a test can replace the sampler."""
    monkeypatch.setattr(request, "discrete_gaussian", lambda _, n, __: np.zeros(n, np.int64))


def shared(values, modulus=NARROW):
    mask = random.integers(modulus, size=np.shape(values))
    return mask, (values - mask) % modulus


def watched(side):
    """Every array that this side decrypts."""
    seen, encrypt = [], side.scheme.encrypt

    def recording(product, vectors):
        message, decrypt = encrypt(product, vectors)
        return message, lambda reply: (seen.append(decrypt(reply)), seen[-1])[1]

    side.scheme.encrypt = recording
    return seen


@pytest.mark.usefixtures("quiet")
@pytest.mark.parametrize(
    ("terms", "members", "askers"),
    [
        *((Terms(BUDGET, scheme, neighbours=3, ratings=True), 6, [4]) for scheme in SCHEMES),
        (Terms(BUDGET, neighbours=30, ratings=True), 131, [0, 130, 7, 64, 65]),
        (Terms(BUDGET, similarity=0.33), 70, [3, 69]),
        (Terms(BUDGET, SCHEMES[1], similarity=0.3), 9, [3, 8]),
    ],
)
def test_without_noise_every_scheme_gives_the_plain_integers(terms, members, askers):
    everyone = plain.profiles(members, members + 1, terms.ratings)
    expected = [plain.answer(terms, everyone, asker) for asker in askers]
    assert all(0 < own[-1] < members - 1 for own in expected)
    assert added_up(*plain.shares_of_answers(terms, everyone, askers)).tolist() == expected


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_product_is_right_at_the_extremes_and_in_pieces(scheme):
    vectors = np.array([[WIDE - 1] * 3, [0] * 3])
    matrix = np.array([[WIDE - 1, 0, 1, 0, 5]] * 3)
    sides = plain.sides(scheme)
    for side in sides:
        side.scheme.most_entries = 9
    for own in shared(matrix, WIDE), (matrix, 0 * matrix):
        steps = map(lambda s, v, m: s.times(v, m, WIDE), sides, (vectors, 0 * vectors), own)
        assert (sum(run_together(*steps)) % WIDE == vectors @ matrix % WIDE).all()


def test_a_comparison_is_right_at_its_edges_however_the_value_is_shared():
    values = np.repeat([-32768, -32767, -2, -1, 0, 1, 2, 32767, 32768], 40).reshape(9, 40)
    first = random.integers(NARROW, size=values.shape)
    first[:, :6] = 0, 1, 32768, 32769, NARROW - 2, NARROW - 1
    first[:, 6] = values[:, 6] % NARROW
    pairs = zip(plain.sides(), (first, (values - first) % NARROW), strict=True)
    found = run_together(*(side.not_negative(own, WIDE) for side, own in pairs))
    assert (sum(found) % WIDE == (values >= 0)).all()


@pytest.mark.parametrize("value", [-5000, 1])
def test_what_the_provider_decrypts_in_a_comparison_does_not_depend_on_the_value(value):
    sides, count = plain.sides(), 2000
    seen, own = watched(sides[0]), np.full(count, 12345)
    halves = own, (value - own) % NARROW
    run_together(
        *(side.not_negative(half, NARROW) for side, half in zip(sides, halves, strict=True))
    )
    tests, products = seen
    zeros = (tests == 0).sum(axis=0)
    assert stats.binomtest(zeros.sum(), count).pvalue > 1e-9  # whether there is a zero
    assert stats.chisquare(zeros).pvalue > 1e-9  # and where
    for numbers in tests[tests > 0], products.ravel():
        assert stats.kstest(numbers / NARROW, "uniform").pvalue > 1e-9


def test_what_a_server_decrypts_of_a_product_does_not_depend_on_its_partners_matrix():
    """Each knows its own vector, so without the mask it could solve for the other's share."""
    sides, vector, matrix = plain.sides(), np.ones((1, 1), int), np.full((1, 2000), 7)
    seen = [watched(side) for side in sides]
    run_together(*(side.times(vector, matrix, NARROW) for side in sides))
    for (numbers,) in seen:
        assert stats.kstest(numbers.ravel() / NARROW, "uniform").pvalue > 1e-9


def test_a_bfv_reply_shows_nothing_of_the_matrix_in_its_slots_or_its_noise():
    owner, partner, ring = bfv.Bfv(), bfv.Bfv(), bfv._ring(WIDE)
    product = Product(1, 128, 64, WIDE, WIDE, one_matrix=True)
    message, decrypt = owner.encrypt(product, np.ones((1, 128), int))
    decryptor, budgets, slots = decrypt.args[1], [], bfv.seal.Plaintext()
    sparse, dense = np.eye(128, 64, dtype=int), random.integers(WIDE, size=(128, 64))
    for matrix in 0 * sparse, sparse, sparse, dense:
        (reply,) = partner.multiply(product, message, matrix[None], np.zeros((1, 64), int))
        cipher = owner._loaded(bfv.seal.Ciphertext(), ring, reply)
        decryptor.decrypt(cipher, slots)
        terms = np.array(ring.encoder.decode_uint64(slots))
        assert stats.kstest(terms / WIDE, "uniform").pvalue > 1e-9
        budgets.append((decryptor.invariant_noise_budget(cipher), cipher[2 * bfv.SLOTS - 1]))
    bits, last_coefficients = zip(*budgets, strict=True)
    assert 0 < min(bits) >= max(bits) - 2
    assert len(set(last_coefficients)) == 4


def test_a_paillier_reply_hides_all_of_a_result_but_its_residue():
    owner, product = paillier.Paillier(), Product(1, 1, 1, NARROW, 2, one_matrix=True)
    one = np.ones((1, 1), int)
    messages = [owner.encrypt(product, one)[0] for _ in range(2)]
    assert messages[0][1] != messages[1][1]
    (reply,) = scheme_named("paillier")().multiply(product, messages[0], one[None], 0 * one)
    quotient, residue = divmod(owner._secret.raw_decrypt(int.from_bytes(reply)), NARROW)
    assert (residue, quotient > 2**20) == (1, True)


@pytest.mark.parametrize("options", [{}, {"ratings": True}, {"similarity": 0.2}])
def test_all_that_one_member_moves_adds_up_to_the_stated_epsilon(options):
    noise = Noise.under(Terms(BUDGET, **options))
    precision = noise.neighbours**-2 + sum((SCALE / scale) ** 2 for scale in noise.blocks)
    precision += 0 if "similarity" in options else 2 * noise.search**-2  # two steps count them
    assert epsilon_for(precision**-0.5, BUDGET.delta) == pytest.approx(8)


def test_each_server_adds_the_whole_noise_to_every_count_and_sum(monkeypatch):
    drawn, real = [], request.discrete_gaussian

    def recording(scale, count, stream):
        drawn.append((scale, count))
        return real(scale, count, stream)

    monkeypatch.setattr(request, "discrete_gaussian", recording)
    terms, nobody = Terms(BUDGET), np.zeros((6, 1, 2008), int)
    totals = added_up(*plain.shares_of_answers(terms, nobody, [0]))
    noise = Noise.under(terms)
    each = [(noise.search, 1)] * 6 + [(noise.blocks[0], 2000), (noise.neighbours, 1)]
    assert sorted(drawn) == sorted(2 * each)
    assert totals[0, :-1].std() == pytest.approx(2**0.5 * noise.blocks[0], rel=0.1)


def test_evaluate_answers_a_sample_better_than_popularity(sample):
    rows = hushrec.read_events(sample / "loans.csv")
    found = hushrec.evaluate(rows, mode="encrypted", askers=8)
    assert (found.users, found.epsilon, found.mode) == (8, 8, "encrypted")
    assert found.ndcg > found.results["popular"].ndcg


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scheme": "rsa"}, "choose from bfv"),
        ({"neighbours": 0}, "--neighbours"),
        ({"neighbours": 5, "similarity": 0.5}, "not both"),
        ({"model": "ratings"}, "no ratings"),
        ({"mode": "exact", "scheme": "bfv"}, "is for --mode encrypted"),
    ],
)
def test_a_wrong_option_is_named(loans, options, message):
    with pytest.raises(hushrec.InputError, match=message):
        hushrec.evaluate(loans, **{"mode": "encrypted"} | options)
