"""ElGamal on secp256k1, from libsecp256k1, one bit to a ciphertext.

Additive ElGamal decrypts only small numbers, and a mask small enough to be decrypted would not hide
a share. So nothing here takes a discrete logarithm. From an encrypted bit b, the partner computes
encryptions of v·b and v·(b − 1) for a secret v, and keeps their second halves as two keys. The
first half lets the owner find only the key of the one that is zero (Aiello, Ishai and Reingold
2001). The keys hide a row of the matrix, which is added only if the bit is set (Gilboa 1999).

Each bit has its own one-time key, so a message can share one first half (Kurosawa 2002).
"""

import hashlib
import secrets
from functools import partial

import numpy as np

from hushrec.crypto.homomorphic.scheme import Decrypt, Message, Product, Residues
from hushrec.crypto.streams import SEED_BYTES, expand
from hushrec.errors import missing_extra

try:
    from coincurve import PublicKey as Point
    from coincurve.utils import GROUP_ORDER_INT as ORDER
except ImportError:
    raise missing_extra("the ElGamal scheme, which runs up to Python 3.13,", "encrypted") from None

_POINT_BYTES = 65
_SHORT = 256  # words, up to which hashing is quicker than setting up AES


class ElGamal:
    most_askers, most_entries = 1, 2**21

    def encrypt(self, product: Product, vectors: Residues) -> tuple[Message, Decrypt]:
        bits = (vectors[:, :, None] >> np.arange(_width(product)) & 1).reshape(-1, _width(product))
        keys, shared = [_scalar() for _ in range(bits.size)], _scalar()
        pairs = [
            _written(_multiple(key)) + _written(_multiple(key * shared + bit))
            for key, bit in zip(keys, bits.ravel().tolist(), strict=True)
        ]
        return [_written(_multiple(shared)), *pairs], partial(_decrypt, product, keys, bits)

    def multiply(
        self, product: Product, message: Message, matrices: Residues, offsets: Residues
    ) -> Message:
        fresh, factor, modulus, width = _scalar(), _scalar(), product.modulus, _width(product)
        first = _sum(_multiple(fresh), _times(Point(message[0]), factor))
        minus_one, powers = _multiple(-factor), 1 << np.arange(width)[:, None]
        rows, corrections, left = np.ndindex(product.groups, product.inner), [], offsets.copy()
        for start, (group, inner) in zip(range(1, len(message), width), rows, strict=True):
            if_clear = [
                _sum(
                    _times(Point(pair[:_POINT_BYTES]), fresh),
                    _times(Point(pair[_POINT_BYTES:]), factor),
                )
                for pair in message[start : start + width]
            ]
            pads = _pads(if_clear, start, product)
            others = _pads([_sum(point, minus_one) for point in if_clear], start, product)
            row = matrices[0 if product.one_matrix else group, inner]
            corrections.append(_packed(_reduced(powers * row + pads - others, modulus)))
            left[group] -= pads.sum(axis=0)
        return [_written(first), _packed(left % modulus), *corrections]


def _decrypt(product: Product, keys: list[int], bits: Residues, reply: Message) -> Residues:
    first, width = Point(reply[0]), _width(product)
    result = np.frombuffer(reply[1], "<i4").reshape(product.groups, -1).astype(np.int64)
    for place, (own, data) in enumerate(zip(bits, reply[2:], strict=True)):
        points = [_times(first, key) for key in keys[place * width : (place + 1) * width]]
        corrections = np.frombuffer(data, "<i4").reshape(width, -1)[own == 1]
        pads = _pads(points, 1 + place * width, product)
        result[place // product.inner] += pads.sum(axis=0) + corrections.sum(axis=0, dtype=np.int64)
    return result % product.modulus


def _pads(points: list[Point], start: int, product: Product) -> Residues:
    """One row for each key. Reducing 64 bits leaves a bias under 2⁻⁴⁰."""
    hashes = (
        hashlib.shake_128(place.to_bytes(8) + _written(point))
        for place, point in enumerate(points, start)
    )
    if product.outer > _SHORT:
        words = expand([each.digest(SEED_BYTES) for each in hashes], product.outer)
    else:
        words = np.frombuffer(b"".join(each.digest(8 * product.outer) for each in hashes), "<i8")
    return _reduced(words.reshape(len(points), -1), product.modulus)


def _reduced(values: Residues, modulus: int) -> Residues:
    """numpy divides by one number several times faster than it takes remainders."""
    return values - values // modulus * modulus


def _width(product: Product) -> int:
    return (product.bound - 1).bit_length()


def _scalar() -> int:
    return 1 + secrets.randbelow(ORDER - 1)


def _multiple(scalar: int) -> Point:
    return Point.from_valid_secret((scalar % ORDER).to_bytes(32))


def _times(point: Point, scalar: int) -> Point:
    return point.multiply(scalar.to_bytes(32))


def _sum(*points: Point) -> Point:
    return Point.combine_keys(list(points))


def _written(point: Point) -> bytes:
    return point.format(compressed=False)


def _packed(residues: Residues) -> bytes:
    return residues.astype("<i4").tobytes()


SCHEME = ElGamal
