"""A guest disputes a list by its receipt, and the operator rules on it."""

from collections import Counter
from typing import Any

import msgspec
import sqlalchemy as sql

from hushrec.errors import InputError, NotFoundError, RefusedError, VerificationError
from hushrec.modes.consent import points
from hushrec.modes.consent.forms import UNITS, Claim, ClaimState, Ruling
from hushrec.modes.consent.office import Office
from hushrec.modes.consent.signed import Receipt, hash_of, read
from hushrec.site import members
from hushrec.site.custody import THE_OPERATOR
from hushrec.site.members import EVERYONE
from hushrec.store import ledger
from hushrec.store.database import Transaction, table_of

claims = table_of("claims", position=sql.BigInteger, claim=sql.LargeBinary, ruling=sql.Text)
PENDING = "pending"


class Case(msgspec.Struct):
    reason: str
    receipt: Receipt  # `paid` names the clusters behind the list
    accesses: list[str]  # the ledger's entries for the reading of those clusters


def file_claim(office: Office, claim: Claim) -> ClaimState:
    """A receipt makes one claim. It is kept only until the ruling."""
    receipt = read(claim.receipt, Receipt)
    with office.database.writing() as tx:
        if hash_of(claim.receipt.body) not in "".join(ledger.read(tx, receipt.position, 1)):
            raise VerificationError("the ledger has no such receipt; send it exactly as served")
        if _row(tx, receipt.position) is None:
            case = msgspec.json.encode(Case(claim.reason, receipt, []))
            tx.execute(
                claims.insert(), {"position": receipt.position, "claim": case, "ruling": PENDING}
            )
            ledger.append(tx, [{"what": "claim", "list": receipt.position}])
        return state(tx, receipt.position)


def state(tx: Transaction, position: int) -> ClaimState:
    if (row := _row(tx, position)) is None:
        raise NotFoundError("no claim was made about that list")
    return ClaimState(position, row.ruling)


def pending(tx: Transaction) -> list[Case]:
    """The oldest hundred."""
    wanted = sql.select(claims.c.claim).filter_by(ruling=PENDING).order_by(claims.c.position)
    cases = [msgspec.json.decode(claim, type=Case) for claim in tx.scalars(wanted.limit(100))]
    for case in cases:
        if (start := case.receipt.access) is not None:
            positions = (members.first_access(tx, name, start) for name in case.receipt.paid)
            found = (position for position in positions if position is not None)
            case.accesses = [entry for position in found for entry in ledger.read(tx, position, 1)]
    return cases


def rulings(tx: Transaction) -> list[ClaimState]:
    """Those on the newest hundred lists."""
    ruled = claims.select().where(claims.c.ruling != PENDING).order_by(claims.c.position.desc())
    return [ClaimState(row.position, row.ruling) for row in tx.execute(ruled.limit(100))]


def rule(office: Office, position: int, ruling: Ruling) -> ClaimState:
    if ruling.deduct and not ruling.upheld:
        raise InputError("points are deducted only where a claim is upheld")
    with office.database.writing() as tx:
        if state(tx, position).ruling != PENDING:
            raise RefusedError("this claim has been ruled on")
        receipt = msgspec.json.decode(_row(tx, position).claim, type=Case).receipt
        units = _deduct(office, tx, receipt, ruling.deduct * UNITS) if ruling.deduct else 0
        word = "upheld" if ruling.upheld else "dismissed"
        tx.execute(claims.update().filter_by(position=position), {"claim": b"", "ruling": word})
        ledger.append(tx, [{"what": "ruling", "list": position, "ruling": word, "deducted": units}])
    return ClaimState(position, word)


def _deduct(office: Office, tx: Transaction, receipt: Receipt, units: int) -> int:
    """Equally from each cluster, and within it from those who were members when it was served."""
    access = office.members.access(tx, "deduct points", THE_OPERATOR, [EVERYONE])
    stays = (stay for m in office.members.read_many(tx, access) for stay in m.record.stays)
    sizes = Counter(
        s.cluster for s in stays if s.cluster in receipt.paid and s.covers(receipt.position)
    )
    taken = 0
    for name, size in sizes.items():
        each = units // len(sizes) // size
        row = {"cluster": name.encode(), "position": receipt.position, "each": each}
        tx.execute(points.deductions.insert(), row)
        taken += each * size
    points.total(tx, "deducted", taken)
    return taken


def _row(tx: Transaction, position: int) -> Any:
    return tx.execute(claims.select().filter_by(position=position)).first()
