"""From a history to three parts, and from one part to a node's share.

A device's vector is z = x ‖ e ‖ slack. Here x is one weight w at its items and 0 elsewhere, e
marks w's place in the table of weights, and slack holds, in bits, how many more items w allows.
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
from hushrec.protocols.shares.messages import Part
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.weighting import CAPS, LONGEST_HISTORY, WEIGHTS, weight_classes

SLACK_BITS = LONGEST_HISTORY.bit_length()
PROOF_LENGTH = len(WEIGHTS) + SLACK_BITS
PAD_BITS = 58
MASKED_BITS = 60

Upload = tuple[Part, Part, Part]


def batch_size(notice: Notice) -> int:
    """How many uploads to handle at a time, so that their shares stay in the processor's cache."""
    return min(max(2**18 // (notice.width + PROOF_LENGTH), 16), 512)


def encode(notice: Notice, tickets: list[bytes], histories: csr_array) -> NDArray[np.int64]:
    """Each ticket's vector z. `histories` has a row for each, over the notice's items."""
    people, places = _reported(notice, tickets, histories)
    counts = np.bincount(people, minlength=len(tickets))
    classes = weight_classes(counts)
    kept = random_subset(people, CAPS[classes])
    slack = np.maximum(CAPS[classes] - counts, 0)
    vectors = np.zeros((len(tickets), notice.width + PROOF_LENGTH), np.int64)
    vectors[people[kept], places[kept]] = WEIGHTS[classes][people[kept]]
    vectors[np.arange(len(tickets)), notice.width + classes] = 1
    vectors[:, -SLACK_BITS:] = slack[:, None] >> np.arange(SLACK_BITS) & 1
    return vectors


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


def well_formed(node: int, notice: Notice, part: Part) -> bool:
    """Whether the lengths are right and 0 ≤ c < 2⁶⁰, which keeps z from wrapping around."""
    if len(part.second) != SEED_BYTES:
        return False
    if node == 2:
        return len(part.first) == SEED_BYTES
    length = notice.width + PROOF_LENGTH
    return len(part.first) == 8 * length + SEED_BYTES and (
        int(np.frombuffer(part.first, "<u8", length).max()) < 1 << MASKED_BITS
    )


def shares_of(node: int, notice: Notice, parts: Sequence[Part]) -> NDArray[np.int64]:
    """A node's share of each well-formed part's vector."""
    shares = _pads([part.second for part in parts], notice.width + PROOF_LENGTH)
    if node == 2:
        shares -= _pads([part.first for part in parts], shares.shape[1])
        return shares
    shares *= -2
    for row, part in zip(shares, parts, strict=True):
        row += np.frombuffer(part.first, "<i8", len(row))
    return shares


def random_subset(people: NDArray[np.integer], most: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Mark at most `most[p]` of person p's entries, at random. `people` is sorted."""
    kept = np.ones(len(people), bool)
    starts = np.searchsorted(people, np.arange(len(most) + 1))
    stream = Stream()
    for person in np.flatnonzero(np.diff(starts) > most):
        entries = kept[starts[person] : starts[person + 1]]
        entries[stream.words(len(entries)).argsort()[most[person] :]] = False
    return kept


def _reported(
    notice: Notice, tickets: list[bytes], histories: csr_array
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The person, and the place in their slice, of each item that they report.

    One vector has one weight, so weaker interest counts as a smaller chance of being reported.
    """
    people = np.repeat(np.arange(len(tickets)), np.diff(histories.indptr))
    slices, sizes = notice.slices_of(tickets)[people], np.array(notice.sizes)
    places = histories.indices - (sizes.cumsum() - sizes)[slices]
    strongest = np.zeros(len(tickets), histories.dtype)
    np.maximum.at(strongest, people, histories.data)
    drawn = Stream().below(1 << 24, len(people)) < histories.data / strongest[people] * (1 << 24)
    reported = drawn & (places >= 0) & (places < sizes[slices])
    return people[reported], places[reported]


def _pads(seeds: Sequence[bytes], length: int) -> NDArray[np.int64]:
    pads = expand(seeds, length)
    pads &= (1 << PAD_BITS) - 1
    return pads
