"""A vendor's live counts: exchanges go in, and snapshots and editions come out."""

import threading
import time
from collections.abc import Iterable, Sequence

from hushrec.errors import NotFoundError, RefusedError
from hushrec.modes.tokens import editions, snapshots
from hushrec.protocols.tokens.collections import Visits
from hushrec.protocols.tokens.edition import Edition
from hushrec.protocols.tokens.tokens import Tokens
from hushrec.site.site import Site
from hushrec.store import facts

_REST = 10  # times as long as the last edition took, before the next is made
_REST_OF_REWRITE = 100  # likewise, for writing every row


class Counter:
    def __init__(self, site: Site) -> None:
        self._database, self._sqlite = site.database, not site.home.settings.database
        self._turn = threading.RLock()
        with site.database.reading() as tx:
            self.collections = snapshots.load(
                tx, site.home.keys.lasting, site.home.settings.minting
            )
            self._imported = bool(facts.get(tx, "imported"))
            # Random minting hands out collected tokens, which must come from a published edition.
            self._published = None if self.collections.keyed else editions.own(tx)
        self._stored, self._next_edition = len(self.collections.rows), 0.0
        self._unsaved: Edition | None = None
        # PostgreSQL marks each row with the transaction that wrote it, which shows the items that
        # changed together. So every row is written anew, as often as that stays cheap.
        self._rewrite_owed, self._next_rewrite = not self._sqlite, 0.0

    def add(self, items: Iterable[str]) -> None:
        with self._turn:
            self.collections.add(items)
            self.save()

    def exchange(self, item: str, shown: Tokens, contributor: bytes | None) -> int:
        """Return a token of the item's. Without a contributor, nothing is counted."""
        with self._turn:
            if (row := self.collections.rows.get(item)) is None:
                raise NotFoundError("this item is still being added; try again")
            if contributor is not None:
                self.collections.exchange(item, shown, contributor)
            own = int(self.collections.counts.own[row])
            return own if self._published is None else self._published.drawn(row, own)

    def check_import(self, *, again: bool) -> None:
        if self._imported and not again:
            raise RefusedError(
                "events were imported before, and the same ones would count twice, which"
                " defeats the floor; if these are other events, give --again"
            )

    def replay(self, ids: Sequence[str], visits: Visits, *, again: bool) -> int:
        """One snapshot holds all of an import, so a crash keeps all of it or none."""
        with self._turn:
            self.check_import(again=again)
            exchanges = self.collections.replay(ids, visits)
            self._imported, self._next_edition = True, 0
            self.save()
        return exchanges

    def save(self) -> None:
        """An edition is stored with the counts that it came from, before anyone can have it."""
        with self._turn:
            start, changed = time.monotonic(), self.collections.counts.changed
            if start >= self._next_edition:
                self._unsaved = self.collections.edition() or self._unsaved
            edition, size = self._unsaved, len(self.collections.rows)
            self._rewrite_owed |= not self._sqlite and bool(changed.any())
            whole = self._rewrite_owed and start >= self._next_rewrite
            if not (edition or whole or changed.any() or size > self._stored):
                return
            with self._database.writing() as tx:
                snapshots.save(tx, self.collections, 0 if whole else self._stored)
                facts.put(tx, "imported", b"yes" if self._imported else b"")
                if edition:
                    editions.publish(tx, edition)
            changed[:], self._stored, self._unsaved = False, size, None
            if whole:
                self._rewrite_owed = False
                self._next_rewrite = start + _REST_OF_REWRITE * (time.monotonic() - start)
            if edition:
                self._published = None if edition.keyed else edition
                self._next_edition = start + min(_REST * (time.monotonic() - start), 60)
        if self._sqlite:  # its log of earlier snapshots would be a journal of exchanges
            self._database.scrub(snapshots.token_items, 0)
