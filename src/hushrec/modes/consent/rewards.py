"""Coupons, and the operator's check that points add up."""

import secrets

import sqlalchemy as sql
from msgspec.structs import replace

from hushrec.errors import DeniedError, NotFoundError, RefusedError
from hushrec.modes.consent import companies, points
from hushrec.modes.consent.forms import UNITS, Books, Redeeming, Signed
from hushrec.modes.consent.office import Office
from hushrec.modes.consent.signed import Coupon, hash_of, read, sign, text_of
from hushrec.site import members
from hushrec.site.custody import THE_OPERATOR, clusters
from hushrec.site.members import EVERYONE
from hushrec.store import ledger
from hushrec.store.database import put_rows, rows_by_key, table_of

coupons = table_of("coupons", hash=sql.Text, spent=sql.Boolean)


def redeem(office: Office, id_: bytes, wanted: Redeeming) -> Signed:
    """The coupon is kept in the member's record, so a lost reply loses no points."""
    with office.using(id_, "redeem points") as (tx, member):
        record = member.record
        if wanted.request not in record.coupons:
            offer = companies.find(tx, wanted.company).offers.get(wanted.offer)
            if offer is None:
                raise NotFoundError("the company has no such offer; its /offers lists them")
            cost, (balance,) = offer.points * UNITS, points.balances(tx, [record])
            if balance < cost:
                raise RefusedError(
                    f"this costs {offer.points} points; you have {balance / UNITS:.2f}"
                )
            coupon = Coupon(secrets.token_hex(16), wanted.company, wanted.offer, offer.title)
            record.coupons[wanted.request] = text_of(coupon)
            put_rows(tx, coupons, [{"hash": hash_of(text_of(coupon)), "spent": False}])
            record.redeemed += cost
            points.total(tx, "redeemed", cost)
            members.write(tx, member)
    return sign(office.home.keys, record.coupons[wanted.request])


def spend(office: Office, company: str, signed: Signed) -> Coupon:
    """The site goes by its own record, which outlasts a change of its signing key."""
    with office.database.writing() as tx:
        issued = next(rows_by_key(tx, coupons, [hash_ := hash_of(signed.body)]), None)
        if issued is None or (coupon := read(signed, Coupon)).company != company:
            raise DeniedError("this site issued no such coupon for this company")
        if issued.spent:
            raise RefusedError("this coupon has been spent")
        put_rows(tx, coupons, [{"hash": hash_, "spent": True}])
        ledger.append(tx, [{"what": "coupon spent", "coupon": hash_}])
    return coupon


def books(office: Office) -> Books:
    """Adding up the balances reads every member's record, so it is logged."""
    with office.database.writing() as tx:
        access = office.members.access(tx, "check the points", THE_OPERATOR, [EVERYONE])
        records = [replace(m.record, events=[]) for m in office.members.read_many(tx, access)]
        paid, left_over = (
            sum(tx.scalars(sql.select(column)))
            for column in (companies.companies.c.paid, clusters.c.left_over)
        )
        redeemed, deducted, forfeited = (
            points.total(tx, n) for n in ("redeemed", "deducted", "forfeited")
        )
        return Books(
            paid, sum(points.balances(tx, records)), redeemed, deducted, forfeited, left_over
        )
