"""Paillier with a 2,048-bit key, from python-paillier, with many results in each reply.

A result is computed over the integers, so a wide random multiple of the modulus hides all of it
but its residue.
"""

import secrets
from functools import cached_property, partial
from typing import Any

import numpy as np

from hushrec.crypto.homomorphic.scheme import Decrypt, Message, Product, Residues
from hushrec.errors import missing_extra

try:
    import phe
    from gmpy2 import mpz, powmod
except ImportError:
    raise missing_extra("the Paillier scheme", "paillier") from None

KEY_BITS = 2048
_HIDING_BITS = 48


class Paillier:
    most_askers, most_entries = 1, 2**26

    @cached_property
    def _secret(self) -> Any:
        return phe.generate_paillier_keypair(n_length=KEY_BITS)[1]

    def encrypt(self, product: Product, vectors: Residues) -> tuple[Message, Decrypt]:
        public = self._secret.public_key
        ciphers = [
            public.raw_encrypt(value, r_value=1) * self._randomiser() % public.nsquare
            for value in vectors.ravel().tolist()
        ]
        return list(map(_written, [public.n, *ciphers])), partial(self._decrypt, product)

    def multiply(
        self, product: Product, message: Message, matrices: Residues, offsets: Residues
    ) -> Message:
        public, reply = phe.PaillierPublicKey(int.from_bytes(message[0])), []
        square, (width, starts) = mpz(public.nsquare), _packing(product)
        for group in range(product.groups):
            own = message[1 + group * product.inner :][: product.inner]
            matrix = matrices[0 if product.one_matrix else group]
            totals = _dot([mpz(int.from_bytes(data)) for data in own], matrix, square)
            for start in starts:
                packed, masks = mpz(1), 0
                for place in reversed(range(product.outer)[start : start + starts.step]):
                    packed = powmod(packed, 1 << width, square) * totals[place] % square
                    mask = secrets.randbelow((1 << width - 1) // product.modulus) * product.modulus
                    masks = (masks << width) + mask + int(offsets[group, place])
                reply.append(_written(packed * public.raw_encrypt(masks) % square))
        return reply

    def _decrypt(self, product: Product, reply: Message) -> Residues:
        width, starts = _packing(product)
        values = [
            (packed >> place * width & (1 << width) - 1) % product.modulus
            for packed in (self._secret.raw_decrypt(int.from_bytes(data)) for data in reply)
            for place in range(starts.step)
        ]
        return np.array(values).reshape(product.groups, -1)[:, : product.outer]

    def _randomiser(self) -> Any:
        """A uniform n-th power, as rⁿ is. Knowing the primes makes it several times cheaper."""
        p, q = self._secret.p, self._secret.q
        at_p, at_q = (powmod(1 + secrets.randbelow(r - 1), r, r * r) for r in (p, q))
        return at_p + (at_q - at_p) * self._recombiner

    @cached_property
    def _recombiner(self) -> Any:
        """0 modulo p², and 1 modulo q²."""
        secret = self._secret
        return secret.psquare * powmod(secret.psquare, -1, secret.qsquare)


def _packing(product: Product) -> tuple[int, range]:
    """The bits that a result takes, and the first result of each ciphertext."""
    width = (product.inner * product.bound * product.modulus).bit_length() + _HIDING_BITS + 1
    return width, range(0, product.outer, (KEY_BITS - 1) // width)


def _dot(ciphers: list[Any], matrix: Residues, square: Any) -> list[Any]:
    """Each column's encrypted total, a few bits at a time from tables of powers (Straus 1964)."""
    bits = min(max(matrix.shape[1].bit_length() - 1, 1), 8)
    shifts = range(0, max(int(matrix.max()).bit_length(), 1), bits)
    partial_totals = [[mpz(1)] * matrix.shape[1] for _ in shifts]
    for cipher, row in zip(ciphers, matrix, strict=True):
        powers = [mpz(1)]
        while len(powers) < 1 << bits:
            powers.append(powers[-1] * cipher % square)
        for shift, totals in zip(shifts, partial_totals, strict=True):
            digits = (row >> shift & (1 << bits) - 1).tolist()
            totals[:] = [t * powers[d] % square for t, d in zip(totals, digits, strict=True)]
    result = partial_totals.pop()
    for totals in reversed(partial_totals):
        pairs = zip(result, totals, strict=True)
        result = [powmod(high, 1 << bits, square) * low % square for high, low in pairs]
    return result


def _written(number: Any) -> bytes:
    return int(number).to_bytes(KEY_BITS // 4)


SCHEME = Paillier
