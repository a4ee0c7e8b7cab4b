"""A node cannot see its own rollback, so it takes the truth from its peers."""

from copy import deepcopy

import numpy as np
import pytest
from rounds import CrashError, Trio, gram, notice_of, tickets_for, vectors_of

from hushrec.errors import BehindError, RefusedError
from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares.check import SECOND_UPLOAD
from hushrec.protocols.shares.upload import split


@pytest.mark.usefixtures("no_noise")
@pytest.mark.parametrize("node", [0, 1, 2])
@pytest.mark.parametrize("backup", ["none", "mid-round"])
def test_a_restored_node_gets_back_every_upload_and_no_withdrawn_one(node, backup):
    trio = Trio(notice_of(4))
    early, first = trio.contribute(np.eye(4))
    old = deepcopy(trio.records[node]) if backup == "mid-round" else None
    late, second = trio.contribute(np.random.default_rng(0).random((5000, 4)) < 0.5)
    trio.withdraw(1, early[:1])
    trio.restore(node, old)
    again = split(late[:1], vectors_of(trio.notice, late[:1], [[1, 1, 1, 1]]))
    assert trio.submit(1, again) == [SECOND_UPLOAD]
    assert trio.opened().tolist() == gram(trio.notice, np.vstack([first[1:], second])).tolist()


@pytest.mark.parametrize("node", [0, 1, 2])
def test_a_repair_sends_a_node_only_what_it_was_sent_before(node):
    trio, tickets = Trio(notice_of(4)), tickets_for(1)
    (upload,) = split(tickets, vectors_of(trio.notice, tickets, [[1, 0, 1, 0]]))
    trio.submit(1, [upload])
    trio.restore(node)
    trio.sync()
    sent = [x for x in trio.letters if isinstance(x.body, say.Pieces)]
    got = [(x.to, piece) for x in sent for piece in x.body.pieces.values()]
    assert sorted(got) == sorted([(node, upload[node].first), (node, upload[node].second)])


@pytest.mark.parametrize("restored", [(0,), (1,), (2,), (0, 2)])
def test_a_restore_wins_back_no_budget_and_no_round(restored):
    trio = Trio(notice_of(2, fraction=0.8))
    trio.close(1)
    for node in restored:
        trio.restore(node)
    trio.sync()
    for node in restored:  # each refuses for itself, whatever its peers would say
        for notice, reason in (
            (notice_of(2, number=2, fraction=0.3), "over budget"),
            (notice_of(3, number=1, fraction=0.1), "only once"),
        ):
            with pytest.raises(RefusedError, match=reason):
                trio.step(node, [say.Letter(say.SITE, node, say.Open(notice.number, notice))])
        with pytest.raises(RefusedError, match="closed"):
            trio.step(node, [say.Letter(say.SITE, node, say.Submit(1, []))])


def test_a_node_restored_after_the_release_sends_no_second_answer():
    trio = Trio(notice_of(4))
    trio.contribute(np.eye(4))
    trio.close(1)
    trio.restore(0)
    with pytest.raises(RefusedError, match="roster of round 1 changed"):
        trio.close(1)
    assert trio.records[0].answer() is None


def test_a_node_that_loses_its_disk_in_mid_close_repeats_its_answer():
    trio = Trio(notice_of(4))
    trio.contribute(np.eye(4))
    trio.lose = 0, say.Answer
    with pytest.raises(CrashError):
        trio.close(1)
    first = trio.records[0].answer()
    trio.restore(0)
    assert trio.close(1)[0].release.people == [4]
    assert trio.records[0].answer() == first


def test_a_node_does_nothing_on_a_replayed_account():
    trio = Trio(notice_of(2))
    old = [x for x in trio.letters if isinstance(x.body, say.Account) and x.to == 0]
    trio.restore(0)
    with pytest.raises(RefusedError, match="before this node started"):
        trio.step(0, old)
    with pytest.raises(BehindError):
        trio.step(0, [say.Letter(say.SITE, 0, say.Open(1, notice_of(2)))])
