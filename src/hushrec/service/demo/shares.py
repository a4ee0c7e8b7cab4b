"""The shares mode behind the shop: three nodes, and a site that has run one cycle."""

from collections.abc import Callable, Mapping

import sqlalchemy as sql

from hushrec.client.pins import Pins
from hushrec.modes.shares import forms
from hushrec.modes.shares.contributing import OpenRound, contribute
from hushrec.modes.shares.node import records
from hushrec.service.demo.backing import Fact, Holding, Sample, as_owner, stored, ticket_for
from hushrec.service.demo.stage import Stage
from hushrec.service.trial import NODE_NAMES, free_ports
from hushrec.site.backups import backups
from hushrec.site.tickets import read_ticket
from hushrec.store.database import Database
from hushrec.store.home import Home

WARNING = "One owner runs all three nodes here, which protects nothing."
READERS = 2000  # enough for their tastes to show through the noise


def set_up(stage: Stage) -> "SharesBacking":
    stage.say("Starting three nodes and a site.")
    stage.add_site("shares")
    for name, port in zip(NODE_NAMES, free_ports(len(NODE_NAMES)), strict=True):
        stage.trial.add(name, "node", port)
    stage.trial.join(READERS)
    stage.launch(*NODE_NAMES)
    sample = stage.sample(READERS)
    stage.trial.wait(*NODE_NAMES)
    stage.serve()
    nodes = {name: stage.database_of(name) for name in NODE_NAMES}
    backing = SharesBacking(stage.home, stage.database, nodes)
    backing.run_first_cycle(sample, stage.say)
    return backing


class SharesBacking:
    def __init__(self, home: Home, database: Database, nodes: Mapping[str, Database]) -> None:
        self._home, self._nodes, self._database = home, nodes, database
        self.pins: object = home.network
        self.commands = [
            f"curl '{home.party.url}/v1/similar?item=b1'",
            f"hushrec round status --site {home.folder}",
        ]
        self.ticket = ticket_for(home, database)

    def run_first_cycle(self, sample: Sample, say: Callable[[str], None]) -> None:
        """The earlier customers contribute, and the next round is left open."""
        readers, pins = len(sample.histories.users), Pins(self._home.party, self._home.network)
        with as_owner(self._home) as site:
            site.call("PUT", "/v1/catalog", {"items": sample.catalog.items})
            status = site.call("POST", "/v1/round/open", forms.Opening(0.75), reply=forms.Status)
            while (last := status.rounds[-1]).state == "open":
                say(f"Round {last.number}, {last.kind}: {readers:,} made-up readers contribute.")
                contribute(OpenRound.fetch(site, pins), sample.histories)
                status = site.call("POST", "/v1/round/close", forms.Closing(), reply=forms.Status)
            site.call("POST", "/v1/round/open", forms.Opening())
        say("The model is released, and a new round is open for you to contribute to.")

    def holdings(self, customer: str, ticket: str) -> list[Holding]:
        pseudonym = read_ticket(ticket)[1] if ticket else b""
        with self._database.reading() as tx:
            held = tx.scalar(sql.select(sql.func.count()).select_from(backups))
        role = "Serves one model to everyone, and relays uploads that it cannot open."
        site = Holding("The site", role, [Fact("Encrypted backups, from anyone", f"{held:,}")])
        return [site, *(_node(name, node, pseudonym) for name, node in self._nodes.items())]


def _node(name: str, node: Database, pseudonym: bytes) -> Holding:
    """A node files an upload under its pseudonym, followed by a mark of its site."""
    own = sql.func.substr(records.parts.c.ticket, 1, len(pseudonym)) == pseudonym
    with node.reading() as tx:
        part = tx.execute(records.parts.select().where(own)).first() if pseudonym else None
        count = tx.scalar(sql.select(sql.func.count()).select_from(records.parts))
    role = f"Uploads in the open round: {count:,}."
    if part is None:
        return Holding(name, role, [Fact("From you", "nothing")])
    label = f"Your share, as pseudonym {pseudonym.hex()[:6]}"
    return Holding(name, role, [stored(label, part.first + part.second)])
