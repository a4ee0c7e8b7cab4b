"""A site's background work. Each chore is tried again and again, whatever went wrong last time."""

import logging
import threading
import traceback
from collections.abc import Callable

from hushrec.errors import HushrecError

log = logging.getLogger("hushrec")
_PAUSE, _PAUSE_AFTER_TROUBLE = 1, 3  # seconds


def described(error: BaseException) -> str:
    """Fit for a log. An unexpected error's own message may quote a request, so it is left out."""
    if isinstance(error, HushrecError):
        return str(error)
    frames = reversed(traceback.extract_tb(error.__traceback__))
    return f"{type(error).__name__} at " + " < ".join(f"{f.name}:{f.lineno}" for f in frames)


class Chores:
    def __init__(self) -> None:
        self._threads: list[threading.Thread] = []
        self._last: list[Callable[[], None]] = []
        self._problems: dict[str, str] = {}
        self._stopped = threading.Event()

    @property
    def problem(self) -> str:
        return "; ".join(filter(None, list(self._problems.values())))

    def add(self, name: str, chore: Callable[[], None], *, at_stop: bool = False) -> None:
        """`at_stop` does it once more, after the last request of an orderly stop."""
        if at_stop:
            self._last.append(chore)
        self._threads.append(threading.Thread(target=self._repeat, args=(name, chore), daemon=True))

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopped.set()
        for chore in self._last:
            chore()

    def _repeat(self, name: str, chore: Callable[[], None]) -> None:
        while not self._stopped.is_set():
            problem = ""
            try:
                chore()
            except Exception as error:
                problem = described(error)
            if problem != self._problems.get(name, ""):
                log.warning("%s: %s", name, problem or "working again")
            self._problems[name] = problem
            self._stopped.wait(_PAUSE_AFTER_TROUBLE if problem else _PAUSE)
