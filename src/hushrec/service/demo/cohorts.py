"""The cohorts mode behind the shop: the consent mode's site, and lists made in the browser."""

from hushrec.modes.cohorts.serving import Standing
from hushrec.service.demo.backing import Fact, Holding, as_owner, wait_until
from hushrec.service.demo.consent import ConsentBacking, enrolled
from hushrec.service.demo.stage import Stage

WARNING = "In the cohorts mode the operator can read every member's history."


def set_up(stage: Stage) -> "CohortsBacking":
    backing = enrolled(stage, "cohorts", CohortsBacking)
    backing.commands = [f"curl {stage.home.party.url}/v1/model -o cohorts.hush"]
    backing.commands.append("hushrec recommend cohorts.hush bookshop/b1")
    wait_until(lambda: backing.standing().cohorts, "the site formed no cohorts")
    return backing


class CohortsBacking(ConsentBacking):
    def standing(self) -> Standing:
        with as_owner(self._office.home) as site:
            found: Standing = site.call("GET", "/v1/operator/cohorts", reply=Standing)
        return found

    def holdings(self, customer: str, ticket: str) -> list[Holding]:
        (site,), now = super().holdings(customer, ticket), self.standing()
        shown = f"{now.cohorts} cohorts of {now.members} members, in {now.size:,} bytes"
        site.facts.insert(0, Fact("What every browser gets", shown))
        site.role = "Holds members' histories, and is trusted to log every use. It sees no list."
        return [site]
