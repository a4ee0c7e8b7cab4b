"""How a node that has just started catches up. It cannot tell if it was rolled back, so it asks.

1. It sends each peer a nonce, and each returns its account under that nonce.
2. It takes every round, closure and frozen roster that either peer knows of. So a restore wins
   back no budget, and opens no round over a second roster.
3. Each upload that both peers hold has passed the check at all three nodes. For those that it
   lacks, each peer sends the piece that the two were both given, which tells it nothing new.
"""

from collections.abc import Mapping
from itertools import islice

from msgspec.structs import replace

from hushrec.crypto.streams import fresh_seed
from hushrec.errors import RefusedError
from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares.check import content_of
from hushrec.protocols.shares.records import Records, roster_of
from hushrec.protocols.shares.upload import batch_size

_BATCHES_A_STEP = 8


class Recovery:
    def __init__(self) -> None:
        self._nonce = fresh_seed()
        self._missing: dict[bytes, bytes] | None = None  # None until the peers have answered

    @property
    def done(self) -> bool:
        return self._missing == {}

    def hello(self) -> say.Hello:
        return say.Hello(0, self._nonce)

    def merge(self, records: Records, peers: Mapping[int, say.Account]) -> say.Standing:
        if any(account.nonce != self._nonce for account in peers.values()):
            raise RefusedError("a peer's account is from before this node started: ask again")
        if self._missing is None:
            one, other = peers.values()
            for account in one, other:
                _take_rounds(records, account)
            shared = one.entries.items() & other.entries.items()
            held = records.entries()
            current = one.notice == other.notice == records.notice()
            self._missing = {
                ticket: upload
                for ticket, upload in (shared if current else ())
                if ticket not in held or held[ticket].upload not in (upload, b"")
            }
        return self._standing(records)

    def need(self, records: Records) -> say.Need:
        most = _BATCHES_A_STEP * batch_size(notice) if (notice := records.notice()) else 0
        return say.Need(0, list(islice(self._missing or (), most)))

    def rebuild(self, records: Records, peers: Mapping[int, say.Pieces]) -> say.Standing:
        """A part's first piece is the one shared with the lower-numbered peer."""
        first, second = (peers[peer].pieces for peer in sorted(peers))
        missing = self._missing or {}
        answered = set.intersection(*(set(reply.asked) for reply in peers.values()))
        asked = {ticket: missing.pop(ticket) for ticket in answered if ticket in missing}
        parts = [
            say.Part(ticket, upload, first[ticket + upload], second[ticket + upload])
            for ticket, upload in asked.items()
            if ticket + upload in first and ticket + upload in second
        ]
        records.keep(parts, [content_of(part) for part in parts])
        return self._standing(records)

    def _standing(self, records: Records) -> say.Standing:
        return say.Standing(0, records.notice(), records.rounds(), len(self._missing or ()))


def account_for(records: Records, hello: say.Hello) -> say.Account:
    return say.Account(0, hello.nonce, records.rounds(), records.notice(), roster_of(records))


def pieces_for(records: Records, need: say.Need, *, lower: bool) -> say.Pieces:
    """`lower` says whether the asking peer is the lower-numbered of this node's two."""
    parts = records.parts(need.tickets)
    pieces = {part.ticket + part.upload: part.first if lower else part.second for part in parts}
    return say.Pieces(0, need.tickets, pieces)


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
