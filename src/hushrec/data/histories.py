"""Who is interested in what: the form in which every model takes its events."""

from dataclasses import dataclass

from scipy.sparse import csr_array


@dataclass(frozen=True)
class Histories:
    """One row for each user and one column for each item, both sorted by id.

    `interest` holds float32 weights in (0, 1]. `declined` marks what a user returned or
    disliked: that is never interest, and is never recommended to them.
    """

    users: list[str]
    items: list[str]
    interest: csr_array
    declined: csr_array
