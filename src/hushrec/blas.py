"""How many threads the linear algebra may use."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

import scipy.linalg  # noqa: F401 (its BLAS must be loaded before the controller looks)
from threadpoolctl import ThreadpoolController

_WORTH_THREADS = 2000
_controller = cache(ThreadpoolController)


def threads_for(size: int) -> AbstractContextManager[object]:
    """One, for a small matrix. More gain little there, and on a busy machine they lose a lot."""
    return (
        _controller().limit(limits=1, user_api="blas") if size < _WORTH_THREADS else nullcontext()
    )


def thread_count(size: int) -> int:
    """For our own loops over a matrix: as many as BLAS would use, under the same settings."""
    libraries = _controller().select(user_api="blas").info() if size >= _WORTH_THREADS else []
    return min((library["num_threads"] for library in libraries), default=1)
