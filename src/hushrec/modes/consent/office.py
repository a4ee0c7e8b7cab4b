"""What every part of the consent service works with."""

import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from hushrec.errors import HushrecError
from hushrec.modes.consent.companies import Products
from hushrec.modes.consent.invitations import Invitations
from hushrec.site import members
from hushrec.site.member_record import Event
from hushrec.site.members import Member, Members
from hushrec.store import facts
from hushrec.store.database import Database, Transaction
from hushrec.store.home import Home

GENERATION, ADMITTED = "generation", "admitted"
THE_MEMBER, THE_OPERATOR = "the member", "the operator"  # no company's name has a space


def admitted(tx: Transaction) -> int:
    """Models see the members' data as it stood when the ledger had this size."""
    return int(facts.get(tx, ADMITTED) or 0)


def take_out_of_models(tx: Transaction, member: Member, events: Iterable[Event]) -> None:
    """From this commit on, no model that may have seen these events answers."""
    seen = admitted(tx)
    if 0 < member.pooled <= seen and any(event.position <= seen for event in events):
        facts.put(tx, GENERATION, secrets.token_bytes(16))


class Office:
    def __init__(self, home: Home, database: Database) -> None:
        self.home, self.database = home, database
        self.members = Members(home.keys.lasting)
        self.invitations = Invitations(home.keys.lasting)
        self.products = Products()

    @property
    def oldest_kept(self) -> int:
        return int(time.time()) - self.home.settings.retention_days * 86_400

    def signed_in(self, token: str) -> bytes:
        with self.database.reading() as tx:
            return members.find(tx, token)

    @contextmanager
    def using(
        self, id_: bytes, purpose: str, who: str = THE_MEMBER
    ) -> Iterator[tuple[Transaction, Member]]:
        """A transaction on one member's data. If the work is refused, the use is still logged."""
        refusal = None
        with self.database.writing() as tx:
            member = self.members.read(tx, purpose, who, id_)
            try:
                with tx.begin_nested():
                    yield tx, member
            except HushrecError as error:
                refusal = error
        if refusal:
            raise refusal
