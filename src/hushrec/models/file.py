"""The model file: arrays and JSON in a safetensors container. docs/model-file.md is the spec."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save
from scipy.sparse import csr_array

from hushrec.data.catalog import Catalog, Item
from hushrec.data.output import read_bytes, save_bytes
from hushrec.errors import InputError
from hushrec.models.card import Card
from hushrec.models.weights import Weights

T = TypeVar("T")
Arrays = dict[str, NDArray[Any]]

FORMAT_VERSION = 1
LARGEST_FILE = 2**31
_FORMAT_KEY = "hushrec-model"
_MODE_PREFIX = "mode."


class Contents(NamedTuple):
    card: Card
    catalog: Catalog
    weights: Weights
    evidence: Arrays  # what the mode fitted the weights to, where that may be kept


def json_array(value: object) -> NDArray[np.uint8]:
    return np.frombuffer(msgspec.json.encode(value), np.uint8)


def from_json_array(array: NDArray[Any], kind: type[T]) -> T:
    try:
        return msgspec.json.decode(array.data, type=kind)
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


def matrix_arrays(name: str, matrix: csr_array) -> Arrays:
    return {
        f"{name}.starts": np.asarray(matrix.indptr, np.int32),
        f"{name}.columns": np.asarray(matrix.indices, np.int32),
        f"{name}.values": matrix.data,
    }


def matrix_from(arrays: Arrays, name: str, width: int, height: int | None = None) -> csr_array:
    """The matrix that `matrix_arrays` stored, checked as far as the compiled loops rely on it."""
    columns, starts = arrays[f"{name}.columns"], arrays[f"{name}.starts"]
    falling = (starts[1:] < starts[:-1]).any()  # a difference could wrap around
    if columns.dtype != np.int32 or starts.dtype != np.int32 or falling:
        raise ValueError("the indices are not rising int32")
    shape = len(starts) - 1 if height is None else height, width
    matrix = csr_array((_floats(arrays[f"{name}.values"]), columns, starts), shape=shape)
    matrix.check_format(full_check=True)
    return matrix


def encode(contents: Contents) -> bytes:
    weights = contents.weights
    arrays: Arrays = {
        _FORMAT_KEY: np.array([FORMAT_VERSION], np.int32),
        "card": json_array(contents.card),
        "catalog": json_array(contents.catalog.items),
        "lean": weights.lean,
        "popularity": weights.popularity,
    }
    arrays |= matrix_arrays("people", weights.people) | matrix_arrays("text", weights.text)
    arrays |= {_MODE_PREFIX + name: array for name, array in contents.evidence.items()}
    return save({name: np.ascontiguousarray(array) for name, array in arrays.items()})


@contextmanager
def checking(source: object) -> Iterator[None]:
    """Report whatever is found wrong with a file's arrays as damage to it."""
    try:
        yield
    except (SafetensorError, LookupError, TypeError, ValueError):
        raise InputError(
            f"{source}: this is not a hushrec model, or it is damaged; copy or train it again"
        ) from None


def decode(data: bytes, source: object) -> Contents:
    with checking(source):
        arrays = load(data)
        version = arrays[_FORMAT_KEY].item()
        if version <= FORMAT_VERSION:
            return _contents(arrays)
    raise InputError(f"{source}: a newer hushrec wrote this model (format {version}); upgrade")


def write(path: str | os.PathLike[str], contents: Contents) -> None:
    if len(data := encode(contents)) > LARGEST_FILE:
        raise InputError(f"{path}: a model of over 2 GiB could not be opened; train on fewer items")
    save_bytes(path, data)


def read(path: str | os.PathLike[str]) -> Contents:
    return decode(read_bytes(path, "a model that `hushrec train` wrote", LARGEST_FILE), path)


def _contents(arrays: Arrays) -> Contents:
    """Check everything that the compiled loops rely on."""
    items = from_json_array(arrays["catalog"], list[Item])
    catalog, size = Catalog(items), len(items)
    if not items or catalog.items != items:
        raise ValueError("the catalog is empty or unsorted")
    lean, popularity = (_floats(arrays[name]).reshape(size) for name in ("lean", "popularity"))
    people, text = (matrix_from(arrays, name, size, size) for name in ("people", "text"))
    evidence = {
        name.removeprefix(_MODE_PREFIX): array
        for name, array in arrays.items()
        if name.startswith(_MODE_PREFIX)
    }
    card = from_json_array(arrays["card"], Card)
    return Contents(card, catalog, Weights(people, text, lean, popularity), evidence)


def _floats(array: NDArray[Any]) -> NDArray[np.float32]:
    if array.dtype != np.float32 or not np.isfinite(array).all():
        raise ValueError("the weights are not finite float32")
    return array
