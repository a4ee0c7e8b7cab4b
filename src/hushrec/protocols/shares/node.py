"""One of the three nodes: letters in, letters out, and no I/O.

Invariants:
- A node takes no command until it has caught up with both peers since it started.
- A round opens only if it fits the budget, by this node's own account and clock, and its disk.
- Only the latest round takes steps. Opening another gives it up, and its budget stays spent.

All that matters is in the `Records`. The rest is a cache: a node that loses it replays its parts,
and the site gives its command again.
"""

from collections.abc import Callable
from typing import Any

from hushrec.crypto.gram import TILED_MODULUS
from hushrec.errors import BehindError, RefusedError
from hushrec.privacy.budget import Budget, Spend
from hushrec.protocols.shares import messages as say
from hushrec.protocols.shares.count import Count, Spread
from hushrec.protocols.shares.keys import NodeKeys
from hushrec.protocols.shares.messages import SITE, Letter, Message
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.records import Records
from hushrec.protocols.shares.recovery import Recovery, account_for, pieces_for
from hushrec.protocols.shares.tally import Terms

_LARGEST_LEAP = 1_000_000  # so that no site can use up the round numbers


class Node:
    def __init__(
        self,
        keys: NodeKeys,
        budget: Budget,
        clock: Callable[[], float],
        spread: Spread | None = None,
    ) -> None:
        self._keys, self._budget, self._clock, self._spread = keys, budget, clock, spread
        self._recovery = Recovery()
        self._count: Count | None = None

    def step(self, records: Records, letters: list[Letter], site: str = "") -> list[Letter]:
        """Answer one letter from `site`, or one from each peer that it relays."""
        if sorted(letter.sender for letter in letters) not in ([SITE], sorted(self._keys.shared)):
            raise RefusedError("a step takes one letter from the site, or one from each peer")
        if len({(type(letter.body), letter.body.round) for letter in letters}) > 1:
            raise RefusedError("the peers are at different steps: give the command again")
        senders: dict[int, Any] = {letter.sender: letter.body for letter in letters}
        return self._recover(records, senders) or self._take_part(records, senders, site)

    def _recover(self, records: Records, senders: dict[int, Any]) -> list[Letter]:
        recovery, lowest = self._recovery, min(senders)
        match senders[lowest], lowest == SITE:
            case say.Sync(), True:
                return self._to_peers(lambda _: recovery.hello())
            case say.Hello(), False:
                return self._to_peers(lambda peer: account_for(records, senders[peer]))
            case say.Account(), False:
                return self._to_site(recovery.merge(records, senders))
            case say.Repair(), True:
                return self._to_peers(lambda _: recovery.need(records))
            case say.Need(), False:
                return self._to_peers(lambda p: pieces_for(records, senders[p], lower=p == lowest))
            case say.Pieces(), False:
                return self._to_site(recovery.rebuild(records, senders))
        if not recovery.done:
            raise BehindError("this node has just started, and must hear from both peers first")
        return []

    def _take_part(self, records: Records, senders: dict[int, Any], site: str) -> list[Letter]:
        message = senders[min(senders)]
        if isinstance(message, say.Open) and SITE in senders:
            return self._to_site(self._open(records, message.notice))
        count = self._count_of(records, message.round)
        match message, SITE in senders:
            case say.Submit(_, parts), True:
                return self._to_peers(count.submit(records, parts, site).fingerprints)
            case say.Fingerprints(), False:
                return self._to_both(count.under_way(records, site).verdicts(senders))
            case say.Verdicts(), False:
                return self._to_site(count.accept(records, senders, site))
            case say.Withdraw(_, tickets), True:
                return self._to_site(count.withdraw(records, tickets))
            case say.Ask(_, tickets), True:
                return self._to_site(count.held(records, tickets))
            case say.Close(), True:
                return self._to_both(count.close(records))
            case say.Abandon(), True:
                return self._to_site(count.abandon(records))
            case say.Roster(), False:
                return self._to_both(count.agree(records, *senders.values()))
            case say.Answer(), False:
                return self._to_site(count.open_totals(records, *senders.values()))
        raise RefusedError("these letters are no step of the protocol")

    def _open(self, records: Records, notice: Notice) -> say.Accepted:
        rounds, now = records.rounds(), int(self._clock())
        again = bool(rounds) and rounds[-1].notice == notice.digest
        last = rounds[-1].number if rounds else 0
        if not again and notice.number <= last:
            raise RefusedError(f"round {notice.number} is past: a round is opened only once")
        if notice.number > last + _LARGEST_LEAP:
            raise RefusedError(f"round {notice.number} is too far ahead: open round {last + 1}")
        # Checked on a retry too: the round may have come from a peer, and devices trust the reply.
        spend = Spend(notice.digest.hex(), now, self._budget.sigma(notice.fraction))
        self._budget.check([spend], [r.spend for r in rounds if r.notice != notice.digest], now)
        if not (again and (rounds[-1].closed or records.roster(b"", 1))):
            records.require_room(notice, 0, None)
        if not again:
            records.put_round(say.Round(notice.number, notice.digest, spend, modulus=TILED_MODULUS))
            records.begin(notice)
        return say.Accepted(notice.number)

    def _count_of(self, records: Records, number: int) -> Count:
        notice = records.notice()
        if notice is None or notice.number != number:
            raise RefusedError(f"round {number} is not the current round: fetch the notice again")
        if self._count is None or self._count.notice.number != number:
            terms = Terms(notice, self._budget, records.rounds()[-1].modulus)
            self._count = None  # its tally is freed before the next is made
            self._count = Count(self._keys, terms, records, self._spread)
        return self._count

    def _to_site(self, message: Message) -> list[Letter]:
        return [Letter(self._keys.node, SITE, message)]

    def _to_peers(self, message_for: Callable[[int], Message]) -> list[Letter]:
        return [Letter(self._keys.node, peer, message_for(peer)) for peer in self._keys.shared]

    def _to_both(self, message: Message) -> list[Letter]:
        return self._to_peers(lambda _: message)
