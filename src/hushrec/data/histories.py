"""Who is interested in what: the form in which every model takes its events."""

from collections.abc import Callable
from dataclasses import dataclass, field

from scipy.sparse import csr_array


class _Deferred:
    """A field that takes a matrix, or a function that makes it when it is first read."""

    def __set_name__(self, _owner: type, name: str) -> None:
        self._slot = f"_{name}"

    def __get__(self, owner: object, kind: type) -> csr_array | None:
        if owner is None:
            return None  # the field's default
        if callable(value := vars(owner)[self._slot]):
            value = vars(owner)[self._slot] = value()
        return value

    def __set__(
        self, owner: object, value: "csr_array | Callable[[], csr_array | None] | None"
    ) -> None:
        vars(owner)[self._slot] = value


@dataclass(frozen=True)
class Histories:
    """One row for each user and one column for each item, both sorted by id.

    `interest` holds float32 weights in (0, 1]. `declined` holds, by row, the ids that a user
    returned or disliked, which `items` may lack. They are never recommended to that user.
    `ratings`, if there are any, is shaped like `interest`, with a value above 0 for a rated pair.
    """

    users: list[str]
    items: list[str]
    interest: csr_array
    declined: dict[int, list[str]] = field(default_factory=dict)
    ratings: _Deferred = _Deferred()  # few models read them
    times: _Deferred = _Deferred()  # when each pair first came, if the events say
