"""Who is interested in what: the form in which every model takes its events."""

from dataclasses import dataclass, field

from scipy.sparse import csr_array


@dataclass(frozen=True)
class Histories:
    """One row for each user and one column for each item, both sorted by id.

    `interest` holds float32 weights in (0, 1]. `declined` holds, by row, the ids that a user
    returned or disliked, which `items` may lack. They are never recommended to that user.
    """

    users: list[str]
    items: list[str]
    interest: csr_array
    declined: dict[int, list[str]] = field(default_factory=dict)
    ratings: csr_array | None = None
