"""What each of the two servers stores. No backup holds it, so no restore undoes an erasure."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import sqlalchemy as sql

from hushrec.crypto.homomorphic.scheme import Residues
from hushrec.crypto.streams import digest
from hushrec.protocols.encrypted.columns import still_meant
from hushrec.protocols.encrypted.envelopes import Answer, Label
from hushrec.protocols.encrypted.messages import Answers, Begin
from hushrec.protocols.encrypted.profile import Integers, masked_share, seeded_share
from hushrec.protocols.encrypted.request import Rows
from hushrec.protocols.pair import DAY, Pair, Terms
from hushrec.store import facts, ledger, scrubbing
from hushrec.store.database import Database, Transaction, put_rows, rows_by_key, table_of

_BYTES, _INTEGER = sql.LargeBinary, sql.BigInteger
ACCOUNT_BYTES = 16
CLOCK_SLACK = 60  # seconds by which the two servers' clocks may differ
_A_READ = 256  # profiles

# The provider's uploads that await their check. A refused one stays, without its halves.
arrivals = table_of("live_arrivals", account=_BYTES, label=_BYTES, own=_BYTES, sealed=_BYTES)
profiles = table_of(
    "live_profiles", id=_BYTES, account=_BYTES, label=_BYTES, serial=_INTEGER, half=_BYTES
)
sql.Index("profiles_by_account", profiles.c.account)
# Each server stores its own half before either half is released.
answers = table_of(
    "live_sealed_answers",
    account=_BYTES,
    round=_INTEGER,
    serial=_INTEGER,
    released=sql.Boolean,
    answer=_BYTES,
)
# The one table that backups hold: an export must not enrol these accounts again.
withdrawn = table_of("withdrawn_accounts", account=_BYTES)

encode = msgspec.msgpack.encode
decode_label = msgspec.msgpack.Decoder(Label).decode
decode_answer = msgspec.msgpack.Decoder(Answer).decode


class Member(NamedTuple):
    id: bytes
    label: Label
    serial: int

    @property
    def account(self) -> bytes:
        return self.id[:ACCOUNT_BYTES]


def serial(tx: Transaction) -> int:
    """It counts the changes to all profiles, so that an answer can be told to be out of date."""
    return int(facts.get(tx, "profile changes") or 0)


def next_serial(tx: Transaction) -> int:
    facts.put(tx, "profile changes", b"%d" % (following := serial(tx) + 1))
    return following


def profile_id(account: bytes, sealed: bytes) -> bytes:
    """It names the privacy provider's half, so the two halves of one id always belong together."""
    return account + digest(sealed)[:16]


def members(tx: Transaction) -> dict[bytes, Member]:
    wanted = sql.select(profiles.c.id, profiles.c.label, profiles.c.serial).order_by(profiles.c.id)
    return {id_: Member(id_, decode_label(label), n) for id_, label, n in tx.execute(wanted)}


def put_profiles(tx: Transaction, halves: Sequence[tuple[Member, bytes]]) -> None:
    rows = [
        member._asdict() | {"account": member.account, "label": encode(member.label), "half": half}
        for member, half in halves
    ]
    put_rows(tx, profiles, rows)


def rows(
    tx: Transaction, terms: Terms, listed: Sequence[Member], since: Sequence[int], *, seeded: bool
) -> Rows:
    """This server's shares, in the order of `listed`."""
    editions, blocks = np.array(since), 1 + terms.ratings

    def shares() -> Iterator[Integers]:
        for start in range(0, len(listed), _A_READ):
            some = listed[start : start + _A_READ]
            halves = {row.id: row.half for row in rows_by_key(tx, profiles, [m.id for m in some])}
            for id_, label, _ in some:
                half, width = halves[id_], min(label.width, len(since))
                share = (
                    seeded_share(half, label.shape) if seeded else masked_share(half, label.blocks)
                )
                yield share[:, :width] * still_meant(editions[:width], label.edition)

    return Rows.of(shares(), len(listed), blocks, len(since))


def answers_of(tx: Transaction, accounts: Collection[bytes]) -> Answers:
    return {row.account: decode_answer(row.answer) for row in rows_by_key(tx, answers, accounts)}


def put_halves(
    tx: Transaction, pair: Pair, job: Begin, askers: Sequence[Member], shares: Residues, serial: int
) -> None:
    """Seal and store this server's share of each asker's answer."""
    empty = Answer(job.round, job.edition)
    made = {
        asker.account: empty.with_share(pair, asker.account, asker.label.key or b"", share)
        for asker, share in zip(askers, shares, strict=True)
    }
    _put_answers(tx, made, serial, released=False)


def put_blanks(tx: Transaction, rounds: Mapping[bytes, int]) -> None:
    """Store only that each of these accounts was answered in that round."""
    blanks = {account: Answer(round_, 0) for account, round_ in rounds.items()}
    _put_answers(tx, blanks, 0, released=True)


def _put_answers(tx: Transaction, made: Answers, serial: int, *, released: bool) -> None:
    same = {"serial": serial, "released": released}
    rows = [
        {"account": account, "round": answer.round, "answer": encode(answer), **same}
        for account, answer in made.items()
    ]
    put_rows(tx, answers, rows)


def release(tx: Transaction, made: Answers) -> None:
    """The ledger lets anyone count how many answers draw on the members."""
    for account, answer in made.items():
        tx.execute(
            answers.update().filter_by(account=account).values(released=True, answer=encode(answer))
        )
    ledger.append(tx, [{"what": "answers", "answers": len(made)}])


def erase(tx: Transaction, accounts: Collection[bytes]) -> bool:
    """Say whether any had a profile.

    That an account was answered stays until the round ends, or leaving would buy it another answer.
    """
    held = answers_of(tx, accounts)
    if answered := {account: old.round for account, old in held.items() if old.halves}:
        put_blanks(tx, answered)
        scrubbing.owe(tx, answers)
    _wipe(tx, arrivals, arrivals.c.account.in_(accounts))
    return _wipe(tx, profiles, profiles.c.account.in_(accounts))


def tidy(database: Database, terms: Terms, now: float) -> None:
    """Forget those who left in an earlier round, and take what was deleted out of the files."""
    past = answers.c.round < terms.round_at(now - CLOCK_SLACK)
    left = past & answers.c.account.not_in(sql.select(profiles.c.account))
    with database.reading() as tx:
        any_left = tx.execute(sql.select(answers.c.account).where(left).limit(1)).first()
    if any_left:
        with database.writing() as tx:
            _wipe(tx, answers, left)
    with database.reading() as tx:
        new_day = facts.get(tx, "scrubbed on") != (today := b"%d" % (now // DAY))
    if new_day:  # for the halves that later uploads replaced
        with database.writing() as tx:
            facts.put(tx, "scrubbed on", today)
            scrubbing.owe(tx, arrivals)
            scrubbing.owe(tx, profiles)
    for table in arrivals, profiles, answers:
        scrubbing.scrub(database, table)


def _wipe(tx: Transaction, table: sql.Table, which: sql.ColumnElement[bool]) -> bool:
    """Delete these rows, later from the files too, and say whether there were any."""
    if deleted := tx.execute(table.delete().where(which)).rowcount > 0:
        scrubbing.owe(tx, table)
    return deleted
