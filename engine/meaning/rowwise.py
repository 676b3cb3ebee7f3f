"""Arithmetic on vectors in which no row's result depends, even in its last bit, on the other rows."""

import numpy as np

from ..core.arrays import Array
from ..kernels.compiler import kernel
from ..kernels.lanes import WIDTH, first, load, splat, store, total


def unit(vectors: Array) -> Array:
    """Each row scaled to length one, or left at zero."""
    vectors = np.ascontiguousarray(vectors, np.float32)
    scaled = np.empty_like(vectors)
    _scale_to_unit(vectors, scaled)
    return scaled


@kernel
def _scale_to_unit(vectors: Array, scaled: Array) -> None:
    width = vectors.shape[1]
    whole = width - width % WIDTH
    for row in range(len(vectors)):
        vector, squares = vectors[row], splat(0.0)
        for at in range(0, whole, WIDTH):
            squares += load(vector, at) * load(vector, at)
        square = first(total(squares))
        for at in range(whole, width):
            square += vector[at] * vector[at]
        length = np.float32(max(np.sqrt(square), 1e-12))
        for at in range(width):
            scaled[row, at] = vector[at] / length


def times(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix` in float32. BLAS would add in an order that depends on the number of rows."""
    if rows.shape[1] != len(matrix):
        raise ValueError(f"Rows of {rows.shape[1]} values cannot be multiplied by a matrix of {len(matrix)} rows.")
    columns = matrix.shape[1]
    padded = np.zeros((len(matrix), -(-columns // WIDTH) * WIDTH), np.float32)
    padded[:, :columns] = matrix
    products = np.empty((len(rows), padded.shape[1]), np.float32)
    _multiply(np.ascontiguousarray(rows, np.float32), padded, products)
    return np.ascontiguousarray(products[:, :columns])


@kernel
def _multiply(rows: Array, matrix: Array, products: Array) -> None:
    width, last = matrix.shape[1], len(rows) - 1
    for row in range(0, len(rows), 6):
        # Six rows share each load of the matrix: the sums of more would not fit in the registers of AVX2. Past the end
        # the last row stands in, and is written the same again.
        a, b, c = row, min(row + 1, last), min(row + 2, last)
        d, e, f = min(row + 3, last), min(row + 4, last), min(row + 5, last)
        for at in range(0, width, WIDTH):
            sum_a = sum_b = sum_c = sum_d = sum_e = sum_f = splat(0.0)
            for inner in range(len(matrix)):
                line = load(matrix, inner * width + at)
                sum_a, sum_b = sum_a + line * rows[a, inner], sum_b + line * rows[b, inner]
                sum_c, sum_d = sum_c + line * rows[c, inner], sum_d + line * rows[d, inner]
                sum_e, sum_f = sum_e + line * rows[e, inner], sum_f + line * rows[f, inner]
            for place, sums in ((a, sum_a), (b, sum_b), (c, sum_c), (d, sum_d), (e, sum_e), (f, sum_f)):
                store(products, place * width + at, sums)
