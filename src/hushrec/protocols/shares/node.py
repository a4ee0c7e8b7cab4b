"""One of the three nodes: letters in, letters out, and no I/O.

Invariants:
- A round opens only if it fits the budget, by this node's own account and clock.
- A ticket counts at most once a round, and only after all three nodes checked its upload.
- Totals cover exactly the uploads that all three nodes hold.
- A round has one roster and one answer. A retry gets the stored one.

All that matters is in the `Records`. The tally and the check under way are caches: a node that
loses them replays its parts, and the site submits the batch again.
"""

from collections.abc import Callable, Iterator
from itertools import compress
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from hushrec.crypto.streams import digest
from hushrec.errors import RefusedError
from hushrec.privacy.budget import Budget, check_affordable
from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares.check import Check
from hushrec.protocols.shares.keys import NodeKeys
from hushrec.protocols.shares.messages import SITE, Letter, Message
from hushrec.protocols.shares.notice import MOST_PEOPLE, Notice
from hushrec.protocols.shares.records import WITHDRAWN, Entry, Records, Round
from hushrec.protocols.shares.tally import Tally, release_of
from hushrec.protocols.shares.upload import batch_size, shares_of

SECOND_UPLOAD = "a second upload: this ticket was already used in this round"
WAS_WITHDRAWN = "withdrawn: this ticket cannot be used again in this round"
FULL = f"the round is full: it holds at most {MOST_PEOPLE:,} people"


class Node:
    def __init__(self, keys: NodeKeys, budget: Budget, clock: Callable[[], float]) -> None:
        self._keys, self._budget, self._clock = keys, budget, clock
        self._tally: Tally | None = None
        self._check: Check | None = None

    def step(self, records: Records, letters: list[Letter]) -> list[Letter]:
        """Answer one letter from the site, or one from each peer."""
        letters = sorted(letters, key=lambda letter: letter.sender)
        peers: dict[int, Any] = {letter.sender: letter.body for letter in letters}
        if [letter.sender for letter in letters] not in ([SITE], sorted(self._keys.shared)):
            raise RefusedError("a step takes one letter from the site, or one from each peer")
        match [letter.body for letter in letters], SITE in peers:
            case [say.Open(_, notice)], True:
                return self._to_site(self._open(records, notice))
            case [say.Submit(number, parts)], True:
                return self._to_peers(self._submit(records, number, parts).fingerprints)
            case [say.Fingerprints(number), say.Fingerprints()], False:
                verdicts = self._check_under_way(records, number).verdicts(peers)
                return self._to_peers(lambda _: verdicts)
            case [say.Verdicts(number), say.Verdicts()], False:
                return self._to_site(self._accept(records, number, peers))
            case [say.Withdraw(number, tickets)], True:
                self._current(records, number, "open")
                self._remove(records, tickets)
                return self._to_site(say.Done(number))
            case [say.Close(number)], True:
                roster = self._close(records, number)
                return self._to_peers(lambda _: roster)
            case [say.Roster(number) as one, say.Roster() as other], False:
                answer = self._answer(records, number, one, other)
                return self._to_peers(lambda _: answer)
            case [say.Answer(number), say.Answer()], False:
                return self._to_site(self._open_totals(records, number, peers))
        raise RefusedError("these letters are no step of the protocol")

    def _open(self, records: Records, notice: Notice) -> say.Done:
        rounds, now = records.rounds(), int(self._clock())
        if rounds and rounds[-1].notice == notice.digest:
            return say.Done(notice.number)
        if rounds and rounds[-1].stage != "answered":
            raise RefusedError(f"round {rounds[-1].number} is still open: close it first")
        if rounds and notice.number <= rounds[-1].number:
            raise RefusedError(f"round {notice.number} is past: a round is opened only once")
        check_affordable(notice.fraction, [(r.booked, r.fraction) for r in rounds], now)
        records.put_round(Round(notice.number, notice.digest, notice.fraction, now))
        records.begin(notice)
        return say.Done(notice.number)

    def _submit(self, records: Records, number: int, parts: list[say.Part]) -> Check:
        self._current(records, number, "open")
        tally = self._tally_of(records, number)
        check = self._check = Check(self._keys, tally.notice, parts)
        used, seen = records.entries(part.ticket for part in parts), set()
        for place, (part, content) in enumerate(zip(parts, check.contents, strict=True)):
            entry = Entry(part.upload, content)
            if not part.upload or used.get(part.ticket) == WITHDRAWN:
                check.object_to(place, WAS_WITHDRAWN)
            elif part.ticket in seen or used.get(part.ticket, entry) != entry:
                check.object_to(place, SECOND_UPLOAD)
            elif len(tally.counted) + place >= MOST_PEOPLE:
                check.object_to(place, FULL)
            seen.add(part.ticket)
        return check

    def _accept(self, records: Records, number: int, peers: dict[int, say.Verdicts]) -> say.Checked:
        check = self._check_under_way(records, number)
        refusals, self._check = check.refusals(peers), None
        used = records.entries(part.ticket for part in check.parts)  # retries, or withdrawn since
        new = [not r and p.ticket not in used for p, r in zip(check.parts, refusals, strict=True)]
        parts = list(compress(check.parts, new))
        records.keep(parts, list(compress(check.contents, new)))
        self._tally_of(records, number).add([part.ticket for part in parts], check.shares(new))
        return say.Checked(number, refusals)

    def _close(self, records: Records, number: int) -> say.Roster:
        current = self._current(records, number, "open", "closing", "answered")
        if current.stage == "open":
            records.put_round(replace(current, stage="closing"))
        return say.Roster(number, _roster(records))

    def _answer(self, records: Records, number: int, *peers: say.Roster) -> say.Answer:
        current = self._current(records, number, "closing", "answered")
        held = _roster(records)
        agreed = sorted(held.items() & peers[0].entries.items() & peers[1].entries.items())
        roster = digest(current.notice, *(field for entry in agreed for field in entry))
        if current.stage == "closing":
            tickets = {ticket for ticket, _ in agreed}
            self._remove(records, list(held.keys() - tickets))
            tally = self._tally_of(records, number)
            for batch in self._replay(records, tally.notice, list(tickets - tally.counted)):
                tally.add(*batch)
            records.put_answer(say.Answer(number, roster, tally.answer(self._budget, roster)))
            records.put_round(replace(current, stage="answered"))
            self._tally = None
        return _same_roster(records.answer(), roster)

    def _open_totals(
        self, records: Records, number: int, peers: dict[int, say.Answer]
    ) -> say.Opened:
        self._current(records, number, "answered")
        own = records.answer()
        answers = [own.values, *(_same_roster(a, own.roster).values for a in peers.values())]
        tickets = list(_roster(records))
        return say.Opened(number, release_of(records.notice(), self._budget, tickets, answers))

    def _remove(self, records: Records, tickets: list[bytes]) -> None:
        if tally := self._tally:
            counted = list(tally.counted.intersection(tickets))
            for batch in self._replay(records, tally.notice, counted):
                tally.subtract(*batch)
        records.withdraw(tickets)

    def _replay(
        self, records: Records, notice: Notice, tickets: list[bytes]
    ) -> Iterator[tuple[list[bytes], NDArray[np.int64]]]:
        size = batch_size(notice)
        for start in range(0, len(tickets), size):
            parts = records.parts(tickets[start : start + size])
            yield [part.ticket for part in parts], shares_of(self._keys.node, notice, parts)

    def _current(self, records: Records, number: int, *stages: str) -> Round:
        rounds = records.rounds()
        if not rounds or rounds[-1].number != number:
            raise RefusedError(f"round {number} is not the current round: fetch the notice again")
        if rounds[-1].stage not in stages:
            state = "still open" if rounds[-1].stage == "open" else "closed"
            raise RefusedError(f"round {number} is {state}, so this step is out of turn")
        return rounds[-1]

    def _check_under_way(self, records: Records, number: int) -> Check:
        self._current(records, number, "open")
        if self._check is None or self._check.notice.number != number:
            raise RefusedError("no batch is being checked: submit it again")
        return self._check

    def _tally_of(self, records: Records, number: int) -> Tally:
        if self._tally is None or self._tally.notice.number != number:
            self._tally = Tally(self._keys, records.notice())
        return self._tally

    def _to_site(self, message: Message) -> list[Letter]:
        return [Letter(self._keys.node, SITE, message)]

    def _to_peers(self, message_for: Callable[[int], Message]) -> list[Letter]:
        return [Letter(self._keys.node, peer, message_for(peer)) for peer in self._keys.shared]


def _roster(records: Records) -> dict[bytes, bytes]:
    return {ticket: entry.upload for ticket, entry in records.entries().items() if entry.upload}


def _same_roster(answer: say.Answer, roster: bytes) -> say.Answer:
    if answer.roster != roster:
        raise RefusedError(
            f"the roster of round {answer.round} changed after it was frozen: totals over two"
            " rosters would expose the people in only one, so open a new round"
        )
    return answer
