"""Forming the cohorts from the pool, and the one file in which every device gets them.

New cohorts are formed only once 20 members have brought or taken back data. Until then the file
changes only with the catalog, or by losing a whole cohort.
"""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from hushrec.crypto.streams import fresh_seed
from hushrec.data.catalog import Catalog, Item
from hushrec.errors import NotFoundError
from hushrec.models import file
from hushrec.models.sparse import compact, largest_in_rows
from hushrec.modes.cohorts.training import tree_contents
from hushrec.protocols.cohorts import grouping
from hushrec.protocols.stamp import stamp
from hushrec.site import catalog as products
from hushrec.site import cohorts, members
from hushrec.site.bundle import USUAL_ITEMS
from hushrec.site.cohorts import Cohort, Formed
from hushrec.site.custody import CONTRIBUTORS, Custody
from hushrec.site.members import Access
from hushrec.site.payload import Payload
from hushrec.site.pool import admitted_events, as_rows
from hushrec.store import facts
from hushrec.store.database import Transaction

_TEXT_WEIGHTS = 8  # for each item


class Published(NamedTuple):
    payload: Payload
    stamp: str
    cohorts: int
    members: int


class Publisher:
    def __init__(self, custody: Custody) -> None:
        with custody.database.writing() as tx:
            cohorts.renew_version(tx)  # it may have been restored
        self._custody, self._formed_at = custody, -math.inf
        self._built: tuple[object, Published | None] = None, None
        self._lock = threading.Lock()

    def current(self) -> Published:
        if not (published := self.build()):
            raise NotFoundError("the site shows no products yet; a company lists them first")
        return published

    def build(self) -> Published | None:
        """Each call looks at the database, so that a withdrawal holds from the next request."""
        with self._lock, self._custody.database.reading() as tx:
            versions = cohorts.version(tx), facts.get(tx, products.EDITION)
            if versions != self._built[0]:
                self._built = versions, self._signed(tx)
            return self._built[1]

    def refresh(self) -> None:
        custody, now = self._custody, time.monotonic()
        if now - self._formed_at < custody.home.settings.refresh_seconds:
            return
        with custody.database.reading() as tx:
            if not _is_due(tx):
                return
        with custody.database.writing() as tx:
            if not (_is_due(tx) and (access := custody.access_pool(tx, "the cohorts"))):
                return
            cohorts.begin(tx, access, oldest := _oldest_counted(custody))
            catalog, self._formed_at = custody.products.current(tx), now
        formed = list(self._form(access, oldest, catalog))
        with custody.database.writing() as tx:
            cohorts.publish(tx, access, oldest, formed)

    def _form(self, access: Access, oldest: int, catalog: Catalog) -> Iterator[Formed]:
        custody, tags = self._custody, []

        def histories(tx: Transaction) -> Iterator[list[int]]:
            for member in custody.members.read_many(tx, access):
                tags.append(cohorts.tag_of(member))
                events = admitted_events(member, access.position, oldest, catalog)
                yield [catalog.positions[event.item] for event in events]

        with custody.database.reading() as tx:
            has = as_rows(histories(tx), len(catalog))
        groups = grouping.group(has, np.random.default_rng(int.from_bytes(fresh_seed())))
        counts = grouping.counted(has, groups).counts
        for number, rows in enumerate(groups):
            row = counts[[number]]
            held = {catalog.ids[k]: int(n) for k, n in zip(row.indices, row.data, strict=True)}
            yield Formed(Cohort(len(rows), held), [tags[k] for k in rows])

    def _signed(self, tx: Transaction) -> Published | None:
        visible, stored = products.visible(tx), cohorts.load(tx)
        shown = Catalog(item for item in self._custody.products.current(tx) if item.id in visible)
        if not len(shown):
            return None
        data = file.encode(for_devices(stored, shown))
        stamped = stamp(self._custody.home.keys, "model", data, cohorts.version(tx)[0])
        return Published(Payload(data), stamped, len(stored), sum(each.size for each in stored))


def for_devices(stored: Sequence[Cohort], shown: Catalog) -> file.Contents:
    """A model file, of the items that a cohort counts, and then of the newest others."""
    counted = {shown.fold(id_) for cohort in stored for id_ in cohort.counts if id_ in shown}
    ranked = sorted(shown, key=lambda item: (item.id not in counted, -(item.added or 0)))
    catalog = Catalog(ranked[: max(USUAL_ITEMS, len(counted))])
    contents = tree_contents(_aligned(stored, catalog), catalog)
    text = largest_in_rows(contents.weights.text, _TEXT_WEIGHTS)
    text.data.view(np.uint32)[:] &= 0xFFFF0000  # eight bits of precision compress to half the size
    cards = (
        Item(
            i.id, i.title, categories=i.categories, link=i.link, vendor=i.vendor, aliases=i.aliases
        )
        for i in catalog
    )
    return contents._replace(catalog=Catalog(cards), weights=replace(contents.weights, text=text))


def _aligned(stored: Sequence[Cohort], catalog: Catalog) -> grouping.Cohorts:
    entries = [
        (row, catalog.positions[id_], count)
        for row, cohort in enumerate(stored)
        for id_, count in cohort.counts.items()
        if id_ in catalog
    ]
    rows, columns, counts = np.array(entries, np.int32).reshape(-1, 3).T
    matrix = csr_array((counts, (rows, columns)), shape=(len(stored), len(catalog)))
    return grouping.Cohorts(np.array([each.size for each in stored], np.int32), compact(matrix))


def _oldest_counted(custody: Custody) -> int:
    """Events that will soon expire are left out, or each day's expiry would take cohorts down."""
    return custody.oldest_kept + min(custody.home.settings.retention_days // 10, 30) * 86_400


def _is_due(tx: Transaction) -> bool:
    enough = cohorts.contributors(tx) >= CONTRIBUTORS
    return enough and members.count_pooled(tx) >= grouping.FEWEST_MEMBERS
