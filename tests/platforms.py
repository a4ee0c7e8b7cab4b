"""A consent site in its own process, with companies and members."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from networks import Net, eventually

import hushrec
from hushrec.client.transport import Transport
from hushrec.modes.consent import companies, forms, membership
from hushrec.modes.consent.office import Office
from hushrec.store import ledger

ALL = {"personal": True, "pool": True, "collect": True}


def visits(number, item="p"):
    """Half of the members come every month. The rest came a few times, long ago."""
    months = range(10 - number % 3) if number % 2 else range(7, 8 + number % 5)
    now = int(time.time())
    return [forms.NewEvent(item, time=now - (30 * month + 1) * 86_400) for month in months]


class Backstage:
    """The same site, worked on in this process: quick to fill, and with no background work."""

    def __init__(self, platform, products):
        home = platform.homes["shop"]
        self.office, self._customers = Office(home, home.open_database()), 0
        with self.office.database.writing() as tx:
            terms = forms.Terms("acme", "https://acme.example")
            platform.keys["acme"] = companies.register(tx, terms)
            companies.list_products(tx, "acme", products, int(time.time()))

    def close(self):
        self.office.database.close()

    def join(self, events, **consents):
        """Return the member's token."""
        self._customers += 1
        events = [forms.NewEvent(e) if isinstance(e, str) else e for e in events]
        ticket = self.office.invitations.issue(
            "acme", f"c{self._customers}", events, int(time.time())
        )
        return membership.join(self.office, forms.Joining(ticket, ALL | consents)).token

    def entries(self):
        with self.office.database.reading() as tx:
            return list(map(json.loads, ledger.read(tx, 0, 10**6)))


class Platform(Net):
    def __init__(self, folder, new_database, **settings):
        settings = {"refresh_seconds": 0, "mode": "consent"} | settings
        super().__init__(folder, new_database, nodes=(), **settings)
        self.pins, self.keys, self._visitors = folder / "shop" / "party.json", {}, []

    def __exit__(self, *_):
        super().__exit__()
        for visitor in self._visitors:
            visitor.__exit__()

    def register(self, name, products, **terms):
        terms = {"name": name, "site": f"https://{name}.example", **terms}
        self.keys[name] = self.call("POST", "/v1/operator/companies", terms)["key"]
        self.company(name, "PATCH", "/products", {"items": products})

    def company(self, name, method, path, body, key_of=None):
        with closing(Transport(self.url(), key=self.keys[key_of or name])) as transport:
            return transport.call(method, f"/v1/companies/{name}{path}", body)

    def visitor(self, token=""):
        self._visitors.append(hushrec.Visitor(self.url(), self.pins, token))
        return self._visitors[-1]

    def invite(self, company, customer, events=()):
        events = [{"item": event} if isinstance(event, str) else event for event in events]
        body = {"customer": customer, "events": events}
        return self.company(company, "POST", "/invitations", body)["ticket"]

    def member(self, company, customer, events=(), **consents):
        visitor = self.visitor()
        visitor.join(self.invite(company, customer, events), **ALL | consents)
        return visitor

    def crowd(self, company, histories):
        """Return the members' tokens."""

        def join(customer):
            body = {"ticket": self.invite(company, customer, histories[customer]), "consents": ALL}
            return self.call("POST", "/v1/join", body)["token"]

        self.owner()
        with ThreadPoolExecutor(3) as pool:
            return dict(zip(histories, pool.map(join, histories), strict=True))

    def listed_with(self, company, item):
        """What the site shows because of this one item, in a guest's basket."""
        with hushrec.Visitor(self.url(), self.pins) as guest:
            receipt, served = guest.recommend(company, basket=[item], n=100)
        return {item for item, why in zip(receipt.items, served.because, strict=True) if why}

    def refitted(self, company, item, other):
        eventually(lambda: other in self.listed_with(company, item))

    def books(self):
        books = self.call("GET", "/v1/operator/books")
        assert 2 * books["paid"] == sum(books.values())
        return books
