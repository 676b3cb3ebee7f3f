"""Names for the array types that cross module boundaries, and their stored form."""

import io
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from typing import IO, Any, TypeVar, get_args, get_type_hints

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]
Stored = TypeVar("Stored")
Writer = Callable[[IO[bytes]], object]


def written(write: Writer) -> bytes:
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def npz_writer(arrays: Mapping[str, Array]) -> Writer:
    """Named arrays as one npz document, which never holds a pickle."""
    return lambda file: np.savez(file, allow_pickle=False, **arrays)


def pack(arrays: Mapping[str, Array]) -> bytes:
    return written(npz_writer(arrays))


def unpack(data: bytes) -> Arrays:
    with np.load(io.BytesIO(data), allow_pickle=False) as stored:
        return dict(stored)


def pack_words(words: Iterable[str]) -> Array:
    """As UTF-8 lines in a uint8 array. NumPy's own strings would pad every word to the length of the longest."""
    return np.frombuffer("\n".join(words).encode(), np.uint8)


def unpack_words(packed: Array) -> list[str]:
    return packed.tobytes().decode().split("\n")


def prefixed(prefix: str, arrays: Mapping[str, Array]) -> Arrays:
    return {f"{prefix}/{name}": value for name, value in arrays.items()}


def under(prefix: str, arrays: Mapping[str, Array]) -> Arrays:
    """The arrays that `prefixed` put under this prefix."""
    return {name[len(prefix) + 1 :]: value for name, value in arrays.items() if name.startswith(f"{prefix}/")}


def record_arrays(record: Any) -> Arrays:
    """The fields of a dataclass of arrays, texts and numbers. A field that is None is left out."""
    arrays: Arrays = {}
    for field in fields(record):
        if is_dataclass(value := getattr(record, field.name)):
            arrays |= prefixed(field.name, record_arrays(value))
        elif value is not None:
            arrays[field.name] = np.asarray(value)
    return arrays


def record_from_arrays(kind: type[Stored], arrays: Mapping[str, Array]) -> Stored:
    """The reverse of `record_arrays`."""
    values: dict[str, Any] = {}
    for name, hint in get_type_hints(kind).items():
        if name in arrays:
            values[name] = arrays[name] if arrays[name].ndim else arrays[name].item()
        elif inner := under(name, arrays):
            values[name] = record_from_arrays((get_args(hint) or [hint])[0], inner)
    return kind(**values)
