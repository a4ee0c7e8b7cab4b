"""A file's bytes, and its text as UTF-8, which takes less memory than a Python string."""

import codecs
import gzip
import re
import zlib
from pathlib import Path

import charset_normalizer

from hushrec.errors import InputError

MAX_FILE_BYTES = 2**31
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_bytes(name: str) -> bytes:
    """The content of a file, with gzip undone."""
    path = Path(name).expanduser()
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1) if path.stat().st_size <= MAX_FILE_BYTES else None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{name}: not a complete gzip file; copy or compress it again") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}; check the path") from None
    if data is None or len(data) > MAX_FILE_BYTES:
        raise InputError(f"{name}: holds over 2 GiB; export fewer columns or a shorter period")
    return data


def read_utf8(name: str, encoding: str | None) -> bytes:
    """The text of a file, with a line feed at the end of each line."""
    text = read_bytes(name)
    text = _detected(name, text) if encoding is None else _declared(name, text, encoding)
    text = text.removeprefix(codecs.BOM_UTF8)
    if b"\0" in text:
        raise InputError(f"{name}: not text; unpack it, correct its suffix, or give --encoding")
    if not text or text.isspace():
        raise InputError(f"{name}: the file is empty, with no events or items; export it again")
    return re.sub(rb"\r(?!\n)", b"\n", text).replace(b"\r", b"") if b"\r" in text else text


def _detected(name: str, data: bytes) -> bytes:
    # Ids look like noise, so the first encoding that fits wins, however odd its text is.
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=100)
    if not matches:
        raise InputError(f"{name}: not UTF-8, UTF-16 or Windows-1252 text; give --encoding")
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding))
    return data if match.encoding == "utf_8" else str(match).encode()


def _declared(name: str, data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except LookupError:
        raise InputError(f"--encoding {encoding!r} is unknown; try utf-8 or cp1252") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: not {encoding} text; change --encoding") from None
