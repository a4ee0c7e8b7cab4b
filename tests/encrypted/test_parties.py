"""Both servers in this process, where a test can move the clock or play a provider that cheats."""

import time
from contextlib import closing
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

import hushrec
from hushrec.crypto.identity import SecretKeys
from hushrec.errors import RefusedError, VerificationError
from hushrec.modes.encrypted import records
from hushrec.modes.encrypted.desk import Desk
from hushrec.modes.encrypted.partner import Partner
from hushrec.modes.encrypted.provider import Provider
from hushrec.modes.encrypted.uploading import Uploader
from hushrec.protocols.encrypted import messages as say
from hushrec.protocols.encrypted.envelopes import Answer
from hushrec.protocols.pair import DAY
from hushrec.service.trial import Trial
from hushrec.site.tickets import read_ticket
from hushrec.store import facts

KEYS, TODAY = SecretKeys.generate(), 30_000 * DAY


class Parties:
    def __init__(self, shop, node, own, theirs):
        self.home, self.pair, self.own, self.theirs = shop, shop.pair, own, theirs
        self.desk, self.partner = Desk(shop, self.pair, own), Partner(node, self.pair, theirs)
        self.desk.follow(hushrec.Catalog.of_ids("abcd"))
        self.provider = Provider(shop, self.pair, own, self.desk)
        self.provider._transport.close()
        self.provider._transport = self
        self.now, self.calls = TODAY + DAY / 2, []
        self.let_go = set()  # every half of an answer that the privacy provider has released

    def send(self, *_, content, headers=None):
        self.calls.append(call := msgspec.msgpack.decode(content, type=say.AnyCall))
        assert len(self.calls) < 200, "the provider never settles"
        reply = self.partner.step("shop", content)
        if isinstance(call, say.Release):
            answers = msgspec.msgpack.decode(reply, type=say.Answers).values()
            self.let_go.update(half for answer in answers for half in answer.halves)
        return SimpleNamespace(content=reply)

    def ask(self, call):
        return msgspec.msgpack.decode(self.send(content=records.encode(call)).content)

    def sent(self, kind):
        return [call for call in self.calls if isinstance(call, kind)]

    def sealed(self, user, key=KEYS.public.sealing):
        uploader = Uploader(None, self.pair, self.desk.columns)
        return uploader.sealed(self.desk.tickets.issue(user), key, np.ones(4), np.ones(4))

    def upload(self, *uploads):
        assert not any(self.desk.receive(uploads))
        self.provider.tick()

    def enrol(self):
        """Only ada has a key, so only she is answered."""
        self.upload(self.sealed("ada"), *(self.sealed(str(k), None) for k in range(20)))
        assert len(self.let_go) == 1
        return self.sent(say.Begin)[0]

    def leave_and_return(self):
        self.desk.erase([self.desk.tickets.issue("ada")])
        self.provider.tick()
        for database in self.own, self.theirs:
            records.tidy(database, self.pair.terms, self.now)
        self.upload(self.sealed("ada"))


@pytest.fixture
def parties(request, tmp_path, monkeypatch):
    trial = Trial(tmp_path)
    trial.add("shop", "site", 1, mode="encrypted")  # nothing listens, and nothing is dialled
    trial.add("partner", "node", 2, mode="encrypted")
    trial.pair(similarity=0.4, round_seconds=getattr(request, "param", DAY))
    shop, node = trial.homes.values()
    with closing(shop.open_database()) as own, closing(node.open_database()) as theirs:
        parties = Parties(shop, node, own, theirs)
        monkeypatch.setattr(time, "time", lambda: parties.now)
        monkeypatch.setattr("hushrec.modes.encrypted.provider._QUIET", 0)
        yield parties


def test_a_half_of_a_profile_opens_only_for_its_own_account_and_label(parties):
    upload, other = parties.sealed("ada"), parties.desk.tickets.issue("eve")
    assert "seal" in parties.desk.receive([replace(upload, ticket=other)])[0]
    parties.upload(upload)
    (honest,) = parties.sent(say.Check)[0].uploads
    own_key = parties.home.keys.public.sealing
    changes = {"key": own_key}, {"key": None}, {"edition": 1}, {"width": 3}, {"blocks": 2}
    cheats = [replace(honest, label=replace(honest.label, **change)) for change in changes]
    cheats.append(replace(honest, account=read_ticket(other)[1]))
    assert parties.ask(say.Check(cheats)) == [None] * len(cheats)
    with parties.theirs.reading() as tx:
        held = [(member.account, member.label) for member in records.members(tx).values()]
    assert held == [(honest.account, upload.label)]


def test_an_answer_opens_only_for_its_own_account_round_columns_and_terms(parties):
    pair, key, share = parties.pair, KEYS.public.sealing, np.array([1, 2])
    half = Answer(7, 3).with_share(pair, b"ada", key, share)
    answer = half.joined(half)
    assert answer.opened(pair, b"ada", KEYS).tolist() == [2, 4]
    for changed, terms, account in (
        (answer, pair, b"eve"),
        (replace(answer, round=8), pair, b"ada"),
        (replace(answer, edition=4), pair, b"ada"),
        (answer, replace(pair, terms=replace(pair.terms, ratings=True)), b"ada"),
    ):
        with pytest.raises(VerificationError):
            changed.opened(terms, account, KEYS)


def test_new_terms_reach_the_model_and_no_earlier_upload_is_opened_under_them(parties):
    upload, home, database = parties.sealed("ada"), parties.home, parties.own
    parties.desk.receive([upload])
    with database.writing() as tx:
        facts.put(tx, "fitted inputs", facts.get(tx, "inputs"))
    assert Desk(home, parties.pair, database).standing(upload.ticket).profile == "unchecked"
    desk = Desk(
        home, replace(parties.pair, terms=replace(parties.pair.terms, ratings=True)), database
    )
    assert desk.standing(upload.ticket).profile == "refused"
    assert "seal" in desk.receive([upload])[0]
    with database.reading() as tx:
        assert facts.get(tx, "fitted inputs") != facts.get(tx, "inputs")


def test_the_provider_asks_for_one_answer_a_round_and_only_after_a_change(parties):
    parties.enrol()
    parties.now += DAY
    parties.provider.tick()
    assert len(parties.sent(say.Begin)) == 1
    parties.upload(parties.sealed("bo", None))
    assert len(parties.let_go) == 2
    parties.upload(parties.sealed("ada"))
    parties.leave_and_return()
    assert len(parties.sent(say.Begin)) == 2


@pytest.mark.parametrize(("parties", "wait"), [(DAY, 600), (100, 100)], indirect=["parties"])
def test_uploads_that_never_pause_put_off_answers_only_so_long(parties, wait, monkeypatch):
    parties.enrol()
    monkeypatch.setattr("hushrec.modes.encrypted.provider._QUIET", DAY)
    start, parties.now = time.monotonic(), parties.now + DAY
    parties.upload(parties.sealed("bo", None))
    for passed, jobs in (wait / 2, 1), (wait + 1, 2):
        monkeypatch.setattr(time, "monotonic", lambda passed=passed: start + passed)
        parties.provider.tick()
        assert len(parties.sent(say.Begin)) == jobs


def test_the_privacy_provider_gives_one_answer_a_round_to_a_provider_that_forgets(parties):
    parties.enrol()
    parties.leave_and_return()
    with parties.own.writing() as tx:
        tx.execute(records.answers.delete())
    parties.upload(parties.sealed("bo", None))
    assert (len(parties.sent(say.Begin)), len(parties.let_go)) == (2, 1)


def test_the_turn_of_a_round_gives_a_cheating_provider_no_further_answer(parties):
    job = parties.enrol()
    parties.now = TODAY + DAY  # both rounds pass now, in case the clocks differ
    for round_ in TODAY + 1, TODAY - DAY, TODAY + 2 * DAY:
        with pytest.raises(RefusedError, match="different rounds"):
            parties.ask(replace(job, round=round_))
    with pytest.raises(RefusedError, match="among its members"):
        parties.ask(replace(job, askers=[21]))
    parties.desk.receive([parties.sealed("bo", None)])
    parties.provider._check()
    assert parties.provider._answer()  # and it does not collect
    (ada,) = parties.ask(job)

    # Tomorrow's job may start over, but not be finished once its first half has been let go.
    assert parties.ask(replace(job, round=TODAY + DAY)) == []
    parties.ask(say.Release([ada]))
    with pytest.raises(RefusedError, match="begins again"):
        parties.ask(say.Finish(job.job))
