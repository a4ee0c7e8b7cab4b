"""The one way that a loop is compiled."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_interpreting = ContextVar("interpreting", default=False)


def compiled(function: F) -> F:
    """Compile on first use and keep the machine code on disk for later runs."""
    return cast(F, _Loop(function))


@contextmanager
def interpreted() -> Iterator[None]:
    """Run loops as plain Python, for a job that is over before numba would have started."""
    token = _interpreting.set(True)
    try:
        yield
    finally:
        _interpreting.reset(token)


class _Loop:
    """Numba takes half a second to start, so it is not even imported until a loop runs."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._dispatchers: list[Any] = []  # threads may race to add one, and all use the first

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        run = self._function if _interpreting.get() else self._dispatcher()
        return run(*arguments, **named)

    @property
    def _numba_type_(self) -> Any:
        """What numba asks for when one loop calls another."""
        return self._dispatcher()._numba_type_

    def _dispatcher(self) -> Any:
        if not self._dispatchers:
            from numba import njit

            self._dispatchers.append(
                njit(self._function, cache=True, nogil=True, error_model="numpy")
            )
        return self._dispatchers[0]
