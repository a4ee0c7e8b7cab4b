"""The privacy provider. It holds one seed for each member, and only the provider calls it.

It lets its half of an answer go only once both servers have stored theirs, and remembers that it
did. So whichever is killed, and whenever, an account gets that answer and never a second in the
same round.
"""

import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

import msgspec
import numpy as np

from hushrec.crypto.homomorphic.scheme import Message, Residues, scheme_named
from hushrec.crypto.streams import SEED_BYTES
from hushrec.errors import InputError, RefusedError, VerificationError
from hushrec.modes.encrypted import records
from hushrec.modes.encrypted.records import ACCOUNT_BYTES, CLOCK_SLACK, Member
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
from hushrec.protocols.pair import Pair, Terms
from hushrec.site.cluster.answers import Lane, open_lanes
from hushrec.site.cluster.connection import Cluster
from hushrec.store.database import Database, delete_rows, rows_by_key
from hushrec.store.home import Home

_RESTARTED = "the privacy provider has restarted, so this job begins again"


@dataclass
class _Job:
    begun: say.Begin
    askers: list[Member]
    lanes: dict[bytes, Lane]  # by name
    coming: "dict[bytes, Future[Message | Residues]]"  # worked out while the provider works too
    ending: ExitStack


class Partner:
    def __init__(self, home: Home, pair: Pair, database: Database) -> None:
        self._keys, self._pair, self._database = home.keys, pair, database
        self._scheme = scheme_named(pair.terms.scheme)
        self._secret = home.keys.agree(pair.provider.keys, b"checks", pair.id)
        self._cluster, self._lock = Cluster.of(home), threading.Lock()
        self._threads = ThreadPoolExecutor(MOST_LANES if self._cluster else 1, "hushrec-answers")
        self._job: _Job | None = None

    def step(self, _site: str, body: bytes) -> bytes:
        try:
            call = msgspec.msgpack.decode(body, type=say.AnyCall)
        except ValueError:
            raise InputError("a call is malformed; check that both run one release") from None
        with self._lock:  # each kind of call has the method of its name
            return records.encode(getattr(self, f"_{type(call).__name__.lower()}")(call))

    def _check(self, call: say.Check) -> list[say.Verdict | None]:
        verdicts, kept = list[say.Verdict | None](), []
        for upload in call.uploads:
            try:
                context = upload.label.context(self._pair, upload.account)
                seed = self._keys.unseal(upload.sealed, context)
            except VerificationError:
                seed = b""
            if len(seed) != SEED_BYTES:
                verdicts.append(None)
                continue
            id_ = records.profile_id(upload.account, upload.sealed)
            half = profile.seeded_half(seed, upload.label.shape)
            opening = half.opening(profile.factors_for(self._secret, id_, len(half.profile)))
            if len(upload.opening) != len(profile.written(opening)):
                raise InputError("an opening has the wrong size; check that both run one release")
            value = half.verdict(opening, profile.elements(upload.opening))
            verdicts.append(say.Verdict(profile.written(opening), profile.written([value])))
            kept.append((Member(id_, upload.label, 0), seed))
        with self._database.writing() as tx:
            records.put_profiles(tx, kept)
        return verdicts

    def _keep(self, call: say.Keep) -> list[bytes]:
        self._end()
        wanted = set(call.profiles)
        accounts = {id_[:ACCOUNT_BYTES] for id_ in wanted}
        with self._database.writing() as tx:
            held = records.members(tx)
            records.erase(tx, {member.account for member in held.values()} - accounts)
            delete_rows(tx, records.profiles, held.keys() - wanted)
        return sorted(wanted - held.keys())

    def _begin(self, call: say.Begin) -> list[bytes]:
        self._end()
        _check_job(call, self._pair.terms, time.time())
        with self._database.reading() as tx:
            held = records.members(tx)
            if not held.keys() >= set(call.profiles):
                raise RefusedError("the privacy provider lacks a profile of this job")
            listed = [held[id_] for id_ in call.profiles]
            askers = [listed[place] for place in call.askers]
            earlier = rows_by_key(tx, records.answers, [asker.account for asker in askers])
            # A later round's half, even one not released, took the place of this round's record.
            if given := [a.account for a in earlier if (a.round, a.released) >= (call.round, True)]:
                return given
            rows = records.rows(tx, self._pair.terms, listed, call.since, seeded=True)
        self._job = self._started(call, askers, rows)
        return []

    def _started(self, call: say.Begin, askers: list[Member], rows: Rows) -> _Job:
        size = batch_size(Side(self._scheme(), leads=False), *rows.tastes.shape)
        if len(batches := batches_of(call.askers, size)) > MOST_LANES:
            raise RefusedError(f"a job has at most {size * MOST_LANES} askers")
        with ExitStack() as stack:
            opened = open_lanes(stack, self._cluster, self._pair.terms, rows, batches, leads=False)
            lanes = {lane_name(call.job, place): lane for place, lane in enumerate(opened)}
            coming = {name: self._threads.submit(lane, None) for name, lane in lanes.items()}
            return _Job(call, askers, lanes, coming, stack.pop_all())

    def _step(self, call: say.Step) -> Message:
        if (job := self._job) is None or call.job not in job.lanes:
            raise RefusedError(_RESTARTED)
        if not isinstance(own := job.coming[call.job].result(), list):
            raise RefusedError("this job has no more steps")
        job.coming[call.job] = self._threads.submit(job.lanes[call.job], call.message)
        return own

    def _finish(self, call: say.Finish) -> None:
        if (job := self._job) is None or job.begun.job != call.job:
            raise RefusedError(_RESTARTED)
        try:
            shares = [coming.result() for coming in job.coming.values()]
        finally:
            self._end()
        if any(isinstance(own, list) for own in shares):
            raise RefusedError("this job has steps left")
        with self._database.writing() as tx:
            records.put_halves(tx, self._pair, job.begun, job.askers, np.concatenate(shares), 0)

    def _release(self, call: say.Release) -> say.Answers:
        self._end()  # a job might otherwise replace what is released here
        with self._database.writing() as tx:
            rows = list(rows_by_key(tx, records.answers, call.accounts))
            halves = {row.account: records.decode_answer(row.answer) for row in rows}
            if new := {row.account: halves[row.account] for row in rows if not row.released}:
                records.release(tx, new)
        return halves

    def _end(self) -> None:
        job, self._job = self._job, None
        if job:
            for coming in job.coming.values():
                coming.cancel()
            job.ending.close()


def _check_job(job: say.Begin, terms: Terms, now: float) -> None:
    current = terms.round_at(now - CLOCK_SLACK) <= job.round <= now + CLOCK_SLACK
    if not current or job.round != terms.round_at(job.round):
        raise RefusedError("the two servers are in different rounds; set both clocks right")
    accounts = {id_[:ACCOUNT_BYTES] for id_ in job.profiles}
    if not len(job.profiles) == len(accounts) >= FEWEST_MEMBERS:
        raise RefusedError(f"a job needs {FEWEST_MEMBERS} members, and one profile for each")
    if not 0 < len(job.askers) == len({*job.askers} & {*range(len(job.profiles))}):
        raise RefusedError("a job's askers are among its members, each once")
