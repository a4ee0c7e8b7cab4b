"""A consent site in its own process, with companies and members."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from networks import Net, eventually

import hushrec
from hushrec.client.transport import Transport

ALL = {"personal": True, "pool": True, "collect": True}


class Platform(Net):
    def __init__(self, folder, new_database, **settings):
        settings = {"refresh_seconds": 0} | settings
        super().__init__(folder, new_database, nodes=(), mode="consent", **settings)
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
