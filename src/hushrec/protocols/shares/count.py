"""One round at one node, from its first upload to its totals.

Invariants:
- A ticket counts at most once, and only after all three nodes checked its upload.
- The totals cover exactly the uploads that all three nodes hold.
- The round has one roster and one answer. A retry gets the stored one.
- A refusal changes nothing.
- A running tally covers the node's whole roster. A node that has none, since it restarted or has
  workers, adds up its stored parts at the close.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import compress

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from hushrec.errors import RefusedError
from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares.check import Check
from hushrec.protocols.shares.keys import NodeKeys
from hushrec.protocols.shares.notice import MOST_PEOPLE
from hushrec.protocols.shares.records import WITHDRAWN, Records
from hushrec.protocols.shares.roster import digest_of, overlap, page_of, pages_of
from hushrec.protocols.shares.tally import Tally, Terms
from hushrec.protocols.shares.upload import batch_size, shares_of

Reader = Callable[[list[bytes]], Iterator[list[say.Part]]]
# Gives the total of a pairs round's tally at a node, from the pages of its roster and their parts.
Spread = Callable[[int, Terms, Iterable[list[bytes]], Reader], NDArray[np.int64]]


class Count:
    def __init__(
        self, keys: NodeKeys, terms: Terms, records: Records, spread: Spread | None
    ) -> None:
        self.notice, self._keys, self._terms = terms.notice, keys, terms
        self._people = records.people()
        self._checks: dict[str, Check] = {}  # each site has at most one batch under way
        # A census is added up in less time than it would take to send.
        self._spread = spread if self.notice.kind == "pairs" else None
        self._tally = None if self._people or self._spread else self._new_tally()

    def submit(self, records: Records, parts: list[say.Part], site: str) -> Check:
        self._require_open(records)
        if self._people + len(parts) > MOST_PEOPLE:
            raise RefusedError(f"the round is full: it holds at most {MOST_PEOPLE:,} people")
        records.require_room(self.notice, self._people, len(parts))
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
        self._subtract(records, list(replaced))
        records.keep(parts, list(compress(check.contents, new)))
        if self._tally:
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
        return page_of(records, self.notice.number, b"")

    def abandon(self, records: Records) -> say.Done:
        records.put_round(replace(records.rounds()[-1], closed=True, abandoned=True))
        records.delete_parts()
        self._checks.clear()
        self._tally = None
        return say.Done(self.notice.number)

    def agree(self, records: Records, *peers: say.Roster) -> say.Roster | say.Answer:
        """Drop what a peer lacks on this page. Then send the next, or after the last, answer."""
        line = records.rounds()[-1]
        if line.abandoned or not line.closed:
            raise RefusedError(f"round {line.number} is abandoned, or was not closed first")
        own = page_of(records, line.number, peers[0].after)
        agreed = overlap(own, *peers)
        end = agreed.through
        if lacked := [t for t in own.entries.keys() - agreed.entries if end is None or t <= end]:
            if records.answer() is not None:
                raise self._second_roster()
            self._remove(records, lacked)
        if end is not None:
            return page_of(records, line.number, end)
        return records.answer() or self._answer(records, line)

    def open_totals(self, records: Records, *peers: say.Answer) -> say.Opened:
        if (own := records.answer()) is None:
            raise RefusedError(f"round {self.notice.number} has no answer yet: close it again")
        for theirs in peers:
            if theirs.roster != own.roster:
                raise self._second_roster()
        records.delete_parts()
        answers = [answer.values for answer in (own, *peers)]
        release = self._terms.release(map(list, pages_of(records)), answers)
        return say.Opened(self.notice.number, release)

    def _answer(self, records: Records, line: say.Round) -> say.Answer:
        """Digest and total are both of this node's own roster, whatever pages it was shown."""
        roster = digest_of(records, line)
        if line.roster not in (b"", roster):
            self._tally = None  # the last page's removals may be rolled back
            raise self._second_roster()
        values = self._terms.answer(self._keys, roster, self._total(records))
        records.put_answer(answer := say.Answer(line.number, roster, values))
        records.put_round(replace(line, roster=roster))
        return answer

    def _total(self, records: Records) -> NDArray[np.int64]:
        pages = map(list, pages_of(records))
        if self._spread:
            return self._spread(self._keys.node, self._terms, pages, partial(self._read, records))
        tally, self._tally = self._tally, None
        if tally is None:
            tally = self._new_tally()
            for page in pages:
                self._replay(records, page, tally, 1)
        return tally.total()

    def _new_tally(self) -> Tally:
        return Tally(self._keys.node, self.notice, self._terms.modulus)

    def _remove(self, records: Records, tickets: list[bytes]) -> None:
        held = [ticket for ticket, entry in records.entries(tickets).items() if entry != WITHDRAWN]
        self._subtract(records, held)
        self._people -= len(held)
        records.withdraw(tickets)

    def _subtract(self, records: Records, tickets: list[bytes]) -> None:
        if self._tally:
            self._replay(records, tickets, self._tally, -1)

    def _replay(self, records: Records, tickets: list[bytes], tally: Tally, sign: int) -> None:
        for parts in self._read(records, tickets):
            shares = shares_of(self._keys.node, self.notice, parts)
            tally.add([part.ticket for part in parts], shares, sign)

    def _read(self, records: Records, tickets: list[bytes]) -> Iterator[list[say.Part]]:
        size = batch_size(self.notice)
        for start in range(0, len(tickets), size):
            batch = tickets[start : start + size]
            if len(parts := records.parts(batch)) != len(batch):
                raise LookupError("a part on the roster is missing from the records")
            yield parts

    def _require_open(self, records: Records) -> None:
        if records.rounds()[-1].closed:
            raise RefusedError(f"round {self.notice.number} is closed: wait for the next one")

    def _second_roster(self) -> RefusedError:
        return RefusedError(
            f"the roster of round {self.notice.number} changed after it was frozen, and totals"
            " over two rosters would expose the people in only one; give the round up with"
            " `hushrec round close --abandon`"
        )
