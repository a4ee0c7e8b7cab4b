"""Group commit: the calls that arrive while one batch is at work form the next."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

from hushrec.errors import UnavailableError

Call = TypeVar("Call")
Reply = TypeVar("Reply")
_LINGER = 0.005  # seconds after a shared batch: under load, waiting lets more share the next


class Batcher(Generic[Call, Reply]):
    """`work` answers each call with a reply or an error. If it raises, every call gets that.

    `room` bounds a batch and `most_waiting` the queue, both in the unit of the calls' sizes.
    """

    def __init__(
        self,
        work: Callable[[list[Call]], Sequence[Reply | Exception]],
        room: int,
        most_waiting: int,
    ) -> None:
        self._work, self._room, self._most_waiting = work, room, most_waiting
        self._waiting: deque[tuple[Call, int, Future[Reply]]] = deque()
        self._size = 0
        self._arrived = threading.Condition()
        threading.Thread(target=self._run, name="hushrec-batches", daemon=True).start()

    def submit(self, call: Call, size: int = 1) -> Future[Reply]:
        future: Future[Reply] = Future()
        future.set_running_or_notify_cancel()  # a caller that hangs up cannot cancel a batch
        with self._arrived:
            if self._size > self._most_waiting:
                raise UnavailableError("too many requests are waiting; try again soon")
            self._waiting.append((call, size, future))
            self._size += size
            self._arrived.notify()
        return future

    def _run(self) -> None:
        while True:
            if self._answer(*self._next_batch()) > 1:
                time.sleep(_LINGER)

    def _answer(self, calls: list[Call], futures: list[Future[Reply]]) -> int:
        try:
            replies = self._work(calls)
        except Exception as error:
            replies = [error] * len(calls)
        for future, reply in zip(futures, replies, strict=True):
            if isinstance(reply, Exception):
                future.set_exception(reply)
            else:
                future.set_result(reply)
        return len(calls)

    def _next_batch(self) -> tuple[list[Call], list[Future[Reply]]]:
        calls, futures, room = [], [], self._room
        with self._arrived:
            self._arrived.wait_for(lambda: self._waiting)
            while self._waiting and room > 0:
                call, size, future = self._waiting.popleft()
                calls.append(call)
                futures.append(future)
                room, self._size = room - size, self._size - size
        return calls, futures
