"""The provider's side towards members: it takes uploads, hands out answers and erases.

None of this waits for the privacy provider. An upload is on disk before it is acknowledged, and is
checked a moment later.
"""

import time
from collections.abc import Sequence

import msgspec
import sqlalchemy as sql

from hushrec.crypto.identity import SEAL_OVERHEAD
from hushrec.crypto.streams import SEED_BYTES
from hushrec.data.catalog import Catalog
from hushrec.errors import HushrecError, InputError, NotFoundError, RefusedError
from hushrec.modes.encrypted import forms, records
from hushrec.modes.encrypted.records import arrivals, next_serial, profiles
from hushrec.protocols.encrypted import profile
from hushrec.protocols.encrypted.columns import Columns
from hushrec.protocols.encrypted.envelopes import Answer
from hushrec.protocols.encrypted.request import MOST_MEMBERS, Noise
from hushrec.protocols.pair import Pair
from hushrec.site.payload import Payload
from hushrec.site.showcase import mark_stale
from hushrec.site.tickets import Tickets
from hushrec.store import facts
from hushrec.store.database import Database, Transaction, put_rows, rows_by_key
from hushrec.store.home import Home

_ACCOUNT = sql.bindparam("account", type_=sql.LargeBinary)
_STANDING = sql.select(
    sql.select(sql.func.length(arrivals.c.own)).filter_by(account=_ACCOUNT).scalar_subquery(),
    sql.select(profiles.c.serial).filter_by(account=_ACCOUNT).scalar_subquery(),
    sql.select(records.answers.c.answer).filter_by(account=_ACCOUNT).scalar_subquery(),
)
_ENROLLED = sql.select(sql.func.count()).select_from(
    sql.union(sql.select(profiles.c.account), sql.select(arrivals.c.account)).subquery()
)
_LABELS = sql.union_all(
    *(sql.select(table.c.label).filter_by(account=_ACCOUNT) for table in (profiles, arrivals))
)


def _has_chosen(tx: Transaction, account: bytes) -> bool:
    """Whether this member has uploaded from their own device, or has withdrawn."""
    labels = tx.scalars(_LABELS, {"account": account}).all()
    keyed = any(records.decode_label(label).key for label in labels)
    return keyed or any(rows_by_key(tx, records.withdrawn, [account]))


def _follow_new_terms(tx: Transaction) -> None:
    """Checking an upload again under other keys would open it a second time, and give it away."""
    tx.execute(arrivals.update().values(own=b"", sealed=b""))
    next_serial(tx)  # stored answers no longer open
    mark_stale(tx)


class Desk:
    def __init__(self, home: Home, pair: Pair, database: Database) -> None:
        self._keys, self._pair, self._database = home.keys, pair, database
        # A member's pseudonym lasts, since their profile does. So their ticket does too.
        self.tickets = Tickets(home.keys.lasting, 0, b"encrypted")
        self.last_upload, self._noise = 0.0, Noise.under(pair.terms).in_answer
        with database.writing() as tx:
            stored = facts.get(tx, "columns")
            if facts.put_changed(tx, "pair", pair.id):
                _follow_new_terms(tx)
        self._show(msgspec.json.decode(stored, type=Columns) if stored else Columns())

    def follow(self, catalog: Catalog) -> None:
        columns = self.columns.following(catalog, self._pair.terms.working_set)
        if columns is not self.columns:
            # From the clock, so that an edition from before a restore is never given again
            edition = max(columns.edition, time.time_ns() // 10**6)
            since = [edition if e == columns.edition else e for e in columns.since]
            columns = Columns(edition, columns.items, since)
            with self._database.writing() as tx:
                facts.put_changed(tx, "columns", columns)
            self._show(columns)

    def published(self) -> Payload:
        if not self.columns.items:
            raise NotFoundError("there are no items yet; import a catalog")
        return self._payload

    def receive(self, uploads: Sequence[forms.Upload]) -> list[str]:
        """For each upload, why it is refused, or ""."""
        refusals, taken = [], {}
        with self._database.writing() as tx:
            for upload in uploads:
                try:
                    account = self.tickets.verify(upload.ticket)
                    if not upload.label.key and _has_chosen(tx, account):
                        raise RefusedError(forms.ALREADY)
                    own, label = self._own_half(account, upload), records.encode(upload.label)
                    taken[account] = {"label": label, "own": own, "sealed": upload.halves[1]}
                    refusals.append("")
                except HushrecError as error:
                    refusals.append(str(error))
            put_rows(tx, arrivals, [{"account": key, **row} for key, row in taken.items()])
            if tx.execute(_ENROLLED).scalar_one() > MOST_MEMBERS:
                raise RefusedError(
                    f"the encrypted mode holds at most {MOST_MEMBERS:,} members; erase former ones,"
                    " or use the shares mode"
                )
        if taken:
            self.last_upload = time.monotonic()
        return refusals

    def standing(self, ticket: str) -> forms.Standing:
        account = self.tickets.verify(ticket)
        with self._database.reading() as tx:
            arrived, held, stored = tx.execute(_STANDING, {"account": account}).one()
        answer = records.decode_answer(stored) if stored else None
        state: forms.State = "held" if held else "none"
        if arrived is not None:
            state = "unchecked" if arrived else "refused"
        return forms.Standing(
            state, answer if answer and len(answer.halves) == 2 else None, self._noise
        )

    def erase(self, tickets: Sequence[str]) -> None:
        """Without this half, the privacy provider's seed says nothing. It is deleted soon after."""
        accounts = [self.tickets.verify(ticket) for ticket in tickets]
        with self._database.writing() as tx:
            put_rows(tx, records.withdrawn, [{"account": account} for account in set(accounts)])
            if records.erase(tx, accounts):
                next_serial(tx)

    def _own_half(self, account: bytes, upload: forms.Upload) -> bytes:
        label, (own, other), columns = upload.label, upload.halves, self.columns
        if label.edition > columns.edition or label.width > len(columns.items):
            raise InputError("this profile is for columns that the site lacks; fetch them again")
        sizes = len(own) - SEAL_OVERHEAD, len(other) - SEAL_OVERHEAD
        if sizes != (profile.masked_size(label.shape), SEED_BYTES):
            raise InputError("malformed: a half has the wrong length; check the pins")
        half = self._keys.unseal(own, label.context(self._pair, account))
        if not profile.in_range(share := profile.masked_share(half, label.blocks)):
            raise InputError("malformed: a value is out of range")
        try:  # a key that nothing can be sealed to would stop the job of everyone answered with it
            if label.key:
                Answer(0, 0).with_share(self._pair, account, label.key, share[:0])
        except ValueError:
            raise InputError("malformed: that is not an X25519 key") from None
        return half

    def _show(self, columns: Columns) -> None:
        self._payload, self.columns = Payload(msgspec.json.encode(columns)), columns
