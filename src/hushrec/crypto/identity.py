"""A party's keys: Ed25519 to sign, HPKE (RFC 9180) to seal, and X25519 to agree on secrets.

Every signature and seal is bound to a context, whose first field names its purpose.
"""

import secrets
from functools import cached_property
from typing import Annotated

import msgspec
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from hushrec.crypto.streams import derive, digest
from hushrec.errors import VerificationError

Key = Annotated[bytes, msgspec.Meta(min_length=32, max_length=32)]
SEAL_OVERHEAD = 48  # bytes: the sender's one-time key, and the tag
_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_128_GCM)


def statement(*context: bytes) -> bytes:
    """What is signed, or bound to a seal. The zero byte keeps it from being a checkpoint's text."""
    return b"hushrec 1\0" + digest(*context)


class PublicKeys(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    signing: Key
    sealing: Key
    agreement: Key

    def verify(self, signature: bytes, message: bytes, what: str) -> bytes:
        try:
            Ed25519PublicKey.from_public_bytes(self.signing).verify(signature, message)
        except InvalidSignature:
            raise VerificationError(
                f"{what} is not signed by the pinned key: it was changed, or the pins are out of"
                " date"
            ) from None
        return message

    def seal(self, plain: bytes, context: bytes) -> bytes:
        """Only this party can open it. A seal does not say who made it."""
        return _SUITE.encrypt(plain, self._sealing, context)

    @cached_property
    def _sealing(self) -> X25519PublicKey:
        return X25519PublicKey.from_public_bytes(self.sealing)


class SecretKeys(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    """These never leave the party's machine, except in its own backups."""

    signing: Key
    sealing: Key
    agreement: Key
    lasting: Key  # outlives a rotation: pseudonyms and noise must not change within a round

    @classmethod
    def generate(cls, lasting: bytes | None = None) -> "SecretKeys":
        signing, sealing, agreement, fresh = (secrets.token_bytes(32) for _ in range(4))
        return cls(signing, sealing, agreement, lasting or fresh)

    def __repr__(self) -> str:
        return "<secret keys>"

    @cached_property
    def public(self) -> PublicKeys:
        keys = self._signing, self._sealing, X25519PrivateKey.from_private_bytes(self.agreement)
        return PublicKeys(*(key.public_key().public_bytes_raw() for key in keys))

    def sign(self, message: bytes) -> bytes:
        return self._signing.sign(message)

    def unseal(self, sealed: bytes, context: bytes) -> bytes:
        try:
            return _SUITE.decrypt(sealed, self._sealing, context)
        except InvalidTag:
            raise VerificationError(
                "a sealed message was changed, or is not for this key"
            ) from None

    def agree(self, peer: PublicKeys, *context: bytes) -> bytes:
        """A seed that this party and `peer` both get, and nobody else."""
        own = X25519PrivateKey.from_private_bytes(self.agreement)
        return derive(own.exchange(X25519PublicKey.from_public_bytes(peer.agreement)), *context)

    @cached_property
    def _signing(self) -> Ed25519PrivateKey:
        return Ed25519PrivateKey.from_private_bytes(self.signing)

    @cached_property
    def _sealing(self) -> X25519PrivateKey:
        return X25519PrivateKey.from_private_bytes(self.sealing)
