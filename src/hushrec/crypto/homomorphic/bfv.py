"""BFV, from Microsoft SEAL: 8,192 products at a time, with no rotations.

The slots hold a tile of groups × inner × outer. Tiles along `inner` are added under encryption.
What is left of that sum within a tile is added after decryption, each term under its own mask.

A ciphertext's noise depends on the matrix, and the key's owner could read it. So each reply gets a
fresh encryption added, and is then switched to a modulus 2¹²⁰ times smaller, which rounds that
noise away (de Castro, Juvekar and Vaikuntanathan 2021).
"""

import tempfile
from functools import cache, partial
from itertools import product as pairs_of
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from hushrec.crypto.homomorphic.scheme import Decrypt, Message, Product, Residues
from hushrec.crypto.streams import Stream
from hushrec.errors import missing_extra

try:
    import tenseal.sealapi as seal
except ImportError:
    raise missing_extra("the BFV scheme", "encrypted") from None

SLOTS = 8192
_PRIME_BITS = [36, 60, 60, 60]  # replies keep the first, and SEAL reserves the last
# The relative costs of sending a tile, replying with one, encoding one and multiplying by it
_SEND, _REPLY, _ENCODE, _MULTIPLY = 20, 26, 3, 1

Tile = tuple[int, int, int]


class _Ring:
    """SEAL's tools for one plain modulus."""

    def __init__(self, modulus: int) -> None:
        parameters = seal.EncryptionParameters(seal.SCHEME_TYPE.BFV)
        parameters.set_poly_modulus_degree(SLOTS)
        parameters.set_coeff_modulus(seal.CoeffModulus.Create(SLOTS, _PRIME_BITS))
        parameters.set_plain_modulus(modulus)
        self.context = seal.SEALContext(parameters, True, seal.SEC_LEVEL_TYPE.TC128)
        self.evaluator, self.encoder = seal.Evaluator(self.context), seal.BatchEncoder(self.context)

    def encode(self, part: Residues, tile: Tile) -> Any:
        """`part` may be cut short at an edge, which leaves zeros."""
        slots, plain = np.zeros(tile, np.int64), seal.Plaintext()
        slots[tuple(map(slice, part.shape))] = part
        self.encoder.encode(slots.ravel().tolist(), plain)
        return plain


_ring = cache(_Ring)


class Bfv:
    most_askers, most_entries = 32, 2**26

    def __init__(self) -> None:
        self._own: dict[int, Any] = {}  # by modulus
        self._theirs: dict[int, Any] = {}
        # SEAL reads and writes only files. Ciphertexts and public keys pass through this one.
        self._folder = tempfile.TemporaryDirectory(prefix="hushrec-")
        self._file = Path(self._folder.name, "passing")

    def __del__(self) -> None:
        self._folder.cleanup()

    def encrypt(self, product: Product, vectors: Residues) -> tuple[Message, Decrypt]:
        ring, tile, message = _ring(product.modulus), _tile(product), [b""]
        if product.modulus not in self._own:
            keys, public = seal.KeyGenerator(ring.context), seal.PublicKey()
            keys.create_public_key(public)
            self._own[product.modulus], message = keys, [self._saved(public)]
        secret = self._own[product.modulus].secret_key()
        encryptor = seal.Encryptor(ring.context, secret)
        spread = np.broadcast_to(vectors[:, :, None], (*vectors.shape, tile[2]))
        all_groups, all_inner, _ = _cuts(product, tile)
        for inner, groups in pairs_of(all_inner, all_groups):
            plain = ring.encode(spread[groups, inner], tile)
            message.append(self._saved(encryptor.encrypt_symmetric(plain)))
        return message, partial(self._decrypt, product, seal.Decryptor(ring.context, secret))

    def multiply(
        self, product: Product, message: Message, matrices: Residues, offsets: Residues
    ) -> Message:
        ring, tile = _ring(product.modulus), _tile(product)
        if message[0]:
            public = self._loaded(seal.PublicKey(), ring, message[0])
            self._theirs[product.modulus] = seal.Encryptor(ring.context, public)
        vectors = [self._loaded(seal.Ciphertext(), ring, data) for data in message[1:]]
        for cipher in vectors:
            ring.evaluator.transform_to_ntt_inplace(cipher)
        all_groups, _, all_outer = _cuts(product, tile)
        return [
            self._reply(product, total, offsets[groups, outer])
            for outer in all_outer
            for groups, total in zip(
                all_groups, _totals(product, vectors, matrices[:, :, outer]), strict=True
            )
        ]

    def _reply(self, product: Product, total: Any, offsets: Residues) -> bytes:
        ring, tile = _ring(product.modulus), _tile(product)
        shape = offsets.shape[0], tile[1], offsets.shape[1]
        masks = Stream().below(product.modulus, int(np.prod(shape))).reshape(shape)
        masks[:, 0] = (offsets - masks[:, 1:].sum(axis=1)) % product.modulus
        reply = seal.Ciphertext()
        self._theirs[product.modulus].encrypt(ring.encode(masks, tile), reply)
        if total is not None:
            ring.evaluator.transform_from_ntt_inplace(total)
            ring.evaluator.add_inplace(reply, total)
        ring.evaluator.mod_switch_to_inplace(reply, ring.context.last_parms_id())
        return self._saved(reply)

    def _decrypt(self, product: Product, decryptor: Any, reply: Message) -> Residues:
        ring, tile, plain = _ring(product.modulus), _tile(product), seal.Plaintext()
        result = np.empty((product.groups, product.outer), np.int64)
        all_groups, _, all_outer = _cuts(product, tile)
        for (outer, groups), data in zip(pairs_of(all_outer, all_groups), reply, strict=True):
            decryptor.decrypt(self._loaded(seal.Ciphertext(), ring, data), plain)
            slots = np.array(ring.encoder.decode_uint64(plain)[: np.prod(tile)]).reshape(tile)
            part = result[groups, outer]
            part[:] = slots.sum(axis=1)[: part.shape[0], : part.shape[1]]
        return result % product.modulus

    def _saved(self, thing: Any) -> bytes:
        self._file.unlink(missing_ok=True)  # truncating would make the file system flush it
        thing.save(str(self._file))
        return self._file.read_bytes()

    def _loaded(self, thing: Any, ring: _Ring, data: bytes) -> Any:
        self._file.unlink(missing_ok=True)
        self._file.write_bytes(data)
        thing.load(ring.context, str(self._file))
        return thing


def _totals(product: Product, vectors: list[Any], matrices: Residues) -> list[Any]:
    """For one tile of `outer`, each tile of groups' sum. None stands for zero, as SEAL has none."""
    ring, tile = _ring(product.modulus), _tile(product)
    all_groups, all_inner, _ = _cuts(product, tile)
    totals: list[Any] = [None] * len(all_groups)
    term, ciphers, plain = seal.Ciphertext(), iter(vectors), None
    for inner, (place, groups) in pairs_of(all_inner, enumerate(all_groups)):
        if not product.one_matrix:
            plain = _factor(ring, matrices[groups, inner], tile)
        elif place == 0:
            part = matrices[0, inner]
            plain = _factor(ring, np.broadcast_to(part, (tile[0], *part.shape)), tile)
        cipher = next(ciphers)
        if plain is None:
            continue
        ring.evaluator.multiply_plain(cipher, plain, term)
        if totals[place] is None:
            totals[place], term = term, seal.Ciphertext()
        else:
            ring.evaluator.add_inplace(totals[place], term)
    return totals


def _factor(ring: _Ring, part: Residues, tile: Tile) -> Any:
    if not part.any():
        return None
    plain = ring.encode(part, tile)
    ring.evaluator.transform_to_ntt_inplace(plain, ring.context.first_parms_id())
    return plain


def _cuts(product: Product, tile: Tile) -> list[list[slice]]:
    """Where the tiles lie along groups, inner and outer."""
    return [
        [slice(start, start + step) for start in range(0, size, step)]
        for size, step in zip(product, tile, strict=False)
    ]


@cache
def _tile(product: Product) -> Tile:
    """The cheapest. Larger along one side means fewer tiles across it, and more of the others."""

    def cost(tile: Tile) -> int:
        groups, inner, outer = (
            ceil(size / step) for size, step in zip(product, tile, strict=False)
        )
        encoded = inner * outer * (1 if product.one_matrix else groups)
        passed = groups * (_SEND * inner + _REPLY * outer)
        return passed + _ENCODE * encoded + _MULTIPLY * groups * inner * outer

    def steps(size: int) -> list[int]:
        return sorted({ceil(size / count) for count in range(1, size + 1)})

    tiles = (
        (min(SLOTS // (inner * outer), product.groups), inner, outer)
        for inner, outer in pairs_of(steps(product.inner), steps(product.outer))
        if inner * outer <= SLOTS
    )
    return min(tiles, key=cost)


SCHEME = Bfv
