"""A company's routes. Its keys work only under its own name, and none returns a member's data."""

import time

from litestar import Router, patch, post, put

from hushrec.modes.consent import companies, events, forms, membership, rewards
from hushrec.modes.consent.office import Office
from hushrec.modes.consent.signed import Coupon
from hushrec.site.routes.access import needing
from hushrec.site.routes.catalog import LARGEST_CATALOG, CatalogSize, Hiding, Items
from hushrec.site.site import Site


def company_routes(site: Site, office: Office) -> Router:
    products, customers, coupons = (
        needing(site, f"{{company}}/{scope}") for scope in ("products", "customers", "coupons")
    )

    @patch("/products", request_max_body_size=LARGEST_CATALOG, **products)
    def list_products(company: str, data: Items) -> CatalogSize:
        """Add or update products. Each link must lie on the company's registered site."""
        with office.database.writing() as tx:
            companies.list_products(tx, company, data.items, int(time.time()))
        return CatalogSize(len(data.items))

    @post("/products/hide", **products)
    def hide(company: str, data: Hiding) -> Hiding:
        with office.database.writing() as tx:
            companies.hide_products(tx, company, data.items, data.hidden)
        return data

    @post("/invitations", **customers)
    def invite(company: str, data: forms.CustomerEvents) -> forms.Ticket:
        """A ticket for a customer to join with. It carries their past events; nothing is stored."""
        events.check(data.events, now := int(time.time()))
        with office.database.reading() as tx:
            companies.find(tx, company)
        return forms.Ticket(office.invitations.issue(company, data.customer, data.events, now))

    @post("/events", **customers)
    def add_events(company: str, data: forms.CustomerEvents) -> forms.Added:
        """Add to the history of a customer who has consented to that."""
        return membership.add_from_company(office, company, data.customer, data.events)

    @put("/offers", **coupons)
    def set_offers(company: str, data: forms.Offers) -> forms.Offers:
        with office.database.writing() as tx:
            companies.set_offers(tx, company, data.offers)
        return data

    @post("/coupons/spend", **coupons)
    def spend(company: str, data: forms.Signed) -> Coupon:
        """Check a coupon and use it up."""
        return rewards.spend(office, company, data)

    handlers = [list_products, hide, invite, add_events, set_offers, spend]
    return Router("/companies/{company:str}", route_handlers=handlers, tags=["companies"])
