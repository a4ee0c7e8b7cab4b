"""Nothing that a node sends or keeps in memory grows with the people, and its sums stay exact."""

import tracemalloc
from copy import deepcopy

import numpy as np
import pytest
from rounds import CrashError, Trio, gram, notice_of

from hushrec.errors import RefusedError
from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares import recovery, roster, sealing
from hushrec.protocols.shares.records import WITHDRAWN

pytestmark = pytest.mark.usefixtures("no_noise")


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(roster, "PAGE", 16)
    monkeypatch.setattr(recovery, "batch_size", lambda _: 1)


def rows_of(people):
    return np.random.default_rng(people).random((people, 4)) < 0.5


@pytest.mark.parametrize("people", [0, 15, 16, 17, 200])
def test_rosters_that_differ_on_any_page_close_over_what_all_hold(people):
    trio = Trio(notice_of(4))
    tickets, vectors = trio.contribute(rows_of(people + 1))
    lacks = np.random.default_rng(0).random((3, len(tickets))) < [[0.05], [0.4], [0]]
    for node, lacked in enumerate(lacks):
        gone = [ticket for ticket, lost in zip(tickets, lacked, strict=True) if lost]
        trio.step(node, [say.Letter(say.SITE, node, say.Withdraw(1, gone))])
    assert trio.opened().tolist() == gram(trio.notice, vectors[~lacks.any(axis=0)]).tolist()
    assert trio.release.people == [(~lacks.any(axis=0)).sum()]


def test_no_letter_and_no_step_grows_with_the_people():
    def peaks(people):
        trio, memory = Trio(notice_of(4)), []
        vectors = trio.contribute(rows_of(people))[1]
        trio.letters.clear()
        trio.restore(1)
        trio.sync()
        for records in trio.records:
            records.roster(b"", 1)  # these stand for the disk, so their index is not counted

        def traced(records, letters, real=trio.nodes[0].step):
            tracemalloc.start()
            try:
                return real(records, letters)
            finally:
                memory.append(tracemalloc.get_traced_memory()[1])
                tracemalloc.stop()

        trio.nodes[0].step = traced
        assert trio.opened().tolist() == gram(trio.notice, vectors).tolist()
        return np.array([max(len(sealing.encode(x.body)) for x in trio.letters), max(memory)])

    peaks(20)  # loads the compiled code
    assert (peaks(2000) < 1.2 * peaks(100)).all()


def test_a_close_that_stops_between_pages_starts_again():
    trio = Trio(notice_of(4))
    vectors, real = trio.contribute(rows_of(50))[1], trio.step

    def step(node, letters):
        if node == 1 and getattr(letters[0].body, "after", b""):
            trio.restart(1)
            raise CrashError
        return real(node, letters)

    trio.step = step
    with pytest.raises(CrashError):
        trio.close(1)
    trio.step = real
    assert trio.opened().tolist() == gram(trio.notice, vectors).tolist()


def test_a_node_that_answered_drops_nobody_and_gives_no_other_answer():
    trio = Trio(notice_of(4))
    trio.contribute(rows_of(40))
    before = deepcopy(trio.records[1])
    late = trio.contribute(rows_of(5))[0]
    trio.close(1)
    first = trio.records[0].answer()
    trio.restore(1, before)
    with pytest.raises(RefusedError, match="roster of round 1 changed"):
        trio.close(1)
    assert (trio.records[0].answer(), trio.records[1].answer()) == (first, None)
    assert WITHDRAWN not in trio.records[0].entries(late).values()
