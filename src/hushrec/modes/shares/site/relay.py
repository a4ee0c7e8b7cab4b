"""Uploads on their way to the nodes. Those that arrive during one check share the next."""

import threading
from collections import deque
from concurrent.futures import Future
from typing import NamedTuple

from hushrec.errors import DeniedError, UnavailableError
from hushrec.modes.shares.forms import SealedUpload
from hushrec.protocols.shares.check import MALFORMED
from hushrec.protocols.shares.driver import Driver
from hushrec.protocols.shares.messages import Part
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.sealing import sealed_sizes
from hushrec.protocols.shares.upload import Upload, batch_size
from hushrec.site.tickets import Tickets

_MOST_WAITING = 512 << 20  # bytes


class _Call(NamedTuple):
    notice: Notice
    uploads: list[Upload]
    refusals: list[str | None]  # None for each of `uploads`, until the nodes have spoken
    reply: Future[list[str]]


class Relay:
    """A reply comes only once all three nodes have committed, so the site stores nothing."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._waiting: deque[_Call] = deque()
        self._count = 0  # of the uploads in it
        self._arrived = threading.Condition()
        threading.Thread(target=self._run, name="hushrec-relay", daemon=True).start()

    def submit(
        self, notice: Notice, tickets: Tickets, sealed: list[SealedUpload]
    ) -> Future[list[str]]:
        call, sizes = _Call(notice, [], [], Future()), sealed_sizes(notice)
        call.reply.set_running_or_notify_cancel()  # a caller that hangs up cannot cancel a batch
        for upload in sealed:
            try:
                pseudonym = tickets.verify(upload.ticket)
            except DeniedError as error:
                call.refusals.append(str(error))
                continue
            fits = [len(part) for part in upload.parts] == sizes
            call.refusals.append(None if fits else MALFORMED)
            if fits:
                first, second, third = (
                    Part(pseudonym, upload.upload, p, b"") for p in upload.parts
                )
                call.uploads.append((first, second, third))
        if not call.uploads:
            call.reply.set_result([refusal or "" for refusal in call.refusals])
            return call.reply
        with self._arrived:
            if self._count * sum(sizes) > _MOST_WAITING:
                raise UnavailableError("too many uploads are waiting for the nodes; try again soon")
            self._waiting.append(call)
            self._count += len(call.uploads)
            self._arrived.notify()
        return call.reply

    def _run(self) -> None:
        while True:
            calls = self._next_batch()
            try:
                uploads = [upload for call in calls for upload in call.uploads]
                verdicts = iter(self._driver.submit(calls[0].notice.number, uploads))
                replies = [[next(verdicts) if r is None else r for r in c.refusals] for c in calls]
            except Exception as error:
                for call in calls:
                    call.reply.set_exception(error)
            else:
                for call, reply in zip(calls, replies, strict=True):
                    call.reply.set_result(reply)

    def _next_batch(self) -> list[_Call]:
        with self._arrived:
            self._arrived.wait_for(lambda: self._waiting)
            calls, notice = [], self._waiting[0].notice
            room = 2 * batch_size(notice)
            while self._waiting and room > 0 and self._waiting[0].notice.number == notice.number:
                calls.append(self._waiting.popleft())
                room -= len(calls[-1].uploads)
                self._count -= len(calls[-1].uploads)
            return calls
