"""The encrypted mode behind the shop: a provider, and a privacy provider in its own process."""

from functools import partial

import sqlalchemy as sql

from hushrec.modes.encrypted import forms, records
from hushrec.modes.encrypted.uploading import Uploader
from hushrec.service.demo.backing import (
    Fact,
    Holding,
    Sample,
    as_owner,
    stored,
    ticket_for,
    wait_until,
)
from hushrec.service.demo.stage import Stage
from hushrec.service.trial import free_ports
from hushrec.site.tickets import read_ticket
from hushrec.store.database import Database
from hushrec.store.home import Home

WARNING = (
    "One owner runs both servers here, and a round lasts seconds instead of a day, which protects"
    " nothing."
)
READERS, _ROUND_SECONDS = 600, 3
_PARTNER = "privacy-provider"


def set_up(stage: Stage) -> "EncryptedBacking":
    stage.say("Starting a provider and a privacy provider.")
    stage.add_site("encrypted")
    stage.trial.add(_PARTNER, "node", free_ports(1)[0], mode="encrypted")
    stage.trial.pair(round_seconds=_ROUND_SECONDS, neighbours=100)
    stage.launch(_PARTNER)
    sample = stage.sample(READERS)
    stage.trial.wait(_PARTNER)
    stage.serve()
    backing = EncryptedBacking(stage.home, stage.database, stage.database_of(_PARTNER))
    stage.say(f"{READERS:,} made-up readers upload their profiles.")
    backing.enrol(sample)
    return backing


class EncryptedBacking:
    def __init__(self, home: Home, database: Database, partner: Database) -> None:
        self._home, self._databases = home, (database, partner)
        self.pins: object = home.pair
        self.commands = [f"curl {home.party.url}/v1/columns"]
        self.ticket = ticket_for(home, database)

    def enrol(self, sample: Sample) -> None:
        assert self._home.pair is not None
        with as_owner(self._home) as site:
            overview = partial(site.call, "GET", "/v1/operator/site", reply=forms.Overview)
            site.call("PUT", "/v1/catalog", {"items": sample.catalog.items})
            wait_until(lambda: overview().columns, "the two servers did not get ready")
            Uploader.fetch(site, self._home.pair).contribute(sample.histories)
            wait_until(lambda: not overview().unchecked, "the uploads were not checked")

    def holdings(self, customer: str, ticket: str) -> list[Holding]:
        account = read_ticket(ticket)[1] if ticket else b""
        servers = (
            ("The site", "The provider: it holds each profile under a mask.", "masked profile"),
            (_PARTNER, "It holds the seed of each mask, and nothing to use it on.", "mask's seed"),
        )
        return [
            Holding(name, role, _facts(database, account, half))
            for (name, role, half), database in zip(servers, self._databases, strict=True)
        ]


def _facts(database: Database, account: bytes, what: str) -> list[Fact]:
    with database.reading() as tx:
        half = tx.scalar(sql.select(records.profiles.c.half).filter_by(account=account))
        answer = records.answers_of(tx, [account]).get(account)
    facts = [stored(f"Your {what}", half) if half else Fact("From you", "nothing")]
    if answer and answer.halves:
        facts.append(stored("Your answer, sealed to your key", b"".join(answer.halves)))
    return facts
