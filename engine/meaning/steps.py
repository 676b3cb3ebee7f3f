"""Kernels for everything that a BERT layer does between its matrix products.

Each takes the integer products of one matrix and leaves the bytes to multiply by the next, in one pass over a token.
A token's values are stored as low + step × byte, with its own low and step. One scale for a whole batch, as in
onnxruntime's dynamic quantisation, would make a text's vector depend on the other texts.

`ranges` is (tokens, 2): each token's low and step. `columns` is (3, outputs): for each column of a matrix, the size of
one unit of its bytes, its sum, and its bias. Every width is a multiple of WIDTH.
"""

import math

import numpy as np

from ..core.arrays import Array
from ..kernels.compiler import inline, kernel
from ..kernels.lane_math import exp
from ..kernels.lanes import (
    WIDTH,
    Lanes,
    first,
    if_below,
    lane_numbers,
    largest,
    load,
    maximum,
    splat,
    sqrt,
    store,
    total,
)

GELU_LINEAR = 2 * math.sqrt(2 / math.pi)
GELU_CUBIC = 0.044715 * GELU_LINEAR
"""Hendrycks and Gimpel's approximation of GELU. Its error is under 0.0005, far below one step of a byte."""


@inline
def _to_bytes(values: Array, token: int, levels: Array, ranges: Array) -> None:
    high, minus_low = splat(-np.inf), splat(-np.inf)
    for at in range(0, len(values), WIDTH):
        high, minus_low = maximum(high, load(values, at)), maximum(minus_low, 0.0 - load(values, at))
    low = -first(largest(minus_low))
    step = first(maximum((largest(high) - low) / 255.0, 1e-12))
    ranges[token, 0], ranges[token, 1] = low, step
    per_step = np.float32(1) / step
    for at in range(len(values)):
        levels[token, at] = np.int32((values[at] - low) * per_step + np.float32(0.5))


@inline
def _output(products: Array, columns: Array, token: int, at: int, low: float, step: float) -> Lanes:
    """A dense layer's outputs for this token, from column `at`."""
    outputs = columns.shape[1]
    offset = load(columns, outputs + at) * low + load(columns, 2 * outputs + at)
    return load(products, token * outputs + at) * (load(columns, at) * step) + offset


@inline
def _normalise(values: Array, norm: Array, epsilon: float) -> None:
    """Layer normalisation in place. `norm` is (2, width): the weights and the biases."""
    width, sums, squares = len(values), splat(0.0), splat(0.0)
    for at in range(0, width, WIDTH):
        sums += load(values, at)
    mean = total(sums) / width
    for at in range(0, width, WIDTH):
        squares += (load(values, at) - mean) * (load(values, at) - mean)
    scale = 1.0 / sqrt(total(squares) / width + epsilon)
    for at in range(0, width, WIDTH):
        store(values, at, (load(values, at) - mean) * scale * load(norm, at) + load(norm, width + at))


@kernel
def normalise_inputs(hidden: Array, norm: Array, epsilon: float, levels: Array, ranges: Array) -> None:
    """Normalise each token's input vector in place, and write its bytes."""
    for token in range(len(hidden)):
        _normalise(hidden[token], norm, epsilon)
        _to_bytes(hidden[token], token, levels, ranges)


@kernel
def add_and_normalise(
    products: Array, columns: Array, hidden: Array, norm: Array, epsilon: float, levels: Array, ranges: Array
) -> None:
    """Add a dense layer's outputs to `hidden`, normalise that in place, and write its bytes."""
    for token in range(len(hidden)):
        values, low, step = hidden[token], ranges[token, 0], ranges[token, 1]
        for at in range(0, len(values), WIDTH):
            store(values, at, load(values, at) + _output(products, columns, token, at, low, step))
        _normalise(values, norm, epsilon)
        _to_bytes(values, token, levels, ranges)


@kernel
def activate(products: Array, columns: Array, levels: Array, ranges: Array) -> None:
    """Write the bytes of GELU of a dense layer's outputs."""
    values = np.empty(columns.shape[1], np.float32)
    for token in range(len(levels)):
        low, step = ranges[token, 0], ranges[token, 1]
        for at in range(0, len(values), WIDTH):
            # GELU is 0 to float32 precision below -8, and `exp` would overflow further down.
            x = maximum(_output(products, columns, token, at, low, step), -8.0)
            store(values, at, x / (1.0 + exp(x * (-GELU_LINEAR - GELU_CUBIC * x * x))))
        _to_bytes(values, token, levels, ranges)


@inline
def _attention_weights(query: Array, keys: Array, length: int, weights: Array) -> Lanes:
    """Write one head's unscaled weights of a text's tokens, and return their sum. `keys` is (head size, tokens)."""
    stride, scale, top = keys.shape[1], 1 / math.sqrt(len(query)), splat(-np.inf)
    for at in range(0, length, WIDTH):
        even, odd = splat(0.0), splat(0.0)
        for pair in range(len(query) // 2):
            even += load(keys, 2 * pair * stride + at) * query[2 * pair]
            odd += load(keys, (2 * pair + 1) * stride + at) * query[2 * pair + 1]
        scores = if_below(lane_numbers(at), length, (even + odd) * scale, -np.inf)
        store(weights, at, scores)
        top = maximum(top, scores)
    top, sums = largest(top), splat(0.0)
    for at in range(0, length, WIDTH):
        weight = exp(load(weights, at) - top)
        store(weights, at, weight)
        sums += weight
    return total(sums)


@kernel
def attend(products: Array, columns: Array, text_start: Array, heads: int, levels: Array, ranges: Array) -> None:
    """Write the bytes of each token's attention to its own text. The products are queries, keys and values."""
    width, longest = levels.shape[1], np.diff(text_start).max()
    size, padded = width // heads, -(-longest // WIDTH) * WIDTH
    outputs, keys = np.empty((longest, 3 * width), np.float32), np.zeros((width, padded), np.float32)
    weights, sums = np.empty((heads, padded), np.float32), np.empty((heads, WIDTH), np.float32)
    attended = np.empty(width, np.float32)
    for text in range(len(text_start) - 1):
        begin, length = text_start[text], text_start[text + 1] - text_start[text]
        for token in range(length):
            low, step = ranges[begin + token, 0], ranges[begin + token, 1]
            for at in range(0, 3 * width, WIDTH):
                store(outputs, token * 3 * width + at, _output(products, columns, begin + token, at, low, step))
            key = outputs[token, width:]
            for at in range(width):
                keys[at, token] = key[at]
        for token in range(length):
            for head in range(heads):
                part = slice(head * size, (head + 1) * size)
                store(sums, head * WIDTH, _attention_weights(outputs[token, part], keys[part], length, weights[head]))
            for head in range(heads):
                for at in range(head * size, (head + 1) * size, WIDTH):
                    value = splat(0.0)
                    for other in range(length):
                        value += load(outputs, (3 * other + 2) * width + at) * weights[head, other]
                    store(attended, at, value / load(sums, head * WIDTH))
            _to_bytes(attended, begin + token, levels, ranges)
