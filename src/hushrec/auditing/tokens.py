"""The tokens mode: a vendor's live counts, and the editions that it publishes from them."""

from collections.abc import Iterable, Iterator
from itertools import cycle, repeat

import numpy as np

from hushrec.auditing.floors import SHAPED
from hushrec.auditing.report import Results
from hushrec.auditing.trials import EVERYONE, Subject
from hushrec.crypto.streams import fresh_seed
from hushrec.evaluation.audit_crowd import Crowd, Places
from hushrec.evaluation.audit_figures import Numbers
from hushrec.protocols.tokens import counting
from hushrec.protocols.tokens.collections import Collections, Visits
from hushrec.protocols.tokens.limits import EXCHANGES_A_DAY
from hushrec.protocols.tokens.tokens import CONTRIBUTORS, FLOOR, SHOWN

_TARGETS, _BLOCKS = 10, 10  # for extra accounts, each of which tries one block of likely items


def tokens(subject: Subject) -> Results:
    crowd, model = subject.crowd, subject.trained(subject.crowd.planted)
    vendor = _Vendor(crowd, keyed=subject.settings.minting != "random")
    stored = vendor.stored()
    among_others = vendor.differences(_returning(crowd)), EVERYONE
    among_accounts = vendor.differences(repeat(crowd.rare[:1])), EVERYONE
    # Others add to an item in proportion to its popularity, so popularity cancels out of the odds.
    likeliest = among_others[0][:, : crowd.width]
    editions, people = "two editions, with real people between them", EVERYONE[:_TARGETS]
    accounts = [account for person in people for account in _accounts_around(crowd, person)]
    return Results(
        [
            crowd.recovered(likeliest, EVERYONE).short_of_all("difference", editions),
            crowd.picked_out(*among_others).finding("took_part", editions),
            subject.listed(model).like_guessing("shaped_history", SHAPED),
            subject.with_accounts(accounts, people).finding(
                "extra_accounts",
                f"that list, after {len(accounts) // len(people)} more accounts took the item",
            ),
            crowd.read(*among_accounts).finding(
                "extra_accounts", f"two editions, with {CONTRIBUTORS - 1} accounts between them"
            ),
            crowd.read(stored, EVERYONE).finding("server", "the counts in the vendor's database"),
            subject.rare_items(model, promised=True),
        ]
    )


class _Vendor:
    def __init__(self, crowd: Crowd, *, keyed: bool) -> None:
        self._crowd, self._collections = crowd, Collections(fresh_seed(), keyed=keyed)
        self._collections.add(crowd.ids)
        real = crowd.real.tocoo()
        self._collections.replay(crowd.ids, Visits.of(real.row, real.col))
        for history in crowd.planted:
            self._visit(history[::-1])

    def stored(self) -> Numbers:
        """Which items' tokens each rare item has counted, however seldom."""
        own, slots, *_ = self._collections.counts
        slots = slots[self._crowd.rare]
        sizes, found, _ = counting.above_floor(np.where(slots > 0, slots + (FLOOR - 1), slots))
        return np.array([np.isin(own, row) for row in np.split(found, sizes.cumsum()[:-1])], float)

    def differences(self, others: Iterator[Places]) -> Numbers:
        """After each planted person, `others` come until the vendor publishes again."""
        totals = [self._next_totals(others)]
        for history in self._crowd.hidden:
            self._visit(history)
            totals.append(self._next_totals(others))
        return np.diff(totals, axis=0)

    def _next_totals(self, others: Iterator[Places]) -> Numbers:
        while (edition := self._collections.edition()) is None:
            self._visit(next(others))
        return edition.totals.astype(float)

    def _visit(self, history: Iterable[int]) -> None:
        person, met = fresh_seed(), list[int]()
        for item in history:
            shown = self._collections.counts.own[met[-SHOWN:]]
            self._collections.exchange(self._crowd.ids[item], shown, person)
            met.append(item)


def _returning(crowd: Crowd) -> Iterator[Places]:
    """Real people, each with as much of their history as counts in one day."""
    for history in cycle(np.split(crowd.real.indices, crowd.real.indptr[1:-1])):
        yield crowd.random.permutation(history)[:EXCHANGES_A_DAY]


def _accounts_around(crowd: Crowd, person: int) -> list[Places]:
    """Each pair of the rare item and a likely one is then one count short of the floor."""
    likely = np.arange(min(_BLOCKS * SHOWN, crowd.width))
    blocks = np.array_split(likely, -(-len(likely) // SHOWN))
    return [np.append(crowd.rare[person], block) for block in blocks] * max(FLOOR - 1, 1)
