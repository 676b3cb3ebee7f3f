"""A student of the encoder: nearly its vectors for texts like those it learnt from, at the cost of table look-ups.

A text's vector is a sum over its features, divided by √tokens. A token adds a linear map of the encoder's own input
vector for it, which serves for tokens never seen too, and a second map where it follows a negation. Each feature that
was seen often enough also adds a correction of its own, fitted by ridge regression to what the maps leave.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from ..core.arrays import Array, Arrays
from ..core.errors import InputError
from ..kernels.compiler import kernel
from ..kernels.lanes import WIDTH, load, store
from .encoder import Encoder
from .features import NEGATED, PLAIN, Features, feature_batches, features_of
from .source import EncoderUnavailableError

MAPPED_CONTEXTS = (PLAIN, NEGATED)
MAP_PENALTY = 100
"""In texts' worth of evidence."""
CORRECTION_PENALTY = 0.25
CORRECTION_RANK = 128
CORRECTION_STEPS = 12
LEAST_PAIR_USES = 3
FAMILIAR_USES = 3
MOST_UNFAMILIAR_SHARE = 0.5


@dataclass(frozen=True)
class Student:
    """Each method takes the encoder that it learnt from. Its answer for a text depends on that text alone."""

    encoder_identity: str
    offsets: Array
    """(2, dimensions): what every text gets, and what it gets in proportion to 1 / √tokens."""
    maps: Array
    """(2, dimensions, dimensions), for the MAPPED_CONTEXTS."""
    basis: Array
    """(rank, dimensions): the directions that corrections lie in."""
    keys: Array
    """(features,) int64, rising."""
    corrections: Array
    """(features, rank) float16."""
    familiar_tokens: Array

    def encode(self, encoder: Encoder, texts: Sequence[str]) -> Array:
        """(texts, dimensions) float32, in the same space as `encoder.encode(texts)`."""
        self._check(encoder)
        vectors = np.empty((len(texts), encoder.dimensions), np.float32)
        for rows, every_feature in feature_batches(encoder, texts):
            features = every_feature.where(every_feature.of_one_token | np.isin(every_feature.keys, self.keys))
            table = np.zeros((len(features.keys), encoder.dimensions), np.float32)
            for context, matrix in zip(MAPPED_CONTEXTS, self.maps, strict=True):
                at = np.flatnonzero(features.contexts == context)
                _add_products(encoder.token_vectors[features.tokens[at]].astype(np.float32), matrix, at, table)
            _, at, known = np.intersect1d(features.keys, self.keys, assume_unique=True, return_indices=True)
            _add_products(self.corrections[known].astype(np.float32), self.basis, at, table)
            offset_weights = sparse.csr_array(np.column_stack([np.ones_like(features.scale), features.scale]))
            weights = sparse.hstack([features.weights, offset_weights], "csr")
            vectors[rows] = weights @ np.concatenate([table, self.offsets])
        return vectors

    def unfamiliar(self, encoder: Encoder, texts: Sequence[str]) -> Array:
        """(texts,) bool: those better left to the encoder, such as texts in another language."""
        self._check(encoder)
        found = np.empty(len(texts), bool)
        for rows, features in feature_batches(encoder, texts):
            plain = features.contexts == PLAIN
            rare = plain & ~np.isin(features.tokens, self.familiar_tokens)
            uses = features.weights.copy()
            uses.data[:] = 1
            found[rows] = uses @ rare > MOST_UNFAMILIAR_SHARE * (uses @ plain)
        return found

    def keeping_only(self, encoder: Encoder, texts: Sequence[str]) -> Self:
        """This student without any token or pair that none of these texts uses. The maps name no token, and stay."""
        self._check(encoder)
        used = np.zeros(len(self.keys), bool)
        for _, features in feature_batches(encoder, texts):
            used |= np.isin(self.keys, features.keys)
        keys = self.keys[used]
        familiar = np.intersect1d(self.familiar_tokens, keys)  # A plain token is its own key.
        return replace(self, keys=keys, corrections=self.corrections[used], familiar_tokens=familiar)

    def to_arrays(self) -> Arrays:
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        tables = {name: array for name, array in arrays.items() if name != "encoder_identity"}
        return cls(str(arrays["encoder_identity"]), **tables)

    def _check(self, encoder: Encoder) -> None:
        if encoder.identity != self.encoder_identity:
            raise EncoderUnavailableError(
                f"The encoder {encoder.name} has other weights than the one that this model was fitted with. "
                "Restore that encoder, or fit again."
            )


def fit_student(encoder: Encoder, texts: Sequence[str], vectors: Array) -> Student:
    """From a sample of texts and their vectors by `encoder.encode`."""
    if not len(texts) or vectors.shape != (len(texts), encoder.dimensions):
        raise InputError(f"A student cannot learn from {len(texts)} texts and {len(vectors)} vectors. Give one each.")
    features = features_of(encoder, texts)
    uses = np.bincount(features.weights.indices, minlength=len(features.keys))
    corrected = features.where(features.of_one_token | (uses >= LEAST_PAIR_USES))
    # BLAS adds in an order that depends on its number of threads.
    with threadpool_limits(1, "blas"):
        offsets, maps, left = _fit_maps(encoder, features, vectors)
        basis = np.ascontiguousarray(np.linalg.eigh(left.T @ left)[1].T[::-1][:CORRECTION_RANK])
        corrections = _sparse_ridge(corrected.weights, left @ basis.T).astype(np.float16)
    familiar = features.tokens[(features.contexts == PLAIN) & (uses >= FAMILIAR_USES)]
    return Student(encoder.identity, offsets, maps, basis, corrected.keys, corrections, familiar)


def _fit_maps(encoder: Encoder, features: Features, vectors: Array) -> tuple[Array, Array, Array]:
    """The offsets, the maps, and the residuals that they leave."""
    size = encoder.dimensions
    sums = [
        chosen.weights @ encoder.token_vectors[chosen.tokens].astype(np.float32)
        for chosen in (features.where(features.contexts == context) for context in MAPPED_CONTEXTS)
    ]
    design = np.column_stack([*sums, features.scale])
    design_mean, vector_mean = design.mean(axis=0), vectors.mean(axis=0, dtype=np.float32)
    design -= design_mean
    centred, gram = (vectors - vector_mean).astype(np.float32), (design.T @ design).astype(np.float64)
    penalty = MAP_PENALTY * np.median(gram.diagonal()[:size]) / len(design) + 1e-3
    solution = np.linalg.solve(gram + penalty * np.eye(len(gram)), design.T @ centred).astype(np.float32)
    offsets = np.stack([vector_mean - design_mean @ solution, solution[-1]])
    return offsets, solution[:-1].reshape(-1, size, size), centred - design @ solution


def _sparse_ridge(design: sparse.csr_array, targets: Array) -> Array:
    """Ridge regression of every column of `targets` at once, by conjugate gradients with Jacobi preconditioning."""

    def dots(first: Array, second: Array) -> Array:
        return np.asarray(np.einsum("ij,ij->j", first, second) + np.float32(1e-30))

    transposed = design.T.tocsr()
    preconditioner = (1 / ((design * design).sum(axis=0) + CORRECTION_PENALTY)).astype(np.float32)[:, None]
    residual = transposed @ targets
    solution, direction = np.zeros_like(residual), residual * preconditioner
    size = dots(residual, direction)
    for _ in range(CORRECTION_STEPS):
        curved = transposed @ (design @ direction) + CORRECTION_PENALTY * direction
        step = size / dots(direction, curved)
        solution += step * direction
        residual -= step * curved
        scaled = residual * preconditioner
        size, last_size = dots(residual, scaled), size
        direction *= size / last_size
        direction += scaled
    return np.asarray(solution)


@kernel
def _add_products(rows: Array, matrix: Array, places: Array, table: Array) -> None:
    """table[places] += rows @ matrix. With BLAS, a row's last bits would depend on the other rows."""
    width, last = matrix.shape[1], len(rows) - 1
    for row in range(0, len(rows), 4):
        # Four rows share each load of the matrix. Past the end the last row stands in, and is written the same again.
        a, b, c, d = row, min(row + 1, last), min(row + 2, last), min(row + 3, last)
        for at in range(0, width, WIDTH):
            at_a, at_b = places[a] * width + at, places[b] * width + at
            at_c, at_d = places[c] * width + at, places[d] * width + at
            sum_a, sum_b, sum_c, sum_d = load(table, at_a), load(table, at_b), load(table, at_c), load(table, at_d)
            for inner in range(len(matrix)):
                line = load(matrix, inner * width + at)
                sum_a, sum_b = sum_a + line * rows[a, inner], sum_b + line * rows[b, inner]
                sum_c, sum_d = sum_c + line * rows[c, inner], sum_d + line * rows[d, inner]
            for place, sums in ((at_a, sum_a), (at_b, sum_b), (at_c, sum_c), (at_d, sum_d)):
                store(table, place, sums)
