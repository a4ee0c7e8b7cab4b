"""Members' data at rest, and the only code that decrypts it. Every way in writes to the ledger.

A member's record is encrypted under their own key, which is stored wrapped under the site's. A use
of one member's data is logged as a commitment, whose salt derives from that key. Destroying the key
makes the record unreadable and unlinks those entries, and the log stays whole.
"""

import secrets
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sql

from hushrec.crypto.boxes import lock, unlock
from hushrec.crypto.streams import derive, digest, fresh_seed
from hushrec.errors import DeniedError
from hushrec.site.api_keys import hash_of
from hushrec.site.member_record import Purpose, Record
from hushrec.store import ledger
from hushrec.store.database import Transaction, table_of

EVERYONE = "*"  # in place of a cluster's name
_BYTES, _NUMBER = sql.LargeBinary, sql.BigInteger

members = table_of(
    "members",
    id=_BYTES,
    token=_BYTES,  # its hash
    consents=sql.Text,  # in the clear, since they decide whether the record may be decrypted
    joined=_NUMBER,  # this and the next two are sizes of the ledger
    pooled=_NUMBER,  # since when they have been in a cluster, or 0
    changed=_NUMBER,
    record=_BYTES,
)
sql.Index("members_by_token", members.c.token)
member_keys = table_of("member_keys", id=_BYTES, wrapped=_BYTES)
uses = table_of("uses", 2, subject=_BYTES, position=_NUMBER, who=_BYTES)

_decode = msgspec.msgpack.Decoder(Record).decode


@dataclass
class Member:
    id: bytes
    consents: set[str]
    joined: int
    pooled: int
    changed: int
    record: Record
    key: bytes

    def __repr__(self) -> str:
        return "<a member>"


class Access(NamedTuple):
    """A logged reading of many members."""

    position: int  # of its first entry
    everyone: bool


class Use(NamedTuple):
    position: int
    who: str = ""  # with the salt, it opens the entry's commitment
    salt: bytes = b""


def commitment(salt: bytes, member: bytes, who: str) -> str:
    return digest(b"hushrec use 1", salt, member, who.encode()).hex()


class Members:
    def __init__(self, secret: bytes) -> None:
        self._wrapping = derive(secret, b"member keys")

    def create(self, tx: Transaction, token: str | None = None) -> tuple[bytes, str]:
        """A random pseudonym, and the token with which the member signs in."""
        id_, key, token = fresh_seed(), secrets.token_bytes(32), token or secrets.token_urlsafe(32)
        record = lock(key, msgspec.msgpack.encode(Record()), id_)
        row = {"id": id_, "token": hash_of(token), "consents": "", "record": record}
        tx.execute(members.insert(), row | {"joined": ledger.size(tx), "pooled": 0, "changed": 0})
        tx.execute(member_keys.insert(), {"id": id_, "wrapped": lock(self._wrapping, key, id_)})
        return id_, token

    def read(self, tx: Transaction, purpose: str, who: str, id_: bytes) -> Member:
        row = tx.execute(_with_keys().where(members.c.id == id_)).first()
        if row is None:
            raise _unknown()
        key, position = unlock(self._wrapping, row.wrapped, id_), ledger.size(tx)
        promise = commitment(_salt(key, position), id_, who)
        ledger.append(tx, [{"what": "use", "why": purpose, "commitment": promise}])
        use = {"subject": _subject(key), "position": position, "who": lock(key, who.encode())}
        tx.execute(uses.insert(), use)
        return _opened(row, key)

    def access(self, tx: Transaction, purpose: str, who: str, clusters: Sequence[str]) -> Access:
        """Log a reading of every cluster that has members, or of EVERYONE."""
        start = ledger.size(tx)
        ledger.append(
            tx,
            [{"what": "access", "who": who, "why": purpose, "cluster": name} for name in clusters],
        )
        rows = [
            {"subject": _cluster_subject(name), "position": position, "who": b""}
            for position, name in enumerate(clusters, start)
        ]
        tx.execute(uses.insert(), rows)
        return Access(start, list(clusters) == [EVERYONE])

    def read_many(
        self, tx: Transaction, access: Access, after: bytes = b"", limit: int | None = None
    ) -> Iterator[Member]:
        """In order of id, those whom the access's entries cover."""
        since = members.c.joined if access.everyone else members.c.pooled
        wanted = _with_keys().where(members.c.id > after, since.between(1, access.position))
        for row in tx.execute(wanted.order_by(members.c.id).limit(limit)).all():
            yield _opened(row, unlock(self._wrapping, row.wrapped, row.id))

    def read_consenting(
        self, tx: Transaction, purpose: Purpose, who: str, ids: Collection[bytes] | None = None
    ) -> list[Member]:
        """Those among `ids`, or among everyone, who consent to the purpose. Commit before any use.

        The ledger gets one entry, which shows among the uses of just the members who were read.
        """
        wanted = _with_keys().where(_consents_to(purpose))
        wanted = wanted if ids is None else wanted.where(members.c.id.in_(ids))
        if not (rows := tx.execute(wanted).all()):
            return []
        position, keys = ledger.size(tx), [unlock(self._wrapping, r.wrapped, r.id) for r in rows]
        ledger.append(tx, [{"what": "access", "who": who, "why": purpose}])
        subjects = sorted(map(_subject, keys))  # so that their order links none to a member's row
        tx.execute(
            uses.insert(), [{"subject": s, "position": position, "who": b""} for s in subjects]
        )
        return list(map(_opened, rows, keys))


def has_token(tx: Transaction, token: str) -> bool:
    return _holder_of(tx, token) is not None


def find(tx: Transaction, token: str) -> bytes:
    if (id_ := _holder_of(tx, token)) is None:
        raise _unknown()
    return id_


def consents_of(tx: Transaction, id_: bytes) -> set[str] | None:
    stored = tx.scalar(sql.select(members.c.consents).where(members.c.id == id_))
    return None if stored is None else set(stored.split())


def count_consenting(tx: Transaction, purpose: Purpose) -> int:
    return tx.scalar(sql.select(sql.func.count()).where(_consents_to(purpose))) or 0


def count_pooled(tx: Transaction) -> int:
    return tx.scalar(sql.select(sql.func.count()).where(members.c.pooled > 0)) or 0


def some_pooled(tx: Transaction, purpose: Purpose, admitted: int, count: int) -> list[bytes]:
    """Ids are random, so those that follow a random one are a sample, found without a full scan."""
    eligible = _consents_to(purpose), members.c.pooled.between(1, admitted)
    wanted, start = sql.select(members.c.id).where(*eligible).order_by(members.c.id), fresh_seed()
    found = list(tx.scalars(wanted.where(members.c.id >= start).limit(count)))
    return [*found, *tx.scalars(wanted.where(members.c.id < start).limit(count - len(found)))]


def write(tx: Transaction, member: Member) -> None:
    record = lock(member.key, msgspec.msgpack.encode(member.record), member.id)
    values = {"record": record, "pooled": member.pooled, "changed": member.changed}
    values["consents"] = " ".join(sorted(member.consents))
    tx.execute(members.update().where(members.c.id == member.id), values)


def destroy(tx: Transaction, member: Member) -> None:
    """Scrub `member_keys` once this is committed."""
    tx.execute(uses.delete().where(uses.c.subject == _subject(member.key)))
    for table in member_keys, members:
        tx.execute(table.delete().where(table.c.id == member.id))


def changed_since(tx: Transaction, position: int) -> int:
    recent = members.c.pooled > 0, members.c.changed > position
    return tx.scalar(sql.select(sql.func.count()).where(*recent)) or 0


def first_access(tx: Transaction, cluster: str, start: int) -> int | None:
    later = uses.c.subject == _cluster_subject(cluster), uses.c.position >= start
    position: int | None = tx.scalar(sql.select(sql.func.min(uses.c.position)).where(*later))
    return position


def uses_of(tx: Transaction, member: Member, start: int, count: int) -> list[Use]:
    """The uses of the member alone, and of each cluster while they were in it."""

    def rows(subject: bytes, since: int, until: int | None) -> Sequence[Any]:
        within = uses.c.position.between(max(start, since), (until or 2**62) - 1)
        wanted = uses.select().where(uses.c.subject == subject, within)
        return tx.execute(wanted.order_by(uses.c.position).limit(count)).all()

    stays = [(stay.cluster, stay.since, stay.until) for stay in member.record.stays]
    found = {
        Use(row.position)
        for cluster, since, until in [(EVERYONE, member.joined, None), *stays]
        for row in rows(_cluster_subject(cluster), since, until)
    }
    for row in rows(_subject(member.key), 0, None):
        if row.who:
            who = unlock(member.key, row.who).decode()
            found.add(Use(row.position, who, _salt(member.key, row.position)))
        else:  # an access to several, whose entry says who made it
            found.add(Use(row.position))
    return sorted(found)[:count]


def _holder_of(tx: Transaction, token: str) -> bytes | None:
    id_: bytes | None = tx.scalar(sql.select(members.c.id).filter_by(token=hash_of(token)))
    return id_


def _consents_to(purpose: Purpose) -> sql.ColumnElement[bool]:
    return (" " + members.c.consents + " ").contains(f" {purpose} ")


def _with_keys() -> sql.Select[Any]:
    return sql.select(members, member_keys.c.wrapped).where(member_keys.c.id == members.c.id)


def _opened(row: Any, key: bytes) -> Member:
    record = _decode(unlock(key, row.record, row.id))
    return Member(
        row.id, set(row.consents.split()), row.joined, row.pooled, row.changed, record, key
    )


def _salt(key: bytes, position: int) -> bytes:
    return derive(key, b"salt", position.to_bytes(8))


def _subject(key: bytes) -> bytes:
    return derive(key, b"uses")


def _cluster_subject(name: str) -> bytes:
    return digest(b"cluster", name.encode())


def _unknown() -> DeniedError:
    return DeniedError("no member has this token; send the one from joining as `Bearer TOKEN`")
