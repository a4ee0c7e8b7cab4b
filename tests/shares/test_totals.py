"""Without noise, the opened totals are exactly those of the plain computation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from rounds import CrashError, Trio, gram, notice_of, tickets_for, vectors_of

from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares.check import SECOND_UPLOAD, WAS_WITHDRAWN
from hushrec.protocols.shares.upload import split
from hushrec.protocols.shares.weighting import RADIUS

pytestmark = pytest.mark.usefixtures("no_noise")


def random_rows(people, width):
    random = np.random.default_rng(0)
    return random.random((people, width)) < random.random((people, 1)) ** 2


def test_pairs_open_to_the_integer_gram_matrix():
    trio = Trio(notice_of(120))
    vectors = np.concatenate([trio.contribute(random_rows(n, 120))[1] for n in (700, 1, 90)])
    assert trio.opened().tolist() == gram(trio.notice, vectors).tolist()
    assert trio.release.people == [791]
    assert trio.release.totals == pytest.approx(gram(trio.notice, vectors) / RADIUS**2)


def test_the_largest_weights_add_up_past_both_primes_and_many_reductions():
    trio = Trio(notice_of(2))
    for _ in range(20):
        trio.contribute([[1, 0]] * 1000)
    assert trio.opened().tolist() == [20_000 * RADIUS**2, 0, 0]


def test_a_sliced_census_adds_up_each_slice_among_its_own_people():
    trio = Trio(notice_of(25, "census", sizes=[9, 0, 8, 8]))
    rows = random_rows(400, 25)
    tickets, vectors = trio.contribute(rows)
    slices = trio.notice.slices_of(tickets)
    expected = []
    for k, (start, size) in enumerate([(0, 9), (9, 0), (9, 8), (17, 8)]):
        assert ((vectors[slices == k, :size] > 0) <= rows[slices == k, start : start + size]).all()
        expected += vectors[slices == k, :size].sum(axis=0).tolist()
    assert trio.opened().tolist() == expected
    assert sum(expected) > 0
    assert trio.release.people == np.bincount(slices).tolist()


@pytest.mark.parametrize("kind", ["pairs", "census"])
def test_withdrawn_uploads_leave_no_trace(kind):
    trio = Trio(notice_of(30, kind))
    tickets, vectors = trio.contribute(random_rows(600, 30))
    trio.withdraw(1, tickets[:200])
    trio.withdraw(1, tickets[150:250] + tickets_for(1))
    left = np.concatenate([vectors[250:], trio.contribute(random_rows(10, 30))[1]])
    expected = gram(trio.notice, left) if kind == "pairs" else left[:, :30].sum(axis=0)
    assert trio.opened().tolist() == expected.tolist()
    assert trio.release.people == [360]


def test_a_ticket_counts_once():
    trio, tickets = Trio(notice_of(3)), tickets_for(2)
    vectors = vectors_of(trio.notice, tickets, [[1, 1, 0], [0, 1, 1]])
    (kept, gone), again = split(tickets, vectors), split(tickets, vectors)
    assert trio.submit(1, [kept, gone, kept]) == ["", "", SECOND_UPLOAD]
    trio.withdraw(1, [tickets[1]])
    assert trio.submit(1, [kept, gone]) == ["", WAS_WITHDRAWN]
    assert trio.submit(1, again) == [SECOND_UPLOAD, WAS_WITHDRAWN]
    assert trio.opened().tolist() == gram(trio.notice, vectors[:1]).tolist()


@pytest.mark.parametrize("node", [0, 1, 2])
@pytest.mark.parametrize(
    "step", [say.Submit, say.Fingerprints, say.Verdicts, say.Close, say.Roster, say.Answer]
)
def test_a_node_can_restart_at_any_step(node, step):
    trio, tickets = Trio(notice_of(8)), tickets_for(20)
    earlier = trio.contribute(random_rows(30, 8))[1]
    vectors = vectors_of(trio.notice, tickets, random_rows(20, 8))
    uploads = split(tickets, vectors)
    trio.crash_at = node, step
    for command in lambda: trio.submit(1, uploads), lambda: trio.close(1):
        try:
            command()
        except CrashError:
            command()
    assert trio.crash_at is None
    assert trio.opened().tolist() == gram(trio.notice, np.vstack([earlier, vectors])).tolist()


@pytest.mark.parametrize(("lost", "held"), [(say.Submit, 30), (say.Verdicts, 31)])
def test_an_upload_that_reached_only_two_nodes_counts_nowhere(lost, held):
    trio = Trio(notice_of(8))
    vectors = trio.contribute(random_rows(30, 8))[1]
    trio.lose = 2, lost
    with pytest.raises(CrashError):
        trio.contribute([[1] * 8])
    assert [records.people() for records in trio.records] == [held, held, 30]
    assert trio.opened().tolist() == gram(trio.notice, vectors).tolist()


def test_other_bytes_cannot_pose_as_the_retry_of_a_half_stored_upload():
    trio, tickets = Trio(notice_of(2)), tickets_for(1)
    first, second = (split(tickets, vectors_of(trio.notice, tickets, [[1, 0]]))[0] for _ in "12")
    second = tuple(say.Part(p.ticket, first[0].upload, p.first, p.second) for p in second)
    trio.crash_at = 1, say.Verdicts
    with pytest.raises(CrashError):
        trio.submit(1, [first])
    assert trio.submit(1, [second]) == [SECOND_UPLOAD]
    assert trio.opened().tolist() == [0, 0, 0]


@given(st.integers(0, 5000), st.booleans())
def test_every_history_fills_the_radius_and_no_more(count, centred):
    notice = replace(notice_of(5000), centre=[1000, *range(999, 0, -1), *[1] * 4000] * centred)
    z = vectors_of(notice, tickets_for(1), [np.arange(5000) < count])[0]
    assert z @ z == RADIUS**2
    assert (z[:5000] @ z[:5000] > 0.97 * RADIUS**2) == (count > 0)
    assert centred or not z[count:5000].any()


def test_centring_gives_taste_more_weight_and_is_undone_in_the_release():
    trio = Trio(replace(notice_of(40), centre=[1000] * 10 + [20] * 30))
    history = 1.0 * (np.arange(40) % 3 == 0)
    vectors = trio.contribute([history] * 4000)[1]
    assert trio.opened().tolist() == gram(trio.notice, vectors).tolist()
    each = trio.release.totals / 4000
    assert each[0] > 1.1 / history.sum()
    assert each / each[0] == pytest.approx(
        np.outer(history, history)[np.triu_indices(40)], abs=0.01
    )


def test_weak_interest_is_reported_less_often():
    rows = [[1, 0.25, 0]] * 2000 + [[0, 0, 0.25]] * 10
    counts = (vectors_of(notice_of(3), tickets_for(len(rows)), rows)[:, :3] > 0).sum(axis=0)
    assert counts.tolist() == [2000, pytest.approx(500, abs=120), 10]


def test_an_upload_that_never_counted_can_be_replaced():
    trio, tickets = Trio(notice_of(2)), tickets_for(1)
    first, second = (vectors_of(trio.notice, tickets, [row]) for row in ([1, 0], [0, 1]))
    trio.crash_at = 1, say.Verdicts
    with pytest.raises(CrashError):
        trio.submit(1, split(tickets, first))
    assert trio.ask(1, tickets) == ([False], 0)
    assert trio.submit(1, split(tickets, second)) == [""]
    assert trio.ask(1, tickets) == ([True], 1)
    assert trio.opened().tolist() == gram(trio.notice, second).tolist()
