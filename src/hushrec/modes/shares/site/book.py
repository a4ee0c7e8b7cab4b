"""The site's record of the rounds. Each change is one transaction, with its ledger entry."""

import time
from typing import NamedTuple

import sqlalchemy as sql
from msgspec.structs import replace

from hushrec.errors import NotFoundError
from hushrec.modes.shares.entries import notice_entry, release_entry
from hushrec.modes.shares.forms import RoundSummary, State
from hushrec.modes.shares.site import pool
from hushrec.privacy.budget import Budget, Spend
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.sealing import SignedNotice, SignedRelease, decode, encode
from hushrec.site import account
from hushrec.store import ledger
from hushrec.store.database import Database, Transaction, put_rows, table_of

rounds = table_of(
    "site_rounds", number=sql.BigInteger, summary=sql.LargeBinary, notice=sql.LargeBinary
)
_LAST_SUMMARY = sql.select(rounds.c.summary).order_by(rounds.c.number.desc()).limit(1)


class Round(NamedTuple):
    summary: RoundSummary
    signed: SignedNotice  # without signatures while it is opening

    @property
    def notice(self) -> Notice:
        return self.signed.notice

    @property
    def finished(self) -> bool:
        return self.summary.state in ("released", "abandoned")


class Book:
    def __init__(self, database: Database, budget: Budget) -> None:
        self._database, self._budget = database, budget
        with database.reading() as tx:
            self._known = _latest(tx, None)

    @property
    def latest(self) -> Round | None:
        if self._database.shared:  # another process may have moved it on
            with self._database.reading() as tx:
                self._known = latest = _latest(tx, self._known)
            return latest
        return self._known

    def current(self) -> SignedNotice:
        if (latest := self.latest) is None or latest.summary.state != "open":
            raise NotFoundError("no round is open; try later, or run `hushrec round open`")
        return latest.signed

    def summaries(self) -> list[RoundSummary]:
        with self._database.reading() as tx:
            return _summaries(tx)

    def release(self, number: int) -> SignedRelease:
        with self._database.reading() as tx:
            round_, found = _find(tx, number), pool.find(tx, number)
        if round_ is None or found is None:
            raise NotFoundError(f"round {number} has no release; /v1/rounds lists the rounds")
        return SignedRelease(round_.notice, *found)

    def check_affordable(self, notice: Notice) -> None:
        """The nodes keep their own accounts. This one also holds what the site has published."""
        with self._database.reading() as tx:
            account.check(tx, self._budget, [self._spend(notice)], time.time())

    def record(
        self, signed: SignedNotice, state: State, release: SignedRelease | None = None
    ) -> Round:
        notice = signed.notice
        summary = RoundSummary(
            notice.number, notice.kind, state, notice.fraction, len(notice.items), notice.time,
            notice.closes, sum(release.release.people) if release else None,
        )  # fmt: skip
        with self._database.writing() as tx:
            previous, stored = _latest(tx, self._known), _find(tx, notice.number)
            if stored and stored.summary.state == "released":
                return stored  # by another process, while this one had lost its turn
            if previous and previous.notice.number < notice.number and not previous.finished:
                _put(tx, Round(replace(previous.summary, state="abandoned"), previous.signed))
            if stored is None:
                account.book(tx, [self._spend(notice)])
                ledger.append(tx, [notice_entry(notice)])
            _put(tx, Round(summary, signed))
            if release:
                pool.add(tx, notice.number, release.release, release.signatures)
                ledger.append(tx, [release_entry(notice, release.release)])
        if previous is None or previous.notice.number <= notice.number:
            self._known = Round(summary, signed)
        return Round(summary, signed)

    def charge(self, spends: list[Spend]) -> None:
        """Enter rounds that the account lacks, as it does after a restore."""
        with self._database.writing() as tx:
            account.book(tx, spends)

    def _spend(self, notice: Notice) -> Spend:
        return Spend(notice.digest.hex(), notice.time, self._budget.sigma(notice.fraction))


def spent_in_order(tx: Transaction, budget: Budget) -> list[Spend]:
    """The account counts whole seconds. Within one, charges follow their rounds' numbers."""
    numbers = {(r.opened, budget.sigma(r.fraction)): r.number for r in _summaries(tx)}
    return sorted(account.spent(tx), key=lambda s: (s.time, numbers.get((s.time, s.sigma), 0)))


def _summaries(tx: Transaction) -> list[RoundSummary]:
    stored = tx.scalars(sql.select(rounds.c.summary).order_by(rounds.c.number))
    return [decode(summary, RoundSummary) for summary in stored]


def _latest(tx: Transaction, known: Round | None) -> Round | None:
    """A notice can be large, so it is read again only when its summary has changed."""
    if (stored := tx.scalar(_LAST_SUMMARY)) is None:
        return None
    summary = decode(stored, RoundSummary)
    return known if known and known.summary == summary else _find(tx, summary.number)


def _find(tx: Transaction, number: int | None) -> Round | None:
    row = tx.execute(rounds.select().where(rounds.c.number == number)).first()
    if row is None:
        return None
    return Round(decode(row.summary, RoundSummary), decode(row.notice, SignedNotice))


def _put(tx: Transaction, round_: Round) -> None:
    number = round_.notice.number
    row = {"number": number, "summary": encode(round_.summary), "notice": encode(round_.signed)}
    put_rows(tx, rounds, [row])
    if round_.summary.state == "abandoned":
        ledger.append(tx, [{"what": "abandoned", "round": number}])
