"""An edition: all that a vendor publishes of its counts, and how it travels to another vendor.

A vendor keeps one copy for each peer, the one with the highest serial number. So copies may come
twice, late, in any order and by any road. An empty one is a farewell, which keeps older ones out.
"""

import hashlib
import secrets
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from hushrec.crypto.identity import SecretKeys, statement
from hushrec.errors import VerificationError
from hushrec.protocols.network import Party
from hushrec.protocols.tokens.tokens import FLOOR, KEPT, Tokens


class _Packed(msgspec.Struct, forbid_unknown_fields=True, tag_field="file", tag="edition 1"):
    ids: list[str]
    arrays: tuple[memoryview, memoryview, memoryview, memoryview, memoryview]
    keyed: bool


class Edition(NamedTuple):
    ids: list[str]
    own: Tokens  # each item's
    totals: NDArray[np.uint32]  # 0 where that is under the floor
    sizes: NDArray[np.uint32]  # how many of the next two are each item's
    tokens: Tokens
    counts: NDArray[np.uint32]
    keyed: bool

    def encode(self) -> bytes:
        numbers = self.own, self.totals, self.sizes, self.tokens, self.counts
        arrays = tuple(array.astype("<u4", copy=False).data for array in numbers)
        return msgspec.msgpack.encode(_Packed(self.ids, arrays, self.keyed))  # type: ignore[arg-type]

    @classmethod
    def decode(cls, data: bytes | memoryview) -> "Edition":
        try:
            packed = msgspec.msgpack.decode(data, type=_Packed)
            own, totals, sizes, tokens, counts = (np.frombuffer(a, "<u4") for a in packed.arrays)
        except ValueError:
            raise VerificationError("an edition is damaged, or from a newer hushrec") from None
        if not (
            len(packed.ids) == len(own) == len(totals) == len(sizes)
            and sizes.sum() == len(tokens) == len(counts)
            and sizes.max(initial=0) <= KEPT
            and counts.min(initial=FLOOR) >= FLOOR
        ):
            raise VerificationError("an edition's counts do not add up, or are under the floor")
        return cls(packed.ids, own, totals, sizes, tokens, counts, packed.keyed)

    def drawn(self, row: int, own: int) -> int:
        """What an item hands out under random minting: a collected token, or its own."""
        place = secrets.randbelow(KEPT)
        if row >= len(self.sizes) or place >= self.sizes[row]:
            return own
        return int(self.tokens[int(self.sizes[:row].sum()) + place])


class Copy(msgspec.Struct, forbid_unknown_fields=True, tag_field="file", tag="edition copy 1"):
    vendor: str
    serial: Annotated[int, msgspec.Meta(ge=0, le=2**47)]
    readers: list[bytes]  # the signing keys of the vendors to whom it may be passed on
    edition: memoryview  # empty once the vendor has left
    signature: bytes = b""

    def signed(self, keys: SecretKeys) -> bytes:
        signature = keys.sign(self._statement())
        return msgspec.msgpack.encode(msgspec.structs.replace(self, signature=signature))

    @classmethod
    def verified(cls, data: bytes, vendor: Party) -> "Copy":
        try:
            copy = msgspec.msgpack.decode(data, type=cls)
        except ValueError:
            raise VerificationError(
                f"{vendor.name}'s edition is damaged, or from a newer hushrec"
            ) from None
        if copy.vendor != vendor.name:
            raise VerificationError(f"another vendor's edition came in place of {vendor.name}'s")
        vendor.keys.verify(copy.signature, copy._statement(), f"{vendor.name}'s edition")
        if len(copy.edition):
            Edition.decode(copy.edition)
        return copy

    def _statement(self) -> bytes:
        content = hashlib.sha256(self.edition).digest()
        named = self.vendor.encode(), self.serial.to_bytes(8)
        return statement(b"edition", *named, content, *self.readers)
