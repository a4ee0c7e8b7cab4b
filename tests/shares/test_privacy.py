"""What one curious node can see, while the other two follow the protocol."""

from copy import deepcopy

import msgspec
import numpy as np
import pytest
from rounds import BUDGET, Trio, notice_of, tickets_for, vectors_of
from scipy import stats

from hushrec.crypto.gram import TILED_MODULUS as MODULUS
from hushrec.crypto.streams import Stream, derive
from hushrec.errors import RefusedError
from hushrec.privacy.budget import YEAR
from hushrec.protocols.shares import check
from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares.keys import NodeKeys
from hushrec.protocols.shares.tally import Terms, open_totals
from hushrec.protocols.shares.upload import _pads, shares_of, split
from hushrec.protocols.shares.weighting import RADIUS

FALSE_ALARM = 1e-7  # secrets come from the operating system, and cannot be seeded


@pytest.fixture(params=["masked", "unmasked"])
def masked(request, monkeypatch):
    """Run an attack against the product, and again without its masks to show that it works."""
    if request.param == "unmasked":
        monkeypatch.setattr(NodeKeys, "masked", lambda self, values, modulus, *_: values % modulus)
    return request.param == "masked"


@pytest.mark.parametrize("node", [0, 1, 2])
def test_one_nodes_share_is_the_same_noise_whatever_the_history(node):
    notice, tickets = notice_of(2), tickets_for(3000)
    uploads = split(tickets, vectors_of(notice, tickets, [[1, 0]] * 3000))
    has, lacks = shares_of(node, notice, [upload[node] for upload in uploads]).T[:2]
    assert stats.ks_2samp(has, lacks).pvalue > FALSE_ALARM
    for column in has, lacks:
        assert len(set(column)) == 3000
        assert column.std() > 2**56
        assert stats.chisquare(np.bincount(column % 61)).pvalue > FALSE_ALARM


def test_an_empty_history_sends_as_much_as_a_full_one():
    notice, tickets = notice_of(50), tickets_for(2)
    empty, full = split(tickets, vectors_of(notice, tickets, [[0] * 50, [1] * 50]))
    assert len(msgspec.msgpack.encode(empty)) == len(msgspec.msgpack.encode(full))


def test_no_node_receives_the_piece_that_it_lacks_or_its_hash():
    trio, tickets = Trio(notice_of(5)), tickets_for(1)
    guess = vectors_of(trio.notice, tickets, [[1, 0, 1, 0, 0]])
    (upload,) = split(tickets, guess)
    trio.submit(1, [upload])
    sent, modulus = trio.last_sent(say.Verdicts)[0], check.MODULI[0]
    share = guess + shares_of(2, trio.notice, [upload[2]])
    predicted = (check.squares_of(share)[0] - RADIUS**2) % modulus
    seed = derive(trio.keys[2].shared[0], b"check", sent.challenge, modulus.to_bytes(8))
    value, known_mask = int.from_bytes(sent.values[:8], "little"), Stream(seed).below(modulus, 1)
    assert (predicted in (value, (value + int(known_mask[0])) % modulus)) == (not masked)


def test_a_site_that_runs_node_2_cannot_test_a_guess_by_submitting_it():
    """It can compute c from the guess, and send that to node 1 beside the real parts."""
    trio, tickets = Trio(notice_of(5)), tickets_for(1)
    guess = vectors_of(trio.notice, tickets, [[1, 0, 1, 0, 0]])
    ((first, second, own),) = split(tickets, guess)
    c = (guess + sum(_pads([seed], guess.shape[1]) for seed in (own.first, own.second))).tobytes()
    assert second.first.startswith(c)
    forged = msgspec.structs.replace(second, first=c.ljust(len(second.first), b"\0"))
    assert trio.submit(1, [(first, forged, own)]) == [check.DISAGREE]


def test_each_check_has_a_fresh_challenge_and_mask():
    trio, tickets = Trio(notice_of(5)), tickets_for(1)
    uploads = split(tickets, vectors_of(trio.notice, tickets, [[1, 0, 1, 0, 0]]))
    seen = set()
    for _ in range(2):
        trio.submit(1, uploads)
        seen |= {field for v in trio.last_sent(say.Verdicts) for field in (v.challenge, v.values)}
    assert len(seen) == 8


@pytest.mark.usefixtures("no_noise")
def test_an_answer_does_not_let_node_2_read_node_0s_share(masked):
    trio, tickets = Trio(notice_of(5, "census")), tickets_for(1)
    vectors = vectors_of(trio.notice, tickets, [[1, 0, 1, 0, 0]])
    (upload,) = split(tickets, vectors)
    trio.submit(1, [upload])
    trio.close(1)
    answer = trio.last_sent(say.Answer)[0]
    known_mask = Stream(derive(trio.keys[2].shared[0], b"totals", answer.roster)).below(MODULUS, 5)
    slope = shares_of(2, trio.notice, [upload[2]])[0, :5]
    values = np.frombuffer(answer.values, "<i8")
    read = [((2 * v - slope) % MODULUS).tolist() for v in (values, values + known_mask)]
    assert (vectors[0, :5].tolist() in read) == (not masked)


@pytest.mark.parametrize("curious", [0, 1, 2])
@pytest.mark.parametrize(("kind", "width"), [("census", 20_000), ("pairs", 1500)])
def test_a_node_that_takes_out_its_own_noise_still_faces_the_whole_budgets(kind, width, curious):
    trio = Trio(notice_of(width, kind, fraction=0.25))
    noise = trio.opened()
    roster = trio.last_sent(say.Answer)[0].roster
    keys = NodeKeys(curious, trio.keys[curious].own, dict.fromkeys(trio.keys[curious].shared, b""))
    # Equal keys make the mask vanish.
    own = Terms(trio.notice, BUDGET, MODULUS).answer(keys, roster, np.zeros_like(noise))
    unknown = noise - open_totals([own, bytes(len(own)), bytes(len(own))])
    needed = 2 * BUDGET.sigma() * (RADIUS if kind == "census" else RADIUS**2)
    if kind == "pairs":
        rows, columns = np.triu_indices(width)
        assert unknown[rows != columns].std() == pytest.approx(needed / 2**0.5, rel=0.005)
        noise, unknown = noise[rows == columns], unknown[rows == columns]
    slack = 5.5 / (2 * width) ** 0.5
    assert unknown.std() == pytest.approx(needed, rel=slack)
    assert noise.std() / needed == pytest.approx(trio.release.noise / BUDGET.sigma(0.25), rel=slack)


def test_a_round_opens_to_one_noise_however_often_it_is_closed():
    trio = Trio(notice_of(6))
    trio.contribute(np.eye(6))
    before = deepcopy(trio.records[1])
    first = trio.opened().tolist()
    assert trio.opened().tolist() == first
    trio.restore(1, before)
    assert trio.opened().tolist() == first


def test_two_rounds_have_unrelated_noise():
    trio, totals = Trio(), []
    for number in 1, 2:
        trio.notice = notice_of(5000, "census", number, 0.5)
        trio.open(trio.notice)
        totals.append(trio.opened())
    assert abs(np.corrcoef(totals)[0, 1]) < 0.08


def test_a_round_is_never_opened_over_a_second_roster():
    trio = Trio(notice_of(6))
    trio.contribute(np.eye(6))
    before = deepcopy(trio.records[1])
    trio.contribute([[1] * 6])
    trio.close(1)
    trio.restore(1, before)
    with pytest.raises(RefusedError, match="roster of round 1 changed"):
        trio.close(1)


def test_a_closed_round_takes_nothing_more_and_keeps_no_shares():
    trio = Trio(notice_of(6))
    tickets, _ = trio.contribute(np.eye(6))
    trio.close(1)
    for late in lambda: trio.contribute(np.eye(6)), lambda: trio.withdraw(1, tickets):
        with pytest.raises(RefusedError, match="closed"):
            late()
    for records in trio.records:
        assert records.parts(tickets) == []


@pytest.mark.parametrize("number", [2**63 - 1, 2**64 - 1])  # a database's last, and beyond
def test_a_site_cannot_use_up_the_round_numbers(number):
    trio = Trio(notice_of(2, fraction=0.5))
    trio.close(1)
    with pytest.raises(RefusedError, match="too far ahead: open round 2"):
        trio.open(notice_of(2, number=number, fraction=0.5))
    trio.open(notice_of(2, number=2, fraction=0.5))


def test_the_nodes_hold_rounds_to_the_budget_by_their_own_clocks():
    trio = Trio(notice_of(2, fraction=0.6))
    trio.close(1)
    with pytest.raises(RefusedError, match="only once"):
        trio.open(notice_of(2, number=1, fraction=0.1))
    postdated = msgspec.structs.replace(
        notice_of(2, number=2, fraction=0.5), time=trio.now + 2 * YEAR
    )
    with pytest.raises(RefusedError, match="over budget"):
        trio.open(postdated)
    trio.now += YEAR
    trio.open(postdated)
    assert trio.close(2)[0].release.people == [0]


def test_the_site_cannot_speak_for_a_peer():
    trio = Trio(notice_of(2))
    forged = [say.Letter(say.SITE, 0, say.Roster(1, b"", None, {}))] * 2
    for letters in forged, forged[:1], [say.Letter(1, 0, say.Close(1))]:
        with pytest.raises(RefusedError, match="step"):
            trio.step(0, letters)
