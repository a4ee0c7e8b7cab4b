"""The small JSON files that hold keys, cards, networks and a device's state."""

import os
from typing import Any

import msgspec

from hushrec.data.output import read_bytes, save_bytes
from hushrec.errors import InputError

_LARGEST = 64 << 20


def read_document(path: str | os.PathLike[str], kind: Any, wanted: str) -> Any:
    # An editor, or a mail program, may have saved it with a byte-order mark.
    data = read_bytes(path, wanted, _LARGEST).removeprefix(b"\xef\xbb\xbf")
    try:
        return msgspec.json.decode(data, type=kind)
    except ValueError as error:
        raise InputError(f"{path}: {error}; this should be {wanted}") from None
    except RecursionError:
        raise InputError(f"{path}: this is nested too deeply; it should be {wanted}") from None


def write_document(path: str | os.PathLike[str], value: object, *, public: bool = False) -> None:
    save_bytes(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n", public=public)
