"""Names for the array types that cross module boundaries, and their stored form."""

import io
from collections.abc import Callable, Mapping
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]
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


def prefixed(prefix: str, arrays: Mapping[str, Array]) -> Arrays:
    return {f"{prefix}/{name}": value for name, value in arrays.items()}


def under(prefix: str, arrays: Mapping[str, Array]) -> Arrays:
    """The arrays that `prefixed` put under this prefix."""
    return {name[len(prefix) + 1 :]: value for name, value in arrays.items() if name.startswith(f"{prefix}/")}
