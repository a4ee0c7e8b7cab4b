"""The file that holds a round's large pieces, which a database would write several times over.

Each piece is encrypted under a key of its own, which only the database holds. So a piece exists
from the commit of its key until that is deleted, and the file needs no transactions or wiping.
"""

import errno
import mmap
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from hushrec.crypto.streams import fresh_seeds
from hushrec.errors import UnavailableError

NAME = "shares-1.bin"  # the number is the format's version
TAG_BYTES = 16
_BLOCK = 4096  # what a write past the system's cache must be aligned to
_NONCE = bytes(12)  # a key serves once


class ShareFile:
    def __init__(self, folder: Path) -> None:
        self._path = folder / NAME
        self._buffer = mmap.mmap(-1, _BLOCK)  # aligned, and kept: fresh pages cost more than AES

    @property
    def size(self) -> int:
        return self._path.stat().st_size if self._path.exists() else 0

    def append(self, pieces: Sequence[bytes]) -> list[tuple[int, bytes]]:
        """Each piece's place and key. They are on disk when it returns."""
        start, keys = _aligned(self.size), fresh_seeds(len(pieces))
        length = _aligned(sum(len(piece) + TAG_BYTES for piece in pieces))
        if length > len(self._buffer):
            self._buffer = mmap.mmap(-1, length)
        view, places, end = memoryview(self._buffer), [], 0
        for piece, key in zip(pieces, keys, strict=True):
            begin, end = end, end + len(piece) + TAG_BYTES
            AESGCM(key).encrypt_into(_NONCE, piece, None, view[begin:end])
            places.append(start + begin)
        with _reported():
            self._write(view[:length], start)
        return list(zip(places, keys, strict=True))

    def read(self, place: int, key: bytes, length: int) -> bytes:
        with _reported(), self._path.open("rb", buffering=0) as file:
            sealed = os.pread(file.fileno(), length + TAG_BYTES, place)
        try:
            return AESGCM(key).decrypt(_NONCE, sealed, None)
        except InvalidTag:
            raise UnavailableError(
                f"{NAME} is damaged; stop the node, delete that file and start it again, and it"
                " takes its shares back from its peers"
            ) from None

    def delete(self) -> None:
        self._path.unlink(missing_ok=True)

    def _write(self, data: memoryview, start: int) -> None:
        """Past the cache where the file system allows it: that takes a tenth of the CPU time."""
        flags = os.O_WRONLY | os.O_CREAT
        try:
            _write_through(self._path, flags | getattr(os, "O_DIRECT", 0), data, start)
        except OSError as error:
            if error.errno != errno.EINVAL:
                raise
            _write_through(self._path, flags, data, start)
        if not start:  # the file's name must be on disk too
            _write_through(self._path.parent, os.O_RDONLY, data[:0], 0)


def _write_through(path: Path, flags: int, data: memoryview, start: int) -> None:
    descriptor = os.open(path, flags, 0o600)
    try:
        while data:
            written = os.pwrite(descriptor, data, start)
            data, start = data[written:], start + written
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _aligned(size: int) -> int:
    return -(-size // _BLOCK) * _BLOCK


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnavailableError(
            f"{NAME} cannot be used ({error.strerror}); check the node's disk, and restart it"
        ) from None
