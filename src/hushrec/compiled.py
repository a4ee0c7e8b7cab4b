"""The one way that a loop is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile on first use and keep the machine code on disk for later runs."""
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
