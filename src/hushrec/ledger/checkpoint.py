"""A log's size and root as a signed note (c2sp.org/tlog-checkpoint and c2sp.org/signed-note)."""

import hashlib
import re
from base64 import b64decode, b64encode
from typing import NamedTuple

from hushrec.crypto.identity import PublicKeys, SecretKeys
from hushrec.errors import VerificationError

_BASE64 = r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"
_LINE = r"[^\0-\x1f\ud800-\udfff]+"  # valid UTF-8, without control characters
_LONGEST = 1 << 16  # characters: room for hundreds of witnesses
_NOTE = re.compile(
    rf"(?P<text>(?P<origin>{_LINE})\n(?P<size>0|[1-9][0-9]{{0,17}})\n"
    rf"(?P<root>[A-Za-z0-9+/]{{43}}=)\n(?:{_LINE}\n)*)\n"
    rf"(?P<signatures>(?:— [^\s+]+ {_BASE64}\n)+)"
)


class Checkpoint(NamedTuple):
    origin: str
    size: int
    root: bytes

    def signed(self, keys: SecretKeys) -> str:
        text = f"{self.origin}\n{self.size}\n{b64encode(self.root).decode()}\n"
        signature = _key_id(self.origin, keys.public) + keys.sign(text.encode())
        return f"{text}\n— {self.origin} {b64encode(signature).decode()}\n"


def parse_checkpoint(note: str) -> Checkpoint:
    """Read a note without checking its signature: for one that was verified when it was saved."""
    fields = _fields(note)
    return Checkpoint(fields["origin"], int(fields["size"]), b64decode(fields["root"]))


def verify_checkpoint(note: str, origin: str, keys: PublicKeys) -> Checkpoint:
    """Signatures by other keys, such as a witness's, are passed over."""
    fields, key_id = _fields(note), _key_id(origin, keys)
    lines = (line.split(" ")[1:] for line in fields["signatures"].splitlines())
    named = (b64decode(signature) for name, signature in lines if name == origin)
    signature = next((found[4:] for found in named if found[:4] == key_id), b"")
    keys.verify(signature, fields["text"].encode(), "the checkpoint")
    if fields["origin"] != origin:
        raise VerificationError(f"the checkpoint is not for the log {origin}")
    return parse_checkpoint(note)


def _fields(note: str) -> re.Match[str]:
    if len(note) <= _LONGEST and (found := _NOTE.fullmatch(note)):
        return found
    raise VerificationError("this is not a checkpoint: keep one exactly as it was served")


def _key_id(name: str, keys: PublicKeys) -> bytes:
    return hashlib.sha256(name.encode() + b"\n\1" + keys.signing).digest()[:4]
