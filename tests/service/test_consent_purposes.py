"""The further purposes: who has given them, and the report on loyalty."""

import sys
import time
from contextlib import closing

import msgspec
import pytest
from platforms import Backstage, Platform, visits

import hushrec
from hushrec.crypto.boxes import lock
from hushrec.errors import InputError, RefusedError
from hushrec.modes.consent import forgetting, loyalty, membership, views
from hushrec.site import members

# A record as the first release wrote it, with one purchase.
RELEASED = {
    "record": 1,
    "events": [[0, "acme/p", "purchase", None, int(time.time()), "", "acme", 3]],
    "events_ever": 1,
    "removed": [],
    "stays": [],
    "redeemed": 0,
    "coupons": {},
    "companies": ["acme"],
}


@pytest.fixture
def site(tmp_path):
    with (
        Platform(tmp_path, str) as platform,
        closing(Backstage(platform, [hushrec.Item("p")])) as site,
    ):
        yield site


def test_an_earlier_member_has_given_no_new_consent_and_their_data_opens(site):
    office, id_ = site.office, site.office.signed_in(site.join([]))
    with office.using(id_, "test") as (tx, member):
        record = lock(member.key, msgspec.msgpack.encode(RELEASED), id_)
        tx.execute(members.members.update(), {"record": record})
    with (office.home.folder / "erasures.log").open("a") as log:
        log.write(f"withdraw {id_.hex()} member collect\n")
    forgetting.replay(office)
    profile = views.profile(office, id_)
    assert [event.item for event in profile.events] == ["acme/p"]
    given = {"personal": True, "pool": True, "collect": False, "loyalty": False}
    assert views.consents(office, id_).consents == profile.consents == given
    with pytest.raises(InputError, match="no use for `neighbours`"):
        membership.grant(office, id_, {"neighbours": True})
    membership.grant(office, id_, {"loyalty": True})
    assert views.profile(office, id_).consents["loyalty"]


def test_loyalty_reads_only_those_who_consented_and_shows_only_groups(site, monkeypatch):
    office = site.office

    def readings(id_=None):
        if id_:
            return str(views.uses(office, id_, 0)).count('"why":"loyalty"')
        return sum(entry.get("why") == "loyalty" for entry in site.entries())

    silent = office.signed_in(site.join(visits(0)))
    ids = [office.signed_in(site.join(visits(k), loyalty=True)) for k in range(39)]
    with pytest.raises(RefusedError, match=r"needs 40 members .* there are 39"):
        loyalty.report(office, 90)
    ids += [office.signed_in(site.join(visits(k), loyalty=True)) for k in range(39, 62)]
    with monkeypatch.context() as without:
        without.setitem(sys.modules, "sklearn.tree", None)
        with pytest.raises(InputError, match=r"pip install '\.\[tables\]'"):
            loyalty.report(office, 90)
    assert readings() == 0
    forgetting.request(office, "withdraw", ids[0], "loyalty")
    forgetting.request(office, "erase", ids[1])

    report = loyalty.report(office, 90)
    assert report.overall.customers == 60
    assert report.rules[0].probability > 0.7 > 0.3 > report.rules[-1].probability
    groups = [*report.rules, *(bar for bars in report.chart.values() for bar in bars)]
    assert min(group.customers for group in groups) >= 20
    assert set(msgspec.to_builtins(report)) == {
        "days",
        "window_days",
        "auc",
        "rules",
        "overall",
        "chart",
    }
    assert [readings(), *map(readings, (ids[2], ids[0], silent))] == [1, 1, 0, 0]
    with pytest.raises(RefusedError, match="longer history or fewer days"):
        loyalty.report(office, 600)
    assert readings(ids[2]) == 2
