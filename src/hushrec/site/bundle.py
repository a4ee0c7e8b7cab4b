"""What a browser ranks with: one bundle for everyone, and the neighbours of each item it meets.

docs/browser.md gives both formats.
"""

import zlib
from collections.abc import Iterable

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from hushrec.data.catalog import Item
from hushrec.models.model import Model
from hushrec.models.sparse import compact

USUAL_ITEMS = 5000  # popular items fill a bundle up to this
MOST_ITEMS = 2**16 - 1
LONGEST_PICTURE = 4096  # characters in a data: URL
_LEVELS = 127


def fingerprints(ids: Iterable[str]) -> NDArray[np.uint32]:
    return np.fromiter((zlib.crc32(id_.encode()) for id_ in ids), "<u4")


def encode(model: Model, removed: NDArray[np.uint32]) -> bytes:
    """`removed` has the fingerprints of former items, which a browser may hold as neighbours."""
    catalog, weights, guarantee = model.catalog, model.weights, model.guarantee
    chosen = _chosen(model)
    gone = np.union1d(removed, fingerprints(item.id for item in catalog if item.hidden))
    header = msgspec.json.encode(
        {
            "file": "bundle 1",
            "epsilon": guarantee.epsilon,
            "statement": guarantee.statement,
            "gone": len(gone),
            "items": [_card(catalog.items[k], whole=True) for k in chosen],
        }
    )
    arrays = [gone.astype("<u4"), weights.popularity[chosen], weights.lean[chosen]]
    matrices = [_packed(compact(m[chosen][:, chosen])) for m in (weights.people, weights.text)]
    pieces = [len(header).to_bytes(4, "little"), header, *(a.tobytes() for a in arrays), *matrices]
    return b"".join(pieces)


def neighbours(model: Model, asked: str) -> bytes:
    """An unknown or hidden item has no `item`, and no neighbours."""
    catalog, weights = model.catalog, model.weights

    def described(position: int, *, whole: bool = False) -> dict[str, object]:
        card = _card(catalog.items[position], whole=whole)
        return {"card": card, "popularity": float(weights.popularity[position])}

    reply: dict[str, object] = {"file": "neighbours 1", "asked": asked}
    if asked in catalog and not catalog[asked].hidden:
        own, text = catalog.positions[asked], weights.text
        row = slice(*text.indptr[own : own + 2])
        related = [catalog.positions[id_] for id_ in catalog[asked].related if id_ in catalog]
        near = dict.fromkeys(related, 0.0)
        near.update(zip(text.indices[row].tolist(), text.data[row].tolist(), strict=True))
        reply["item"] = described(own, whole=True) | {
            "lean": float(weights.lean[own]),
            "related": [catalog.ids[k] for k in related if not catalog.items[k].hidden],
            "near": [
                described(k) | {"weight": weight}
                for k, weight in near.items()
                if not catalog.items[k].hidden
            ],
        }
    return msgspec.json.encode(reply)


def _chosen(model: Model) -> NDArray[np.intp]:
    """The items that are pinned or were learnt from people, then the most popular others."""
    people, items = model.weights.people, model.catalog.items
    needed = np.array([item.pinned for item in items]) | (np.diff(people.indptr) > 0)
    needed[people.indices] = True
    appeal = model.weights.popularity * np.array([item.boost for item in items], np.float32)
    order = np.lexsort((-appeal, ~needed))
    order = order[~np.array([item.hidden for item in items])[order]]
    return np.sort(order[: np.clip(needed[order].sum(), USUAL_ITEMS, MOST_ITEMS)])


def _card(item: Item, *, whole: bool) -> Item:
    """What a list shows and filters by. A picture's URL is left out, so none can be fetched."""
    inline = item.picture.startswith("data:image/") and len(item.picture) <= LONGEST_PICTURE
    return Item(
        item.id,
        item.title,
        categories=item.categories,
        link=item.link,
        vendor=item.vendor,
        aliases=item.aliases if whole else (),
        picture=item.picture if whole and inline else "",
        pinned=item.pinned,
        boost=item.boost,
    )


def _packed(matrix: csr_array) -> bytes:
    """A byte for each weight, on a square-root scale, and each column as a step from the last."""
    counts = np.diff(matrix.indptr)
    rows = np.repeat(np.arange(len(counts)), counts)
    largest = np.zeros(len(counts), "<f4")
    np.maximum.at(largest, rows, np.abs(matrix.data))
    levels = np.sign(matrix.data) * np.rint(_LEVELS * np.sqrt(np.abs(matrix.data) / largest[rows]))
    steps = np.diff(matrix.indices, prepend=0).astype("<u2")  # modulo 2¹⁶
    low_then_high = steps.view(np.uint8).reshape(-1, 2).T  # apart, they compress better
    arrays = counts.astype("<u2"), largest, low_then_high, levels.astype(np.int8)
    return b"".join(array.tobytes() for array in arrays)
