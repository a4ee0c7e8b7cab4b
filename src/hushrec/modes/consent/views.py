"""What a member sees of their own data, and of its uses."""

import io

from msgspec.structs import astuple

from hushrec.data.csv_output import write_csv
from hushrec.ledger.merkle import inclusion_runs
from hushrec.modes.consent import points
from hushrec.modes.consent.forms import UNITS, Consents, Profile, ProvenUse, Uses
from hushrec.modes.consent.office import Office
from hushrec.modes.consent.signed import sign
from hushrec.site import members
from hushrec.site.member_record import KeptEvent
from hushrec.site.routes.ledger import signed_checkpoint
from hushrec.store import ledger

USES_A_PAGE = 200


def profile(office: Office, id_: bytes) -> Profile:
    with office.using(id_, "show or export") as (tx, member):
        record = member.record
        (units,) = points.balances(tx, [record])
    return Profile(
        member=member.id,
        consents={purpose: purpose in member.consents for purpose in office.purposes},
        companies=record.companies,
        clusters=sorted(stay.cluster for stay in record.stays if stay.until is None),
        events=[event.as_kept() for event in record.events],
        units=units,
        points=units / UNITS,
        coupons=[sign(office.home.keys, body) for body in record.coupons.values()],
    )


def consents(office: Office, id_: bytes) -> Consents:
    """They are kept in the clear, so no record is read."""
    with office.database.reading() as tx:
        given = members.consents_of(tx, id_) or set()
    return Consents({purpose: purpose in given for purpose in office.purposes})


def as_csv(events: list[KeptEvent]) -> str:
    text = io.StringIO()
    write_csv(text, KeptEvent.__struct_fields__, map(astuple, events))
    return text.getvalue()


def uses(office: Office, id_: bytes, start: int) -> Uses:
    with office.using(id_, "list the uses") as (_, member):
        pass
    with office.database.reading() as tx:
        size = ledger.size(tx)
        proven = [
            ProvenUse(
                use.position,
                ledger.read(tx, use.position, 1)[0],
                ledger.proof(tx, inclusion_runs(use.position, size)),
                use.who,
                use.salt,
            )
            for use in members.uses_of(tx, member, start, USES_A_PAGE)
        ]
        return Uses(member.id, signed_checkpoint(tx, office.home), proven)
