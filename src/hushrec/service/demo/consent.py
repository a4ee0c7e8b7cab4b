"""The consent mode behind the shop: one site, at which the shop is a company."""

import time
from contextlib import closing
from random import Random
from typing import TypeVar

from msgspec.structs import replace

from hushrec.client.transport import Transport
from hushrec.modes.consent import companies, forms, membership
from hushrec.modes.consent.office import Office
from hushrec.service.demo.backing import SHOP, Fact, Holding, Sample, stored, wait_until
from hushrec.service.demo.shop import PATH
from hushrec.service.demo.stage import Stage
from hushrec.site.members import members
from hushrec.store import ledger
from hushrec.store.database import Database
from hushrec.store.home import Home

# A list pays enough for one visitor to afford an offer within a few clicks.
_POINTS_A_LIST, _DAILY_CAP = 1000, 10**6
_OFFERS = {
    "bookmark": forms.Offer("A free bookmark", 3),
    "tenth": forms.Offer("A tenth off your next book", 25),
}
_YEAR = 365 * 86_400
_SHOWN_ENTRIES = 3
WARNING = "In the consent mode the operator can read every member's history."
READERS = 600
B = TypeVar("B", bound="ConsentBacking")


def set_up(stage: Stage) -> "ConsentBacking":
    return enrolled(stage, "consent", ConsentBacking)


def enrolled(stage: Stage, mode: str, kind: type[B]) -> B:
    stage.say(f"Starting a site, which {READERS:,} made-up customers join.")
    stage.add_site(mode)
    sample = stage.sample(READERS)
    backing = kind(stage.home, stage.database, sample)
    stage.serve()
    backing.await_model(sample.catalog.ids[:20])
    return backing


class ConsentBacking:
    def __init__(self, home: Home, database: Database, sample: Sample) -> None:
        """Enrols the earlier customers. Do it before the site serves, so that it fits only once."""
        self._url, self._office = home.party.url, Office(home, database)
        self.pins: object = home.party
        self.commands = [
            f'curl {self._url}/v1/lists -d \'{{"company": "{SHOP}", "basket": ["b1"]}}\''
        ]
        company = forms.Terms(SHOP, home.party.url, _POINTS_A_LIST, _DAILY_CAP, _OFFERS)
        books = [replace(item, link=PATH) for item in sample.catalog]
        with database.writing() as tx:
            self._key = companies.register(tx, company) or ""
            companies.list_products(tx, SHOP, books, int(time.time()))
        histories = sample.histories
        starts, columns = histories.interest.indptr, histories.interest.indices
        for row, customer in enumerate(histories.users):
            self._enrol(
                customer, [histories.items[k] for k in columns[starts[row] : starts[row + 1]]]
            )

    def await_model(self, basket: list[str]) -> None:
        """Until a list for this basket gives a reason. Asking keeps nothing but a hash."""
        wish = forms.Wish(SHOP, basket=basket)
        with closing(Transport(self._url)) as site:
            wait_until(
                lambda: any(site.call("POST", "/v1/lists", wish, reply=forms.Served).because),
                "the site fitted no model",
            )

    def ticket(self, customer: str) -> str:
        path = f"/v1/companies/{SHOP}/invitations"
        invited = forms.CustomerEvents(_account(customer))
        with closing(Transport(self._url, key=self._key)) as site:
            issued: forms.Ticket = site.call("POST", path, invited, reply=forms.Ticket)
        return issued.ticket

    def holdings(self, customer: str, ticket: str) -> list[Holding]:
        pseudonym = self._office.invitations.pseudonym(SHOP, _account(customer))
        with self._office.database.reading() as tx:
            id_ = membership.member_for(tx, pseudonym)
            row = id_ and tx.execute(members.select().filter_by(id=id_)).first()
            entries = ledger.read(tx, max(ledger.size(tx) - _SHOWN_ENTRIES, 0), _SHOWN_ENTRIES)
        facts = [Fact("Kept about you", "nothing: you are a guest")]
        if row:
            facts = [
                Fact("Your pseudonym", row.id.hex(), raw=True),
                Fact("Your consents", ", ".join(row.consents.split()) or "none"),
                stored("Your record, under a key that the site holds", row.record),
            ]
        facts.append(Fact("The newest entries in its ledger", "\n".join(entries), raw=True))
        role = "Sees each request, and is trusted to log every use of a member's history."
        return [Holding("The site", role, facts)]

    def _enrol(self, customer: str, items: list[str]) -> None:
        """Their purchases are spread over the last year, so that there is loyalty to report on."""
        now, random = int(time.time()), Random(customer)
        bought = [forms.NewEvent(item, time=now - random.randrange(_YEAR)) for item in items]
        ticket = self._office.invitations.issue(SHOP, customer, bought, now)
        membership.join(
            self._office, forms.Joining(ticket, dict.fromkeys(self._office.purposes, True))
        )


def _account(customer: str) -> str:
    """No name that a visitor signs in with is a simulated customer's."""
    return f"visitor {customer}"
