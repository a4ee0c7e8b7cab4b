"""Authenticated encryption under a secret key: AES-GCM, with a random nonce in front."""

import secrets

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from hushrec.errors import VerificationError

_NONCE_BYTES = 12


def lock(key: bytes, plain: bytes, context: bytes = b"") -> bytes:
    nonce = secrets.token_bytes(_NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, plain, context)


def unlock(key: bytes, box: bytes, context: bytes = b"") -> bytes:
    try:
        return AESGCM(key).decrypt(box[:_NONCE_BYTES], memoryview(box)[_NONCE_BYTES:], context)
    except (InvalidTag, ValueError):
        raise VerificationError("this was changed, or is not from this site") from None
