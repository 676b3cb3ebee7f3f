"""A BERT encoder's layers (Devlin et al. 2019), multiplied in 8 bits.

Sums of integers are exact and every other step works within one text, so no text's vector depends on its batch.
"""

from collections.abc import Callable

import numpy as np

from ..core.arrays import Array, Arrays
from ..core.ragged import run_sums
from ..kernels.lanes import WIDTH
from . import steps
from .products import ByteMatrix, product_model, to_bytes
from .source import Architecture

Weights = Callable[[str], Array]
"""Gives a float32 tensor by its name in a BertModel."""

DENSE_LAYERS = {
    "attention": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "mix": ("attention.output.dense",),
    "widen": ("intermediate.dense",),
    "narrow": ("output.dense",),
}
"""The four matrices of a layer, and the published ones that stand side by side in each."""


def network_arrays(weights: Weights, architecture: Architecture) -> Arrays:
    """Everything but the table of tokens, as `Network` takes it."""

    def norm(name: str) -> Array:
        return np.stack([weights(f"{name}.LayerNorm.weight"), weights(f"{name}.LayerNorm.bias")])

    positions = weights("embeddings.position_embeddings.weight")[architecture.first_position :]
    arrays = {
        "positions": positions[: architecture.max_tokens] + weights("embeddings.token_type_embeddings.weight")[0],
        "norm": norm("embeddings"),
    }
    for number in range(architecture.layers):
        layer = f"encoder.layer.{number}"
        arrays[f"{number}/mix/norm"] = norm(f"{layer}.attention.output")
        arrays[f"{number}/narrow/norm"] = norm(f"{layer}.output")
        for name, parts in DENSE_LAYERS.items():
            matrix = np.concatenate([weights(f"{layer}.{part}.weight") for part in parts]).T
            bias = np.concatenate([weights(f"{layer}.{part}.bias") for part in parts])
            levels, unit = to_bytes(matrix)
            arrays[f"{number}/{name}/matrix"] = levels
            arrays[f"{number}/{name}/columns"] = np.stack([unit, unit * levels.sum(axis=0, dtype=np.float32), bias])
    _check_shapes(arrays, architecture)
    return arrays | {name: product_model(array) for name, array in arrays.items() if name.endswith("matrix")}


def _check_shapes(arrays: Arrays, architecture: Architecture) -> None:
    """The kernels check no bounds."""
    width, wide = arrays["0/widen/matrix"].shape
    if width % (architecture.heads * WIDTH) or wide % WIDTH:
        raise ValueError(f"the sizes of its heads and layers are not multiples of {WIDTH}")
    shapes = {"positions": (architecture.max_tokens, width), "norm": (2, width)}
    matrices = {"attention": (width, 3 * width), "mix": (width, width), "widen": (width, wide), "narrow": (wide, width)}
    for name, shape in matrices.items():
        shapes |= {f"{name}/matrix": shape, f"{name}/columns": (3, shape[1]), f"{name}/norm": (2, width)}
    if any(array.shape != shapes[name.split("/", 1)[-1]] for name, array in arrays.items()):
        raise ValueError("the shapes of its weights do not agree")


class Network:
    def __init__(self, arrays: Arrays, architecture: Architecture) -> None:
        self._architecture = architecture
        self._matrices = {name: ByteMatrix(array) for name, array in arrays.items() if name.endswith("matrix")}
        self._arrays = {name: array for name, array in arrays.items() if name not in self._matrices}
        self.width, self._wide = arrays["norm"].shape[1], arrays["0/widen/columns"].shape[1]

    def mean_vectors(self, token_vectors: Array, text_start: Array) -> Array:
        """(texts, width) from the (tokens, width) input vectors of some texts, laid end to end."""
        arrays, epsilon, lengths = self._arrays, float(self._architecture.epsilon), np.diff(text_start)
        tokens = len(token_vectors)
        hidden = arrays["positions"][np.arange(tokens) - np.repeat(text_start[:-1], lengths)] + token_vectors
        levels, wide_levels = np.empty((tokens, self.width), np.uint8), np.empty((tokens, self._wide), np.uint8)
        ranges = np.empty((tokens, 2), np.float32)
        room = np.empty(tokens * max(3 * self.width, self._wide), np.int32)

        def dense(name: str, rows: Array) -> tuple[Array, Array]:
            columns = arrays[f"{name}/columns"]
            products = room[: tokens * columns.shape[1]].reshape(tokens, -1)
            self._matrices[f"{name}/matrix"].multiply(rows, products)
            return products, columns

        def add_dense(name: str, rows: Array) -> None:
            steps.add_and_normalise(*dense(name, rows), hidden, arrays[f"{name}/norm"], epsilon, levels, ranges)

        steps.normalise_inputs(hidden, arrays["norm"], epsilon, levels, ranges)
        for layer in range(self._architecture.layers):
            steps.attend(*dense(f"{layer}/attention", levels), text_start, self._architecture.heads, levels, ranges)
            add_dense(f"{layer}/mix", levels)
            steps.activate(*dense(f"{layer}/widen", levels), wide_levels, ranges)
            add_dense(f"{layer}/narrow", wide_levels)
        return np.asarray(run_sums(hidden, text_start) / np.maximum(lengths, 1)[:, None], np.float32)
