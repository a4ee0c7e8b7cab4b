"""Our own files: read up to a limit, and written whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hushrec.errors import InputError


def read_bytes(path: str | os.PathLike[str], wanted: str, limit: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            pieces = [file.read()] if 0 < size <= limit else []
            while size <= limit and (piece := file.read(1 << 20)):  # a pipe states no size
                pieces.append(piece)
                size += len(piece)
        if size > limit:
            raise InputError(f"{path}: this is over {limit:,} bytes; name {wanted}")
        return b"".join(pieces)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); name {wanted}") from None


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a file, readable by its owner alone, that takes `path`'s place if all goes well."""
    target = Path(path).resolve()
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: this is not a regular file; name a file to write")
        with tempfile.TemporaryDirectory(prefix=".hushrec-", dir=target.parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}); choose a folder that exists, is yours"
            " and has room"
        ) from None


def save_bytes(path: str | os.PathLike[str], data: bytes, *, public: bool = False) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data)
        if public:
            draft.chmod(0o644)
