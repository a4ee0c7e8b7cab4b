"""Companies, and their products. In the one catalog, a product's id is COMPANY/ID."""

from collections import Counter
from collections.abc import Collection, Sequence
from urllib.parse import quote

import msgspec
import sqlalchemy as sql
from msgspec.structs import asdict, replace

from hushrec.data.catalog import Catalog, Item
from hushrec.errors import InputError, NotFoundError
from hushrec.modes.consent.forms import Company, Offer, Terms
from hushrec.modes.consent.links import checked_origin, is_under
from hushrec.site import api_keys, catalog
from hushrec.store import ledger
from hushrec.store.database import Transaction, rows_by_key, table_of

_NUMBER = sql.BigInteger
companies = table_of(
    "companies", name=sql.Text, terms=sql.LargeBinary, day=_NUMBER, paid_today=_NUMBER, paid=_NUMBER
)
_URL_MARKS = "%/:?#[]@!$&'()*+,;="


class Account(msgspec.Struct):
    company: Company
    products: int
    paid_today: int  # in units, since midnight UTC
    paid: int


def register(tx: Transaction, terms: Terms) -> str | None:
    """Return a new company's first key. For a known one, change its price and cap."""
    given = {term: value for term, value in asdict(terms).items() if value is not None}
    known = find_all(tx, [terms.name]).get(terms.name)
    company = replace(known or Company("", ""), **given | {"site": checked_origin(terms.site)})
    if known:
        if known.site != company.site:
            raise InputError(f"{company.name} is registered at {known.site}; choose another name")
        _save(tx, company)
        return None
    row = {"name": company.name, "terms": msgspec.json.encode(company)}
    tx.execute(companies.insert(), row | {"day": 0, "paid_today": 0, "paid": 0})
    ledger.append(tx, [{"what": "company", "name": company.name, "site": company.site}])
    scopes = [f"{company.name}/{scope}" for scope in api_keys.COMPANY_SCOPES]
    return api_keys.add(tx, f"company.{company.name}", scopes)


def find_all(tx: Transaction, names: Collection[str]) -> dict[str, Company]:
    rows = rows_by_key(tx, companies, names)
    return {row.name: msgspec.json.decode(row.terms, type=Company) for row in rows}


def find(tx: Transaction, name: str) -> Company:
    return known(find_all(tx, [name] if name.isprintable() else []), name)


def known(found: dict[str, Company], name: str) -> Company:
    if name not in found:
        raise NotFoundError("no company has that name; the operator registers companies")
    return found[name]


def accounts(tx: Transaction, products: Catalog, now: int) -> list[Account]:
    listed = Counter(item.vendor for item in products)
    return [
        Account(
            msgspec.json.decode(row.terms, type=Company),
            listed[row.name],
            row.paid_today if row.day >= now // 86_400 else 0,
            row.paid,
        )
        for row in tx.execute(companies.select().order_by(companies.c.name))
    ]


def set_offers(tx: Transaction, name: str, offers: dict[str, Offer]) -> None:
    _save(tx, replace(find(tx, name), offers=offers))


def list_products(tx: Transaction, name: str, items: Sequence[Item], now: int) -> None:
    company = find(tx, name)
    catalog.update(tx, [_as_listed(company, item) for item in items], now, replace=False)


def hide_products(tx: Transaction, name: str, ids: Collection[str], hidden: bool) -> None:
    catalog.set_hidden(tx, [f"{name}/{id_}" for id_ in ids], hidden, by_site=False)


def _as_listed(company: Company, item: Item) -> Item:
    """A company cannot name another's products, nor give its own a popularity, pin or boost."""
    link = quote(item.link or "/", _URL_MARKS)
    link = company.site + link if link.startswith("/") else link
    if not item.id or not is_under(link, company.site):
        raise InputError(
            f"item {item.id[:40]!r} needs an id, and a link that starts with {company.site}/ or /"
        )
    own = f"{company.name}/"
    return replace(
        item,
        id=own + item.id,
        link=link,
        vendor=company.name,
        popularity=None,
        pinned=False,
        boost=1.0,
        related=tuple(own + id_ for id_ in item.related),
        aliases=tuple(own + id_ for id_ in item.aliases),
    )


def _save(tx: Transaction, company: Company) -> None:
    own = companies.update().where(companies.c.name == company.name)
    tx.execute(own, {"terms": msgspec.json.encode(company)})
