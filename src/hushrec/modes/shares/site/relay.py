"""Uploads on their way to the nodes. Those that arrive during one check share the next."""

from concurrent.futures import Future
from itertools import groupby
from typing import NamedTuple

from hushrec.errors import DeniedError
from hushrec.modes.shares.forms import SealedUpload
from hushrec.protocols.shares.check import MALFORMED
from hushrec.protocols.shares.driver import Driver
from hushrec.protocols.shares.messages import Part
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.sealing import sealed_sizes
from hushrec.protocols.shares.upload import Upload
from hushrec.site.batching import Batcher
from hushrec.site.tickets import Tickets
from hushrec.store.locks import Locks

_BATCH, _MOST_WAITING = 8 << 20, 512 << 20  # bytes


class _Call(NamedTuple):
    round: int
    uploads: list[Upload | str]  # or why the site itself refuses one


class Relay:
    """A reply comes only once all three nodes have committed, so the site stores nothing."""

    def __init__(self, driver: Driver, locks: Locks) -> None:
        self._driver, self._locks = driver, locks
        self._batcher: Batcher[_Call, list[str]] = Batcher(self._relay, _BATCH, _MOST_WAITING)

    def submit(
        self, notice: Notice, tickets: Tickets, sealed: list[SealedUpload]
    ) -> Future[list[str]]:
        sizes = sealed_sizes(notice)
        uploads = [_admitted(upload, tickets, sizes) for upload in sealed]
        size = sum(len(u) if isinstance(u, str) else sum(sizes) for u in uploads)
        return self._batcher.submit(_Call(notice.number, uploads), size)

    def _relay(self, calls: list[_Call]) -> list[list[str]]:
        replies = []
        for number, group in groupby(calls, lambda call: call.round):
            asked = [call.uploads for call in group]
            sent = [
                upload for uploads in asked for upload in uploads if not isinstance(upload, str)
            ]
            with self._locks.turn("uploads"):  # a node checks one batch for each site at a time
                verdicts = iter(self._driver.submit(number, sent) if sent else ())
            replies += [[u if isinstance(u, str) else next(verdicts) for u in own] for own in asked]
        return replies


def _admitted(upload: SealedUpload, tickets: Tickets, sizes: list[int]) -> Upload | str:
    try:
        pseudonym = tickets.verify(upload.ticket)
    except DeniedError as error:
        return str(error)
    if [len(part) for part in upload.parts] != sizes:
        return MALFORMED
    first, second, third = (Part(pseudonym, upload.upload, part, b"") for part in upload.parts)
    return first, second, third
