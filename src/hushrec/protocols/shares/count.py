"""One round at one node, from its first upload to its totals.

Invariants:
- A ticket counts at most once, and only after all three nodes checked its upload.
- The totals cover exactly the uploads that all three nodes hold.
- The round has one roster and one answer. A retry gets the stored one.
- A refusal changes nothing.
"""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from itertools import compress

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from hushrec.crypto.streams import digest
from hushrec.errors import RefusedError
from hushrec.privacy.budget import Budget
from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares.check import Check
from hushrec.protocols.shares.keys import NodeKeys
from hushrec.protocols.shares.notice import MOST_PEOPLE, Notice
from hushrec.protocols.shares.records import WITHDRAWN, Records, roster_of
from hushrec.protocols.shares.tally import Tally, release_of
from hushrec.protocols.shares.upload import batch_size, shares_of


class Count:
    def __init__(self, keys: NodeKeys, budget: Budget, notice: Notice, records: Records) -> None:
        self.notice = notice
        self._keys, self._budget = keys, budget
        self._people = len(roster_of(records))
        self._checks: dict[str, Check] = {}  # each site has at most one batch under way

    def submit(self, records: Records, parts: list[say.Part], site: str) -> Check:
        self._require_open(records)
        if self._people + len(parts) > MOST_PEOPLE:
            raise RefusedError(f"the round is full: it holds at most {MOST_PEOPLE:,} people")
        used = records.entries([part.ticket for part in parts])
        self._checks[site] = Check(self._keys, self.notice, parts, used)
        return self._checks[site]

    def under_way(self, records: Records, site: str) -> Check:
        self._require_open(records)
        if site not in self._checks:
            raise RefusedError("no batch is being checked: submit it again")
        return self._checks[site]

    def accept(self, records: Records, peers: Mapping[int, say.Verdicts], site: str) -> say.Checked:
        check = self.under_way(records, site)
        refusals = check.refusals(peers)
        del self._checks[site]
        used = records.entries([part.ticket for part in check.parts])
        new = [  # not a retry, and not withdrawn in the meantime
            not refusal and (p.ticket not in used or used[p.ticket].upload not in (p.upload, b""))
            for p, refusal in zip(check.parts, refusals, strict=True)
        ]
        parts = list(compress(check.parts, new))
        tickets = [part.ticket for part in parts]
        replaced = used.keys() & tickets
        self._replay(records, self._tally.counted & replaced, self._tally.subtract)
        records.keep(parts, list(compress(check.contents, new)))
        self._tally.add(tickets, check.shares(new))
        self._people += len(parts) - len(replaced)
        return say.Checked(self.notice.number, refusals)

    def withdraw(self, records: Records, tickets: list[bytes]) -> say.Done:
        self._require_open(records)
        self._remove(records, tickets)
        return say.Done(self.notice.number)

    def held(self, records: Records, tickets: list[bytes]) -> say.Held:
        used = records.entries(tickets)
        uploads = [used[ticket].upload if ticket in used else None for ticket in tickets]
        return say.Held(self.notice.number, uploads, self._people)

    def close(self, records: Records) -> say.Roster:
        records.put_round(replace(records.rounds()[-1], closed=True))
        self._checks.clear()
        return say.Roster(self.notice.number, roster_of(records))

    def abandon(self, records: Records) -> say.Done:
        records.put_round(replace(records.rounds()[-1], closed=True, abandoned=True))
        records.delete_parts()
        self._checks.clear()
        vars(self).pop("_tally", None)
        return say.Done(self.notice.number)

    def answer(self, records: Records, one: say.Roster, other: say.Roster) -> say.Answer:
        line, held = records.rounds()[-1], roster_of(records)
        if line.abandoned or not line.closed:
            raise RefusedError(f"round {line.number} is abandoned, or was not closed first")
        agreed = dict(sorted(held.items() & one.entries.items() & other.entries.items()))
        roster = digest(line.notice, *(field for entry in agreed.items() for field in entry))
        self._require_roster(line.roster or roster, roster)
        if (answer := records.answer()) is None:
            self._remove(records, list(held.keys() - agreed.keys()))
            self._replay(records, agreed.keys() - self._tally.counted, self._tally.add)
            answer = say.Answer(line.number, roster, self._tally.answer(self._budget, roster))
            records.put_answer(answer)
            records.put_round(replace(line, roster=roster))
            del self._tally
        return answer

    def open_totals(self, records: Records, *peers: say.Answer) -> say.Opened:
        if (own := records.answer()) is None:
            raise RefusedError(f"round {self.notice.number} has no answer yet: close it again")
        for theirs in peers:
            self._require_roster(own.roster, theirs.roster)
        records.delete_parts()
        answers = [answer.values for answer in (own, *peers)]
        release = release_of(self.notice, self._budget, list(roster_of(records)), answers)
        return say.Opened(self.notice.number, release)

    @cached_property
    def _tally(self) -> Tally:
        return Tally(self._keys, self.notice)

    def _remove(self, records: Records, tickets: list[bytes]) -> None:
        self._people -= sum(entry != WITHDRAWN for entry in records.entries(tickets).values())
        self._replay(records, self._tally.counted.intersection(tickets), self._tally.subtract)
        records.withdraw(tickets)

    def _replay(
        self,
        records: Records,
        tickets: Collection[bytes],
        apply: Callable[[list[bytes], NDArray[np.int64]], None],
    ) -> None:
        listed, size = list(tickets), batch_size(self.notice)
        for start in range(0, len(listed), size):
            batch = listed[start : start + size]
            if len(parts := records.parts(batch)) != len(batch):
                raise LookupError("a part on the roster is missing from the records")
            apply([part.ticket for part in parts], shares_of(self._keys.node, self.notice, parts))

    def _require_open(self, records: Records) -> None:
        if records.rounds()[-1].closed:
            raise RefusedError(f"round {self.notice.number} is closed: wait for the next one")

    def _require_roster(self, frozen: bytes, found: bytes) -> None:
        if found != frozen:
            raise RefusedError(
                f"the roster of round {self.notice.number} changed after it was frozen, and totals"
                " over two rosters would expose the people in only one; give the round up with"
                " `hushrec round close --abandon`"
            )
