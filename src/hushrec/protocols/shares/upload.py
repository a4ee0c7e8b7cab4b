"""From a history to three parts, and from one part to a node's share.

A device's vector z is its scaled history, and then a few entries that make its length exactly R.
Two seeds expand to pads a and b, and c = z + a + b. The shares c − 2a, c − 2b and b − a are the
values at +1 and −1, and the slope, of a random line through z.

The piece c travels with a random salt. Node 2 can compute c from a guessed history, so without it
a site that ran node 2 could submit guesses beside the real parts, and see which one agrees.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.crypto.streams import SEED_BYTES, Stream, expand, fresh_seeds
from hushrec.protocols.padding import SPARE, pad
from hushrec.protocols.shares.messages import Part
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.weighting import RADIUS, scaled_histories

PAD_BITS = 58
MASKED_BITS = 60

Upload = tuple[Part, Part, Part]


def batch_size(notice: Notice) -> int:
    """How many uploads to handle at a time, so that their shares stay in the processor's cache."""
    return min(max(2**18 // (notice.width + SPARE), 16), 512)


def encode(notice: Notice, tickets: list[bytes], histories: csr_array) -> NDArray[np.int64]:
    """Each ticket's vector z. `histories` has a row for each, over the notice's items."""
    people, places = reported(notice, tickets, histories)
    vectors = np.zeros((len(tickets), notice.width + SPARE), np.int64)
    scaled_histories(people, places, notice.centre, vectors)
    return pad(vectors, RADIUS)


def split(tickets: list[bytes], vectors: NDArray[np.int64]) -> list[Upload]:
    """Share each vector among the three nodes, under fresh seeds."""
    ids, salts, a_seeds, b_seeds = (fresh_seeds(len(tickets)) for _ in range(4))
    masked = _pads(a_seeds, vectors.shape[1])
    masked += _pads(b_seeds, vectors.shape[1])
    masked += vectors
    uploads = []
    for ticket, id_, row, salt, a, b in zip(
        tickets, ids, masked, salts, a_seeds, b_seeds, strict=True
    ):
        name, c = (ticket, id_), b"".join((row.data, salt))
        uploads.append((Part(*name, c, a), Part(*name, c, b), Part(*name, a, b)))
    return uploads


def first_bytes(node: int, notice: Notice) -> int:
    """The length of a part's first piece. The second is always a seed."""
    return SEED_BYTES + (0 if node == 2 else 8 * (notice.width + SPARE))


def well_formed(node: int, notice: Notice, part: Part) -> bool:
    """Whether the lengths are right and 0 ≤ c < 2⁶⁰, which keeps every share within 64 bits."""
    if (len(part.first), len(part.second)) != (first_bytes(node, notice), SEED_BYTES):
        return False
    return node == 2 or (
        int(np.frombuffer(part.first, "<u8", notice.width + SPARE).max()) < 1 << MASKED_BITS
    )


def shares_of(node: int, notice: Notice, parts: Sequence[Part]) -> NDArray[np.int64]:
    """A node's share of each well-formed part's vector."""
    shares = _pads([part.second for part in parts], notice.width + SPARE)
    if node == 2:
        shares -= _pads([part.first for part in parts], shares.shape[1])
        return shares
    shares *= -2
    for row, part in zip(shares, parts, strict=True):
        row += np.frombuffer(part.first, "<i8", len(row))
    return shares


def reported(
    notice: Notice, tickets: list[bytes], histories: csr_array
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The person, and the place in their slice, of each item that they report.

    Weaker interest counts as a smaller chance of being reported. So all weigh the same, which
    the threshold for naming private ids relies on.
    """
    people = np.repeat(np.arange(len(tickets)), np.diff(histories.indptr))
    slices, sizes = notice.slices_of(tickets)[people], np.array(notice.sizes)
    places = histories.indices - (sizes.cumsum() - sizes)[slices]
    strongest = np.zeros(len(tickets), histories.dtype)
    np.maximum.at(strongest, people, histories.data)
    drawn = Stream().below(1 << 24, len(people)) < histories.data / strongest[people] * (1 << 24)
    kept = drawn & (places >= 0) & (places < sizes[slices])
    return people[kept], places[kept]


def _pads(seeds: Sequence[bytes], length: int) -> NDArray[np.int64]:
    pads = expand(seeds, length)
    pads &= (1 << PAD_BITS) - 1
    return pads
