"""What is sealed and signed when the parties run on different machines.

A device seals each part to its node, bound to the round, the site, the ticket and the upload id.
A node seals each letter under a key that serves only from it to that peer. All three sign each
notice and each release.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, reduce
from operator import or_
from typing import Any

import msgspec
import numpy as np

from hushrec.crypto.boxes import lock, unlock
from hushrec.crypto.identity import SEAL_OVERHEAD, SecretKeys, statement
from hushrec.crypto.streams import SEED_BYTES, derive
from hushrec.errors import InputError, VerificationError
from hushrec.protocols.network import Network, Party
from hushrec.protocols.shares.keys import NodeKeys
from hushrec.protocols.shares.messages import NODES, Letter, Message, Part
from hushrec.protocols.shares.notice import Notice
from hushrec.protocols.shares.release import Release
from hushrec.protocols.shares.upload import Upload, first_bytes


class Sealed(Message, frozen=True):
    """A letter between nodes, as the site that relays it sees it."""

    box: bytes


class SignedNotice(msgspec.Struct, frozen=True):
    notice: Notice
    signatures: list[bytes]

    def verified(self, network: Network) -> Notice:
        _verify_all(network, self.signatures, notice_statement(network, self.notice), "the notice")
        return self.notice


class SignedRelease(msgspec.Struct, frozen=True):
    notice: Notice
    release: Release
    signatures: list[bytes]

    def verified(self, network: Network) -> Release:
        signed = release_statement(network, self.notice, self.release)
        _verify_all(network, self.signatures, signed, "the release")
        return self.release


_MESSAGES = reduce(or_, Message.__subclasses__())
_LETTERS = list[tuple[int, int, _MESSAGES]]  # type: ignore[valid-type]


def encode(value: object) -> bytes:
    """MessagePack, with a release's totals as little-endian float32."""
    return msgspec.msgpack.encode(value, enc_hook=lambda array: array.astype("<f4").tobytes())


def decode(data: bytes, kind: Any) -> Any:
    try:
        return _decoder(kind).decode(data)
    except (ValueError, TypeError, RecursionError):
        raise InputError("a message is malformed; check that all parties run one release") from None


def encode_letters(letters: Sequence[Letter]) -> bytes:
    return encode([(letter.sender, letter.to, letter.body) for letter in letters])


def decode_letters(data: bytes) -> list[Letter]:
    return [Letter(*fields) for fields in decode(data, _LETTERS)]


def notice_statement(network: Network, notice: Notice) -> bytes:
    return statement(b"notice", network.id, notice.digest)


def release_digest(release: Release) -> bytes:
    return hashlib.sha256(encode(release)).digest()


def release_statement(network: Network, notice: Notice, release: Release) -> bytes:
    return statement(b"release", network.id, notice.digest, release_digest(release))


def seal_upload(network: Network, site: str, notice: Notice, upload: Upload) -> list[bytes]:
    return [
        seal_part(node, site, notice, part)
        for node, part in zip(network.nodes, upload, strict=True)
    ]


def seal_part(node: Party, site: str, notice: Notice, part: Part) -> bytes:
    return node.keys.seal(part.first + part.second, _part_context(site, notice, part))


def sealed_sizes(notice: Notice) -> list[int]:
    return [SEAL_OVERHEAD + first_bytes(node, notice) + SEED_BYTES for node in NODES]


class Mailroom:
    """One node's seals."""

    def __init__(self, keys: SecretKeys, network: Network) -> None:
        self._keys, self._network = keys, network
        self.node = [node.keys for node in network.nodes].index(keys.public)
        self._peers = [peer for peer in NODES if peer != self.node]
        self._letter_keys = {
            way: self._agreed(peer, b"letters from %d to %d" % way)
            for peer in self._peers
            for way in ((self.node, peer), (peer, self.node))
        }

    def node_keys(self) -> NodeKeys:
        shared = {peer: self._agreed(peer, b"masks") for peer in self._peers}
        return NodeKeys(self.node, derive(self._keys.lasting, b"noise"), shared)

    def unseal_part(self, site: str, notice: Notice, part: Part) -> Part:
        """On its way, a part holds its sealed pieces in `first`. A bad seal leaves it empty."""
        try:
            plain = self._keys.unseal(part.first, _part_context(site, notice, part))
        except VerificationError:
            plain = b""
        return Part(part.ticket, part.upload, plain[:-SEED_BYTES], plain[-SEED_BYTES:])

    def seal(self, letter: Letter) -> Letter:
        box = lock(self._letter_keys[letter.sender, letter.to], encode(letter.body))
        return Letter(letter.sender, letter.to, Sealed(letter.body.round, box))

    def unseal(self, letter: Letter) -> Letter:
        sealed, key = letter.body, self._letter_keys.get((letter.sender, letter.to))
        if key and letter.to == self.node and isinstance(sealed, Sealed):
            with suppress(VerificationError):
                return Letter(letter.sender, letter.to, decode(unlock(key, sealed.box), _MESSAGES))
        raise VerificationError(
            "a letter is not from that peer to this node: it was changed, or the pins are out of"
            " date"
        )

    def _agreed(self, peer: int, purpose: bytes) -> bytes:
        return self._keys.agree(self._network.nodes[peer].keys, purpose, self._network.id)


@cache
def _decoder(kind: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind, dec_hook=lambda _, b: np.frombuffer(b, "<f4"))


def _part_context(site: str, notice: Notice, part: Part) -> bytes:
    """Without this binding, a site could count one person many times under other tickets."""
    return statement(b"part", notice.digest, site.encode(), part.ticket, part.upload)


def _verify_all(network: Network, signatures: list[bytes], signed: bytes, what: str) -> None:
    if len(signatures) != len(NODES):
        raise VerificationError(f"{what} must carry the signatures of all three nodes")
    for node, signature in zip(network.nodes, signatures, strict=True):
        node.keys.verify(signature, signed, what)
