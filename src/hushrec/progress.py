"""Long work reports its progress here. Nothing is shown unless a caller installs a display."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
Display = Callable[[Sequence[Any], str], Iterable[Any]]

display: ContextVar[Display | None] = ContextVar("display", default=None)


def track(steps: Sequence[T], label: str) -> Iterable[T]:
    """Yield `steps`, advancing the installed display by one for each."""
    show = display.get()
    return steps if show is None else show(steps, label)
