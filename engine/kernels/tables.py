"""Lane tables: arrays with a column per topic, padded to whole vectors and aligned to cache lines."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from ..core.arrays import Array
from .lanes import WIDTH


def padded(topics: int) -> int:
    return -(-topics // WIDTH) * WIDTH


def _aligned(size: int, dtype: DTypeLike, make: Callable[..., Array]) -> Array:
    space = make(size + 64, dtype)
    skip = -space.ctypes.data % 64 // space.itemsize
    return space[skip : skip + size]


def aligned(values: Array) -> Array:
    """A copy that begins at the start of a cache line."""
    copy = _aligned(values.size, values.dtype, np.empty).reshape(values.shape)
    copy[...] = values
    return copy


def lane_table(rows: int, topics: int, dtype: DTypeLike = np.float32, make: Callable[..., Array] = np.zeros) -> Array:
    """Zeros of shape (rows, padded topics), with every row at the start of a cache line."""
    return _aligned(rows * padded(topics), dtype, make).reshape(rows, padded(topics))


def as_lane_table(values: Array, padding: float = 0.0) -> Array:
    """(rows, topics) or (topics,) values as a float32 lane table."""
    values = np.atleast_2d(values)
    table = lane_table(len(values), values.shape[1], make=np.empty)
    table[:] = padding
    table[:, : values.shape[1]] = values
    return table
