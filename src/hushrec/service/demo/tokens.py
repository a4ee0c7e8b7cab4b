"""The tokens mode behind the shop: one vendor, whose customers rank for themselves."""

from hushrec.modes.tokens import editions, forms, importing
from hushrec.protocols.tokens.collections import Visits
from hushrec.protocols.tokens.tokens import CONTRIBUTORS, FLOOR
from hushrec.service.demo.backing import Fact, Holding, Sample, as_owner
from hushrec.service.demo.stage import Stage
from hushrec.store.database import Database
from hushrec.store.home import Home

WARNING = "In the tokens mode the site can read its own tokens, and is trusted not to log them."
READERS = 2000


def set_up(stage: Stage) -> "TokensBacking":
    stage.say(f"Starting a site, with which {READERS:,} made-up customers exchange tokens.")
    stage.add_site("tokens", user_collections="friends")
    sample = stage.sample(READERS)
    stage.serve()
    return TokensBacking(stage.home, stage.database, sample)


class TokensBacking:
    def __init__(self, home: Home, database: Database, sample: Sample) -> None:
        self._home, self._database = home, database
        self.pins: object = home.party
        self.commands = [
            f'curl {home.party.url}/v1/tokens/exchange -d \'{{"item": "b1"}}\'',
            f"hushrec vendor status --site {home.folder}",
        ]
        pairs = sample.histories.interest.tocoo()
        with as_owner(self._home) as site:
            site.call("PUT", "/v1/catalog", {"items": sample.catalog.items})
            importing.send(site, sample.histories.items, Visits.of(pairs.row, pairs.col))

    def ticket(self, customer: str) -> str:
        with as_owner(self._home) as site:
            issued = site.call("POST", "/v1/tokens/tickets", forms.Users([customer]))
        return str(issued["tickets"][0])

    def holdings(self, customer: str, ticket: str) -> list[Holding]:
        with as_owner(self._home) as site:
            status = site.call("GET", "/v1/tokens/status", reply=forms.Status)
        with self._database.reading() as tx:
            edition = editions.own(tx)
        published = 0 if edition is None else len(edition.counts)
        facts = [
            Fact("Collections that it holds for people", f"{status.holders:,}"),
            Fact("Kept about you", "in memory, how many of your exchanges counted today"),
            Fact("What it publishes", f"{published:,} counts of {FLOOR} or more"),
            Fact("Its next edition", f"needs {status.waiting} more of {CONTRIBUTORS} contributors"),
        ]
        role = (
            "Sees each pick with up to 16 tokens, and keeps only how often tokens meet at a book."
        )
        return [Holding("The site", role, facts)]
