"""The download that a device ranks with. client/web/tokens/collections.js reads it too."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from hushrec.data.catalog import Catalog, Item
from hushrec.errors import VerificationError
from hushrec.models import file
from hushrec.models.sparse import compact
from hushrec.protocols.tokens.tokens import Lookup
from hushrec.protocols.tokens.weighing import Index

MOST_ITEMS, MOST_WEIGHTS = 10_000, 400_000
_KINDS = "<f4", "<u4", "<i4", "<u2", "<f4"  # of a parcel's arrays


class Parcel(msgspec.Struct, tag_field="file", tag="collections 1"):
    """The items' details come along, or asking for them would tell the vendor the list."""

    items: list[Item]
    popularity: bytes  # float32; all are little-endian
    tokens: bytes  # uint32, rising
    starts: bytes  # int32: where each token's run of the next two begins, and the last one ends
    columns: bytes  # uint16
    weights: bytes  # float32


def pack(catalog: Catalog, visible: NDArray[np.bool_], index: Index) -> bytes:
    """The strongest weights of the pinned and the most popular items."""
    (weights, lookup, popularity), items = index, catalog.items
    order = np.lexsort((-popularity, np.array([not item.pinned for item in items])))
    chosen = np.sort(order[visible[order]][:MOST_ITEMS])
    matrix = weights[:, chosen][lookup.rows]
    matrix.data[matrix.data.argsort()[:-MOST_WEIGHTS]] = 0
    matrix = compact(matrix)
    used = np.diff(matrix.indptr) > 0
    matrix = matrix[used]
    cards = [msgspec.structs.replace(items[k], text="", picture="", related=()) for k in chosen]
    arrays = popularity[chosen], lookup.tokens[used], matrix.indptr, matrix.indices, matrix.data
    packed = (array.astype(kind).tobytes() for array, kind in zip(arrays, _KINDS, strict=True))
    return msgspec.json.encode(Parcel(cards, *packed))


def unpack(data: bytes) -> tuple[Catalog, Index]:
    try:
        items, *packed = msgspec.structs.astuple(msgspec.json.decode(data, type=Parcel))
        popularity, tokens, starts, columns, values = (
            np.frombuffer(array, kind).copy() for array, kind in zip(packed, _KINDS, strict=True)
        )
        size = len(items)
        starts = np.concatenate([np.zeros(size, np.int32), starts])  # no token is an item's
        arrays = {".starts": starts, ".columns": columns.astype(np.int32), ".values": values}
        weights = file.matrix_from(arrays, "", size, size + len(tokens))
        lookup = Lookup.of(tokens, size + np.arange(len(tokens)))
        return Catalog(items), Index(weights, lookup, popularity.reshape(size))
    except (ValueError, RecursionError):
        raise VerificationError(
            "the vendor's collections are damaged, or from a newer hushrec"
        ) from None
