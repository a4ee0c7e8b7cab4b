"""Uploading profiles: for one device, or for an organisation's whole export."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hushrec.client.transport import Transport
from hushrec.data.alignment import over, ratings_over
from hushrec.data.histories import Histories
from hushrec.errors import InputError
from hushrec.modes.encrypted import forms
from hushrec.progress import track
from hushrec.protocols.encrypted.columns import Columns
from hushrec.protocols.encrypted.envelopes import Label, seal_profile
from hushrec.protocols.encrypted.profile import Floats, profile_of
from hushrec.protocols.pair import Pair
from hushrec.site.forms import TicketList, Users
from hushrec.site.tickets import read_ticket

_A_CALL = 100  # the widest profiles then take 22 MB


class Uploader(NamedTuple):
    transport: Transport
    pair: Pair
    columns: Columns

    @classmethod
    def fetch(cls, transport: Transport, pair: Pair) -> "Uploader":
        return cls(transport, pair, transport.call("GET", "/v1/columns", reply=Columns))

    def sealed(
        self, ticket: str, key: bytes | None, interest: Floats, ratings: Floats
    ) -> forms.Upload:
        profile = profile_of(interest, ratings if self.pair.terms.ratings else None)
        label = Label(key, self.columns.edition, len(interest), 2 if len(profile) > 1 else 1)
        first, second = seal_profile(self.pair, read_ticket(ticket)[1], label, profile)
        return forms.Upload(ticket, label, (first, second))

    def send(self, uploads: Sequence[forms.Upload]) -> list[str]:
        body = forms.Uploads(list(uploads))
        outcomes: forms.Outcomes = self.transport.call(
            "POST", "/v1/profiles", body, reply=forms.Outcomes
        )
        return outcomes.refusals

    def contribute(self, histories: Histories) -> Counter[str]:
        """Enrol each user as a neighbour for others, and count the refusals, with "" for none.

        These profiles have no key, so they get no answers. None overrides a member's choice.
        """
        interest = over(histories, self.columns.items)
        if not interest.nnz:
            raise InputError(
                "none of the events' items is in the site's catalog; check that both use the same"
                " ids"
            )
        ratings = ratings_over(histories, self.columns.items)
        ratings, outcomes = interest * 0 if ratings is None else ratings, Counter[str]()
        for start in track(range(0, len(histories.users), _A_CALL), "Contributing"):
            some = slice(start, start + _A_CALL)
            users = Users(histories.users[some])
            tickets = self.transport.call("POST", "/v1/tickets", users, reply=TicketList).tickets
            rows = zip(tickets, interest[some].toarray(), ratings[some].toarray(), strict=True)
            outcomes.update(self.send([self.sealed(ticket, None, *own) for ticket, *own in rows]))
        return outcomes
