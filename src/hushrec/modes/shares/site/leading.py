"""The network's first site opens and closes its rounds, by command and on the schedule.

A round goes from opening to open to closing to released. Whatever a crash or an outage leaves
half done, the next command or tick finishes, since every command to the nodes can be repeated.
The site's processes take turns, and any of them can carry on where another stopped.
"""

import time
from contextlib import suppress

from hushrec.errors import RefusedError, UnavailableError
from hushrec.modes.shares.forms import Closing, Opening, State
from hushrec.modes.shares.site import pool
from hushrec.modes.shares.site.book import Book, Round
from hushrec.privacy.budget import YEAR, Spend
from hushrec.protocols.network import Network
from hushrec.protocols.shares import cycle, messages
from hushrec.protocols.shares.driver import Driver
from hushrec.protocols.shares.notice import Cycle, Notice
from hushrec.protocols.shares.sealing import SignedNotice, SignedRelease
from hushrec.site import account, catalog
from hushrec.site.site import Site
from hushrec.store import facts


class Leader:
    def __init__(self, site: Site, network: Network, book: Book, driver: Driver) -> None:
        self._site, self._network, self._book, self._driver = site, network, book, driver
        self._settings = site.home.settings
        self._period = YEAR // self._settings.releases_a_year
        self._has_synced = False  # since this process started, which may have been after a restore

    def open(self, wanted: Opening) -> None:
        with self._site.database.locks.turn("rounds"):
            self._catch_up()
            self._finish()
            latest = self._book.latest
            under_way = latest and (not latest.finished or _continues(latest))
            if under_way and wanted != Opening():
                raise RefusedError("a cycle is under way, with its terms; close its rounds first")
            if latest is None or latest.finished:
                self._open_next(wanted)

    def close(self, wanted: Closing) -> None:
        """The cycle's next round opens straight away, and a repeated command must not close it."""
        with self._site.database.locks.turn("rounds"):
            with suppress(UnavailableError):  # the close is noted, and waits for the nodes
                self._catch_up()
            if (latest := self._book.latest) is None or latest.finished:
                raise RefusedError("no round is open; `hushrec round open` opens one")
            if wanted.round not in (None, latest.notice.number):
                raise RefusedError(
                    f"the latest round is {latest.notice.number}, not {wanted.round}; look at the"
                    " rounds again"
                )
            if wanted.abandon:
                self._note_in_step(False)
            self._book.record(latest.signed, "abandoned" if wanted.abandon else "closing")
            try:
                self._catch_up()
                self._finish()
            except UnavailableError as error:
                raise UnavailableError(
                    f"round {latest.notice.number} will finish by itself, so do not close it again,"
                    f" but for now {error}"
                ) from None
            if self._book.latest and _continues(self._book.latest):
                self._open_next(Opening())

    def tick(self) -> None:
        with self._site.database.locks.turn("rounds"):
            self._catch_up()
            now, latest = time.time(), self._book.latest
            if latest is None:
                return
            on_schedule = self._settings.schedule
            if on_schedule and latest.summary.state == "open" and now >= latest.notice.closes:
                self._book.record(latest.signed, "closing")
            latest = self._finish() or latest
            started = latest.notice.then.started if latest.notice.then else latest.notice.time
            due = on_schedule and latest.finished and now >= started + self._period
            if due or _continues(latest):
                self._open_next(Opening())

    def _catch_up(self) -> None:
        """After a crash or a restore, the nodes may know more than the book, or less."""
        with self._site.database.reading() as tx:
            if self._has_synced and facts.get(tx, "in step") == b"true":
                return
        standings = self._driver.sync()
        self._book.charge([line.spend for standing in standings for line in standing.rounds])
        if notices := [standing.notice for standing in standings if standing.notice]:
            notice = max(notices, key=lambda notice: notice.number)
            self._reconcile(notice, [s.rounds[-1] for s in standings if s.notice == notice])
        self._note_in_step(True)
        self._has_synced = True

    def _note_in_step(self, in_step: bool) -> None:
        """Whether the nodes and the book are known to agree on the latest round."""
        with self._site.database.writing() as tx:
            facts.put_changed(tx, "in step", in_step)

    def _reconcile(self, notice: Notice, lines: list[messages.Round]) -> None:
        latest = self._book.latest
        if latest is None or latest.notice.number < notice.number:
            latest = self._book.record(SignedNotice(notice, []), "opening")
        if not latest.finished and any(line.closed for line in lines):
            state: State = "abandoned" if any(line.abandoned for line in lines) else "closing"
            latest = self._book.record(latest.signed, state)
        untold = len(lines) == 3 and not all(line.abandoned for line in lines)
        if latest.summary.state == "abandoned" and latest.notice == notice and untold:
            self._driver.abandon(notice.number)

    def _finish(self) -> Round | None:
        latest = self._book.latest
        if latest and latest.summary.state == "opening":
            self._collect_signatures(latest.notice)
        elif latest and latest.summary.state == "closing":
            copies = self._driver.close(latest.notice.number)
            signed = SignedRelease(latest.notice, copies[0].release, [c.signature for c in copies])
            signed.verified(self._network)
            self._book.record(latest.signed, "released", signed)
        return self._book.latest

    def _open_next(self, wanted: Opening) -> None:
        latest, now = self._book.latest, int(time.time())
        with self._site.database.reading() as tx:
            items, past, spent = catalog.read(tx), pool.recent(tx), account.spent(tx)
        if not len(items):
            raise RefusedError("the catalog is empty; run `hushrec catalog import FILE` first")
        turnout = sum(past[-1].people) if past else None
        people = wanted.people or turnout or self._network.people
        planner = cycle.Planner(items, people, self._network.budget, self._network.id)
        todo = latest.notice.then if latest and _continues(latest) else None
        if todo is None:
            fraction = (
                1 / self._settings.releases_a_year if wanted.fraction is None else wanted.fraction
            )
            stages = planner.stages(seconds=self._period)
            todo = cycle.start(stages, fraction, now, self._settings.working_set)
            self._check_cycle_fits(todo, spent, now)
        notice = planner.notice(todo, latest.notice.number + 1 if latest else 1, now, past)
        self._book.check_affordable(notice)
        self._collect_signatures(notice)

    def _check_cycle_fits(self, todo: Cycle, spent: list[Spend], now: int) -> None:
        """Do not begin with a census whose pairs round the budget will not allow when it is due."""
        budget, planned = self._network.budget, list(spent)
        for stage in todo.stages:
            spend = Spend("", now, budget.sigma(stage.fraction * todo.fraction))
            budget.check([spend], planned, now)
            planned.append(spend)
            now += stage.seconds

    def _collect_signatures(self, notice: Notice) -> None:
        self._note_in_step(False)  # if this fails, some of the nodes may have opened the round
        signed = SignedNotice(notice, self._driver.open(notice))
        signed.verified(self._network)
        self._book.record(signed, "open")
        self._note_in_step(True)


def _continues(round_: Round) -> bool:
    """Whether its cycle has another round to open. Abandoning a round ends its cycle."""
    then = round_.notice.then
    return round_.summary.state == "released" and bool(then and then.stages)
