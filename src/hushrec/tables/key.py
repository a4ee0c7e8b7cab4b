"""The secret key behind pseudonyms. The same key gives the same pseudonyms on any later day."""

import os
import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.hazmat.primitives import hashes, hmac

from hushrec.crypto.streams import derive
from hushrec.data.files import as_utf8
from hushrec.data.output import read_bytes
from hushrec.errors import InputError

_PREFIX = "hushrec-table-key-1"
_WRITTEN = re.compile(rf"{_PREFIX}:([0-9a-f]{{64}}):([0-9a-f]{{8}})")
_WANTED = "a key that `hushrec table key` wrote"


@dataclass(frozen=True)
class Key:
    secret: bytes = field(repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.secret, bytes) or len(self.secret) != 32:
            raise InputError("a key is 32 random bytes; make one with Key.new()")

    @classmethod
    def new(cls) -> "Key":
        return cls(secrets.token_bytes(32))

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Key":
        """The fingerprint is checked, since a mistyped key would change every pseudonym."""
        data = read_bytes(path, _WANTED, 4096)
        text = b"".join(as_utf8(str(path), [data], None)).decode() if data.strip() else ""
        found = _WRITTEN.fullmatch("".join(text.split()).lower())
        if not found or (key := cls(bytes.fromhex(found[1]))).fingerprint != found[2]:
            raise InputError(f"{path}: this is not {_WANTED}, or it is damaged; copy it again")
        return key

    def save(self, path: str | os.PathLike[str]) -> None:
        """Never over another file: a lost key is a lost link to every earlier pseudonym."""
        try:
            Path(path).touch(0o600, exist_ok=False)
            Path(path).write_text(f"{_PREFIX}:{self.secret.hex()}:{self.fingerprint}\n")
        except OSError as error:
            raise InputError(
                f"{path}: cannot be written ({error.strerror}); name a new file"
            ) from None

    @property
    def fingerprint(self) -> str:
        """Tells keys apart, and is safe to show."""
        return derive(self.secret, b"table key fingerprint").hex()[:8]

    def pseudonyms(self, scope: str, ids: Iterable[str]) -> list[str]:
        """HMAC-SHA-256, cut to 128 bits. The letter stops a spreadsheet from seeing a number."""
        own = derive(self.secret, b"table pseudonyms 1", scope.encode())
        keyed, found = hmac.HMAC(own, hashes.SHA256()).copy, []  # a copy is faster than a new one
        for id_ in ids:
            mac = keyed()
            mac.update(id_.encode())
            found.append(id_ and "h" + mac.finalize()[:16].hex())
        return found
