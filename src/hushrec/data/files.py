"""A file's bytes, and its text as UTF-8, a piece at a time so that memory need not hold it."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import charset_normalizer

from hushrec.errors import InputError

MAX_FILE_BYTES = 2**31
PIECE_BYTES = 2**22
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_pieces(name: str, *, limited: bool = True) -> Iterator[bytes]:
    """The content of a file, with gzip undone. Whoever will hold it all asks for it `limited`."""
    path, size = Path(name).expanduser(), 0
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            stored = path.stat().st_size
            while piece := file.read(PIECE_BYTES):
                size += len(piece)
                if limited and max(size, stored) > MAX_FILE_BYTES:
                    raise InputError(
                        f"{name}: holds over 2 GiB; export fewer columns or a shorter period"
                    )
                yield piece
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{name}: not a complete gzip file; copy or compress it again") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}; check the path") from None


def write_pieces(path: Path, pieces: Iterable[bytes]) -> None:
    try:
        with path.open("wb") as file:
            file.writelines(pieces)
    except OSError as error:
        raise no_room(error) from None


def no_room(error: OSError) -> InputError:
    return InputError(f"a temporary file failed ({error.strerror}); set TMPDIR to a roomier folder")


def as_utf8(name: str, pieces: Iterable[bytes], encoding: str | None) -> Iterator[bytes]:
    """Text with a line feed at the end of each line. A piece ends with a line, if it holds one."""
    newlines, rest, blank = io.IncrementalNewlineDecoder(None, translate=True), "", True
    for text in _decoded(name, pieces, encoding):
        if "\0" in text:
            raise InputError(f"{name}: not text; unpack it, correct its suffix, or give --encoding")
        if blank:
            text = text.removeprefix("\ufeff")
            blank = not text.strip()
        text = rest + newlines.decode(text)
        end = text.rfind("\n") + 1 or (len(text) if len(text) > PIECE_BYTES else 0)
        yield text[:end].encode(errors="replace")
        rest = text[end:]
    if blank:
        raise InputError(f"{name}: the file is empty, with no events or items; export it again")
    yield (rest + newlines.decode("", final=True)).encode(errors="replace")


def _decoded(name: str, pieces: Iterable[bytes], declared: str | None) -> Iterator[str]:
    """Without a declared encoding, the first piece that is not plain ASCII settles it."""
    decoder, line = None if declared is None else _decoder(declared), 1
    pieces = iter(pieces)
    try:
        for piece in pieces:
            if decoder is None and not piece.isascii():
                more = b""  # up to the end of a line, since it may have ended within a character
                while b"\n" not in more and len(piece) < 2**23 and (more := next(pieces, b"")):
                    piece += more
                decoder = _decoder(_detected(piece, is_last=not more))
            yield piece.decode() if decoder is None else decoder.decode(piece)
            line += piece.count(b"\n")
        yield "" if decoder is None else decoder.decode(b"", final=True)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        if declared:
            problem = f"not {declared} text; change --encoding"
        else:
            problem = "not UTF-8, UTF-16 or Windows-1252 text throughout; give --encoding"
        raise InputError(f"{name}, line {line}: {problem}") from None


def _detected(piece: bytes, *, is_last: bool) -> str:
    end = len(piece) if is_last else piece.rfind(b"\n")
    whole_lines = piece[: end + end % 2]  # in UTF-16 of either byte order too
    # Ids look like noise, so the first encoding that fits wins, however odd its text is.
    matches = charset_normalizer.from_bytes(whole_lines, cp_isolation=_ENCODINGS, threshold=100)
    return min((match.encoding for match in matches), key=_ENCODINGS.index, default="utf_8")


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "a".encode(encoding)  # refuses codecs that are not for text, such as zip
        return codecs.getincrementaldecoder(encoding)()
    except (LookupError, ValueError):
        raise InputError(f"--encoding {encoding!r} is unknown; try utf-8 or cp1252") from None
