"""A node's secrets, and the masks that they give."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hushrec.crypto.streams import Stream, derive, fresh_seed
from hushrec.protocols.shares.messages import NODES


@dataclass(frozen=True, repr=False)
class NodeKeys:
    node: int
    own: bytes  # known to this node alone; its noise derives from it
    shared: dict[int, bytes]  # by peer, each known to that peer and this node alone

    @classmethod
    def fresh_set(cls) -> list["NodeKeys"]:
        """Keys for three nodes in one process."""
        pairs = {total: fresh_seed() for total in (1, 2, 3)}
        return [
            cls(node, fresh_seed(), {peer: pairs[node + peer] for peer in NODES if peer != node})
            for node in NODES
        ]

    def masked(self, values: NDArray[np.int64], modulus: int, *context: bytes) -> NDArray[np.int64]:
        """Add this node's share of zero. A context must never serve for two different values."""
        after, before = (
            Stream(derive(self.shared[(self.node + step) % 3], *context)).below(
                modulus, len(values)
            )
            for step in (1, 2)
        )
        after -= before
        after += values
        after %= modulus
        return after
