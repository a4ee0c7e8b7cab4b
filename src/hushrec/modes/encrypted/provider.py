"""The provider's background work with the privacy provider: checks first, and answers when idle.

One thread does it all, in turn, so the privacy provider never sees two calls at odds.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import msgspec
import numpy as np
import sqlalchemy as sql

from hushrec.client.transport import Transport
from hushrec.crypto.homomorphic.scheme import Message, Residues, scheme_named
from hushrec.crypto.streams import fresh_seed
from hushrec.errors import HushrecError, UnavailableError
from hushrec.modes.encrypted import records
from hushrec.modes.encrypted.desk import Desk
from hushrec.modes.encrypted.records import Member, answers, arrivals, next_serial, profiles, serial
from hushrec.protocols.calls import Link
from hushrec.protocols.encrypted import messages as say
from hushrec.protocols.encrypted import profile
from hushrec.protocols.encrypted.joint import Side
from hushrec.protocols.encrypted.request import (
    FEWEST_MEMBERS,
    MOST_LANES,
    Rows,
    batch_size,
    batches_of,
    lane_name,
)
from hushrec.protocols.pair import Pair
from hushrec.site.cluster.answers import open_lanes, worker_count
from hushrec.site.cluster.connection import Cluster
from hushrec.store.database import Database, Transaction, delete_rows, put_rows, rows_by_key
from hushrec.store.home import Home

_A_CHECK = 100  # uploads
_QUIET = 1  # seconds without an upload, after which the provider counts as idle
_MOST_WAITED = 600  # seconds, after which it answers although uploads keep coming
_PATIENCE = 4 * 3600  # seconds for one step: Paillier is slow


class Provider:
    def __init__(self, home: Home, pair: Pair, database: Database, desk: Desk) -> None:
        self._home, self._pair, self._database, self._desk = home, pair, database, desk
        self._scheme = scheme_named(pair.terms.scheme)
        self._cluster = Cluster.of(home)
        partner = pair.privacy_provider
        self._secret = home.keys.agree(partner.keys, b"checks", pair.id)
        self._link = Link(pair.id, home.keys, partner)
        self._transport = Transport(partner.url, partner.certificate, timeout=_PATIENCE)
        self._agreed: int | None = None  # the serial at which both last held the same profiles
        self._settled: tuple[int, int] | None = None  # the serial and round with no answer due
        self._last_idle = time.monotonic()

    def tick(self) -> None:
        """Each kind of work gets its turn, however much there is of another."""
        while any([self._collect(), self._check(), self._agree(), self._answer()]):
            pass

    def _check(self) -> bool:
        with self._database.reading() as tx:
            waiting = arrivals.select().where(sql.func.length(arrivals.c.own) > 0)
            batch = tx.execute(waiting.limit(_A_CHECK)).all()
        if not batch:
            return False
        valid, self._agreed = self._valid(batch), None
        with self._database.writing() as tx:
            # Meanwhile a member may have uploaded again, or left.
            current = set(map(tuple, rows_by_key(tx, arrivals, [row.account for row in batch])))
            kept = [
                (row, ok) for row, ok in zip(batch, valid, strict=True) if tuple(row) in current
            ]
            refused = [row._asdict() | {"own": b"", "sealed": b""} for row, ok in kept if not ok]
            put_rows(tx, arrivals, refused)
            _enrol(tx, [row for row, ok in kept if ok])
        return True

    def _valid(self, batch: Any) -> list[bool]:
        own, relayed = [], []
        for account, encoded, part, sealed in batch:
            label, id_ = records.decode_label(encoded), records.profile_id(account, sealed)
            half = profile.masked_half(part, label.blocks)
            factors = profile.factors_for(self._secret, id_, label.blocks)
            own.append((half, factors, opening := half.opening(factors)))
            relayed.append(say.Relayed(account, label, sealed, profile.written(opening)))
        verdicts = self._call(say.Check(relayed), list[say.Verdict | None])
        return [
            theirs is not None
            and profile.is_valid(
                factors,
                half.verdict(opening, profile.elements(theirs.opening)),
                *profile.elements(theirs.value),
            )
            for (half, factors, opening), theirs in zip(own, verdicts, strict=True)
        ]

    def _agree(self) -> bool:
        """Each drops what the other lacks. A device then finds no profile, and uploads again."""
        with self._database.reading() as tx:
            if (changes := serial(tx)) == self._agreed:
                return False
            held = records.members(tx)
        if missing := self._call(say.Keep(list(held)), list[bytes]):
            with self._database.writing() as tx:
                delete_rows(tx, profiles, missing)
                next_serial(tx)
        self._agreed = changes
        return True

    def _answer(self) -> bool:
        """Run one job, if the provider is idle and answers are due."""
        terms, columns, clock = self._pair.terms, self._desk.columns, time.monotonic()
        most_waited = min(_MOST_WAITED, terms.round_seconds)
        if clock - self._desk.last_upload < _QUIET and clock - self._last_idle < most_waited:
            return False
        round_ = terms.round_at(time.time())
        with self._database.reading() as tx:
            changes = serial(tx)
            listed = [] if self._settled == (changes, round_) else [*records.members(tx).values()]
            if len(listed) < FEWEST_MEMBERS or not (due := _due(tx, listed, changes, round_)):
                self._settled, self._last_idle = (changes, round_), clock
                return False
            size = batch_size(Side(self._scheme(), leads=True), len(listed), len(columns.items))
            askers = due[: size * min(worker_count(self._cluster), MOST_LANES)]
            rows = records.rows(tx, terms, listed, columns.since, seeded=False)
        ids = [member.id for member in listed]
        job = say.Begin(fresh_seed(), round_, columns.edition, columns.since, ids, askers)
        if answered := self._call(job, list[bytes]):  # this server has lost its record of that
            with self._database.writing() as tx:
                records.put_blanks(tx, dict.fromkeys(answered, round_))
            return True
        own = self._shares(job.job, rows, batches_of(askers, size))
        self._call(say.Finish(job.job), None)
        with self._database.writing() as tx:
            present = set(tx.scalars(sql.select(profiles.c.account)))
            stayed = [k for k, place in enumerate(askers) if listed[place].account in present]
            members = [listed[askers[k]] for k in stayed]
            records.put_halves(tx, self._pair, job, members, own[stayed], changes)
        return True

    def _shares(self, job: bytes, rows: Rows, batches: list[list[int]]) -> Residues:
        """Take every lane through the job, in step with the privacy provider's."""
        with ExitStack() as stack:
            lanes = open_lanes(stack, self._cluster, self._pair.terms, rows, batches, leads=True)
            pool = stack.enter_context(ThreadPoolExecutor(len(lanes), "hushrec-answers"))
            each = pool.map if self._cluster else map

            def step(lane: int, own: Message | None) -> Any:
                if own is None:
                    return lanes[lane](None)
                return lanes[lane](self._call(say.Step(lane_name(job, lane), own), list[bytes]))

            latest: list[Any] = [None] * len(lanes)
            while not isinstance(latest[0], np.ndarray):
                latest = list(each(step, range(len(lanes)), latest))
        return np.concatenate(latest)

    def _collect(self) -> bool:
        """Get the other half of each answer whose own half is stored."""
        waiting = sql.select(answers.c.account).where(~answers.c.released)
        with self._database.reading() as tx:
            accounts = list(tx.scalars(waiting))
        if not accounts:
            return False
        theirs = self._call(say.Release(accounts), say.Answers)
        with self._database.writing() as tx:
            own = records.answers_of(tx, tx.scalars(waiting).all())
            records.release(tx, {key: half.joined(theirs.get(key)) for key, half in own.items()})
        return True

    def _call(self, call: say.Call, reply: Any) -> Any:
        body = records.encode(call)
        headers = self._link.headers(self._home.party.name, body)
        try:
            response = self._transport.send("POST", "/v1/step", content=body, headers=headers)
        except HushrecError as error:
            self._agreed = None  # it may come back without its profiles
            raise UnavailableError(f"the privacy provider: {error}") from None
        return msgspec.msgpack.decode(response.content, type=reply)


def _enrol(tx: Transaction, valid: list[Any]) -> None:
    """In place of each account's earlier profile."""
    if not valid:
        return
    accounts, changes = [row.account for row in valid], next_serial(tx)
    tx.execute(profiles.delete().where(profiles.c.account.in_(accounts)))
    halves = [
        (Member(records.profile_id(account, sealed), records.decode_label(label), changes), own)
        for account, label, own, sealed in valid
    ]
    records.put_profiles(tx, halves)
    delete_rows(tx, arrivals, accounts)


def _due(tx: Transaction, listed: list[Member], changes: int, round_: int) -> list[int]:
    """The places of those who may and should be answered. Whoever uploaded since goes first.

    While no profile changes, nobody is answered again: that would only let noise be averaged away.
    """
    known = tx.execute(sql.select(answers.c.account, answers.c.round, answers.c.serial))
    answered = {account: (last, as_of) for account, last, as_of in known}
    due = []
    for place, member in enumerate(listed):
        last, as_of = answered.get(member.account, (-1, -1))
        if member.label.key and last < round_ and as_of < changes:
            due.append((member.serial <= as_of, last, -member.serial, place))
    return [place for *_, place in sorted(due)]
