"""When what a site publishes changes, and by how much."""

import time
from contextlib import closing

import pytest
from platforms import Backstage, Platform

import hushrec
from hushrec.models import file
from hushrec.modes.cohorts.arrays import from_arrays
from hushrec.modes.cohorts.publishing import Publisher
from hushrec.modes.consent import companies, forgetting, forms, membership, views
from hushrec.site import cohorts
from hushrec.store.backup import back_up, restore

PRODUCTS = [hushrec.Item(f"p{k}") for k in range(12)]
SQLITE_ONLY = pytest.mark.parametrize("new_database", [str], ids=["sqlite"])


class Site(Backstage):
    def fill(self, count):
        histories = ([f"p{k % 3 * 3 + j}" for j in range(3)] for k in range(count))
        return [self.office.signed_in(self.join(history)) for history in histories]

    def served(self):
        """Each time as a server that has just started."""
        publisher = Publisher(self.office)
        publisher.refresh()
        return publisher.current().payload.data

    def placed(self, ids):
        """Those who stand in a published cohort, and its number."""
        with self.office.database.writing() as tx:
            numbers = dict(tx.execute(cohorts.places.select()).all())
            tags = [cohorts.tag_of(self.office.members.read(tx, "test", "", id_)) for id_ in ids]
        return {id_: numbers[tag] for id_, tag in zip(ids, tags, strict=True) if tag in numbers}


@pytest.fixture
def site(tmp_path, new_database):
    with (
        Platform(tmp_path, new_database, mode="cohorts") as platform,
        closing(Site(platform, PRODUCTS)) as site,
    ):
        yield site


def rows(data):
    contents = file.decode(data, "")
    return from_arrays(contents.evidence, len(contents.catalog)).counts.toarray().tolist()


@SQLITE_ONLY
def test_nothing_changes_before_twenty_distinct_members_have(site):
    site.join(["p11"], pool=False)
    ids = site.fill(24)
    assert rows(site.served()) == []
    ids += site.fill(1)
    assert len(rows(first := site.served())) == 1
    for step, id_ in enumerate([*ids[:19], *ids[:5]]):
        membership.add_own(site.office, id_, [forms.NewEvent("acme/p10", basket=str(step))])
    assert site.served() == first
    membership.add_own(site.office, ids[19], [forms.NewEvent("acme/p10")])
    (counts,) = rows(site.served())
    assert (counts[2] >= 15, counts[3]) == (True, 0)  # p10 and p11, as ids are sorted
    log = [e for e in site.entries() if e["what"] in ("access", "cohorts")]
    assert [e.get("who", e["what"]) for e in log] == ["the cohorts", "cohorts"] * 2
    assert "the cohorts" in str(views.uses(site.office, ids[0], 0))


def test_taking_data_back_takes_a_whole_cohort_and_changes_no_other(site, tmp_path, new_database):
    ids, office, running = site.fill(112), site.office, Publisher(site.office)
    published = dict(enumerate(rows(site.served())))
    one_of = {number: id_ for id_, number in site.placed(ids).items()}
    back_up(office.home, tmp_path / "backup")
    for number, action in enumerate([("withdraw", "pool"), ("remove", 0), ("erase",)]):
        assert rows(running.current().payload.data) == list(published.values())
        forgetting.request(office, action[0], one_of[number], *action[1:])
        del published[number]
    forgetting.request(office, "withdraw", one_of[3], "personal", "loyalty", "neighbours")
    assert len(published) == 2
    assert rows(running.current().payload.data) == rows(site.served()) == list(published.values())

    erasures = office.home.folder / "erasures.log"
    home = restore(tmp_path / "backup", tmp_path / "restored", new_database(), erasures)
    with closing(home.open_database()) as database:
        forgetting.replay(restored := type(office)(home, database))
        assert rows(Publisher(restored).current().payload.data) == list(published.values())

    staying = [id_ for id_ in ids if id_ not in one_of.values()]
    for id_ in staying[:16]:
        forgetting.request(office, "withdraw", id_, "pool")
    assert len(rows(site.served())) <= 2
    forgetting.request(office, "withdraw", staying[16], "pool")
    assert len(rows(site.served())) == 4
    assert not site.placed([*staying[:17], one_of[0]])


@SQLITE_ONLY
def test_who_leaves_while_cohorts_are_formed_is_not_published(site, monkeypatch):
    ids, form = site.fill(50), Publisher._form

    def interrupted(*arguments):
        formed = list(form(*arguments))
        for id_ in ids[:6]:  # five sit out, so one at least is in a cohort
            forgetting.request(site.office, "withdraw", id_, "pool")
        return formed

    monkeypatch.setattr(Publisher, "_form", interrupted)
    assert len(rows(site.served())) < 2
    assert not site.placed(ids[:6])


@SQLITE_ONLY
def test_expiry_takes_a_cohort_only_once_it_reaches_events_that_were_counted(site, monkeypatch):
    now, day = int(time.time()), 86_400
    for _ in range(25):
        site.join(
            [forms.NewEvent(f"p{k}", time=now - age * day) for k, age in enumerate([725, 690])]
        )
    published, running = rows(site.served()), Publisher(site.office)
    assert published[0][:2] == [0, 20]
    for days, left in (10, published), (50, []):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * day)
        forgetting.sweep(site.office)
        assert rows(running.current().payload.data) == left


@SQLITE_ONLY
def test_a_hidden_product_leaves_the_file_at_once(site):
    site.fill(25)
    assert b"acme/p4" in site.served()
    with site.office.database.writing() as tx:
        companies.hide_products(tx, "acme", ["p4"], hidden=True)
    assert b"acme/p4" not in site.served()
    assert len(rows(site.served())) == 1
