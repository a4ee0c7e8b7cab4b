"""How a node that has just started catches up. It cannot tell if it was rolled back, so it asks.

1. It sends each peer a nonce, and each returns its account under that nonce.
2. It takes every round, closure and frozen roster that either peer knows of. So a restore wins
   back no budget, and opens no round over a second roster.
3. Each upload that both peers hold has passed the check at all three nodes. For those that it
   lacks, each peer sends the piece that the two were both given, which tells it nothing new.
   It goes through their rosters a page at a time.
"""

from collections.abc import Mapping
from itertools import islice

from msgspec.structs import replace

from hushrec.crypto.streams import fresh_seed
from hushrec.errors import RefusedError
from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares.check import content_of
from hushrec.protocols.shares.records import Records
from hushrec.protocols.shares.roster import overlap, page_of
from hushrec.protocols.shares.upload import batch_size

_BATCHES_A_STEP = 8


class Recovery:
    def __init__(self) -> None:
        self._nonce = fresh_seed()
        self._heard = False
        self._missing: dict[bytes, bytes] = {}  # of the last page compared
        self._after: bytes | None = None  # where the next page begins, if there is one

    @property
    def done(self) -> bool:
        return self._heard and not self._missing and self._after is None

    def hello(self) -> say.Hello:
        return say.Hello(0, self._nonce, not self._heard)

    def merge(self, records: Records, peers: Mapping[int, say.Account]) -> say.Standing:
        self._require_fresh(peers)
        if not self._heard:
            one, other = peers.values()
            for account in one, other:
                _take_rounds(records, account)
            if one.roster and other.roster and one.notice == other.notice == records.notice():
                self._compare(records, overlap(one.roster, other.roster))
            self._heard = True
        return self._standing(records)

    def need(self, records: Records) -> say.Need:
        most = _BATCHES_A_STEP * batch_size(notice) if (notice := records.notice()) else 0
        after = None if self._missing else self._after
        return say.Need(0, self._nonce, list(islice(self._missing, most)), after)

    def rebuild(self, records: Records, peers: Mapping[int, say.Pieces]) -> say.Standing:
        """A part's first piece is the one shared with the lower-numbered peer."""
        self._require_fresh(peers)
        one, other = (peers[peer] for peer in sorted(peers))
        first, second, missing = one.pieces, other.pieces, self._missing
        if one.roster and other.roster and one.roster.after == self._after and not missing:
            self._compare(records, overlap(one.roster, other.roster))
            return self._standing(records)
        answered = set.intersection(*(set(reply.asked) for reply in peers.values()))
        asked = {ticket: missing.pop(ticket) for ticket in answered if ticket in missing}
        parts = [
            say.Part(ticket, upload, first[ticket + upload], second[ticket + upload])
            for ticket, upload in asked.items()
            if ticket + upload in first and ticket + upload in second
        ]
        records.keep(parts, [content_of(part) for part in parts])
        return self._standing(records)

    def _compare(self, records: Records, shared: say.Roster) -> None:
        held = records.entries(sorted(shared.entries))
        self._after = shared.through
        self._missing = {
            ticket: upload
            for ticket, upload in shared.entries.items()
            if ticket not in held or held[ticket].upload not in (upload, b"")
        }

    def _require_fresh(self, peers: Mapping[int, say.Account | say.Pieces]) -> None:
        if any(reply.nonce != self._nonce for reply in peers.values()):
            raise RefusedError("a peer's account is from before this node started: ask again")

    def _standing(self, records: Records) -> say.Standing:
        return say.Standing(0, records.notice(), records.rounds(), not self.done)


def account_for(records: Records, hello: say.Hello) -> say.Account:
    roster = page_of(records, 0, b"") if hello.behind else None
    return say.Account(0, hello.nonce, records.rounds(), records.notice(), roster)


def pieces_for(records: Records, need: say.Need, *, lower: bool) -> say.Pieces:
    """`lower` says whether the asking peer is the lower-numbered of this node's two."""
    parts = records.parts(need.tickets)
    pieces = {part.ticket + part.upload: part.first if lower else part.second for part in parts}
    roster = None if need.after is None else page_of(records, 0, need.after)
    return say.Pieces(0, need.nonce, need.tickets, pieces, roster)


def _take_rounds(records: Records, account: say.Account) -> None:
    own = {round_.number: round_ for round_ in records.rounds()}
    if account.notice and account.notice.number > max(own, default=0):
        records.begin(account.notice)
    for theirs in account.rounds:
        mine = own.get(theirs.number, theirs)
        if mine.notice == theirs.notice:
            closed, roster = mine.closed or theirs.closed, mine.roster or theirs.roster
            abandoned = mine.abandoned or theirs.abandoned
            mine = replace(mine, closed=closed, roster=roster, abandoned=abandoned)
        if mine != own.get(theirs.number):
            records.put_round(mine)
