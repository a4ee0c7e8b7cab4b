"""Who comes back, among the members who consented to being counted. The operator sees groups."""

import time
from typing import Annotated

import msgspec

from hushrec.errors import InputError, RefusedError
from hushrec.modes.consent.office import Office
from hushrec.site import members
from hushrec.site.custody import CONTRIBUTORS, THE_OPERATOR
from hushrec.site.forms import Form

SMALLEST = CONTRIBUTORS  # members behind a rule or a bar
NEEDED = 2 * SMALLEST  # the fewest that a rule can tell apart


class Question(Form):
    days: Annotated[int, msgspec.Meta(ge=1, le=3650)] = 90  # within which a member comes back


class Rule(msgspec.Struct):
    text: str
    probability: float
    customers: int


class Bar(msgspec.Struct):
    label: str
    customers: int
    loyal: int
    leaving: int


class Report(msgspec.Struct):
    """Only these fields of the assessment leave the site. None is about one member."""

    days: int
    window_days: int  # the counts in a rule are over this many days
    auc: float | None
    rules: list[Rule]
    overall: Bar
    chart: dict[str, list[Bar]]


def report(office: Office, days: int) -> Report:
    """No record is read unless the extra is there and enough members consent."""
    from hushrec.tables.extra import library  # a site that never asks need not load these
    from hushrec.tables.loyalty import Activity, assess_loyalty

    library("sklearn.tree")
    with office.database.writing() as tx:
        if (count := members.count_consenting(tx, "loyalty")) < NEEDED:
            raise RefusedError(
                f"this needs {NEEDED} members who consent to `loyalty`, and there are {count};"
                " members give that consent on their own page"
            )
        read = office.members.read_consenting(tx, "loyalty", THE_OPERATOR)
    rows = [
        (number, e.time, e.kind, e.basket and f"{e.source}/{e.basket}", e.item)
        for number, member in enumerate(read)
        for e in office.kept(member)
    ]
    if not rows:
        raise RefusedError("the members who consent have no events yet; ask again when they do")
    customer, times, kind, basket, item = zip(*rows, strict=True)
    activity = Activity(customer, times, kind, basket=basket, item=item)
    try:
        assessed = assess_loyalty(activity, smallest=SMALLEST, days=days, now=time.time())
    except InputError as error:
        raise RefusedError(str(error).replace("--days", "days")) from None
    return msgspec.convert(assessed, Report, from_attributes=True)
