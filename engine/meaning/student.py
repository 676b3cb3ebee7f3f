"""A student of the encoder: nearly its vectors for texts like those it learnt from, at the cost of table look-ups.

A text's vector is a sum over its features, divided by √tokens. A token adds a linear map of the encoder's own input
vector for it, which serves for tokens never seen too, and a second map where it follows a negation. Each feature that
was seen often enough also adds a correction of its own, fitted by ridge regression to what the maps leave.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from ..core.arrays import Array, Arrays
from ..core.errors import InputError
from ..kernels.compiler import kernel
from .encoder import Encoder
from .features import NEGATED, PLAIN, Features, contexts_of, features_of, places_among, tokens_of
from .rowwise import times

MAPPED_CONTEXTS = (PLAIN, NEGATED)
MAP_PENALTY = 100
"""In texts' worth of evidence."""
CORRECTION_PENALTY = 0.25
CORRECTION_RANK = 128
CORRECTION_STEPS = 12
LEAST_PAIR_USES = 3
FAMILIAR_USES = 3
MOST_UNFAMILIAR_SHARE = 0.3
MANY_FEATURES = 5_000
"""For texts with more, it pays to work out every known feature's vector once."""

_kept: Arrays = {}
_keeping = threading.Lock()


@dataclass(frozen=True)
class Student:
    """Give each method the encoder that it learnt from. Its answer for a text depends on that text alone."""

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
    """Rising."""

    def encode(self, encoder: Encoder, every_feature: Features) -> Array:
        """(texts, dimensions) float32, in the same space as the encoder's vectors."""
        features = every_feature.where(every_feature.of_one_token | (places_among(every_feature.keys, self.keys) >= 0))
        known, rows = np.empty((0, encoder.dimensions), np.float32), np.full(len(features.keys), -1)
        if len(features.keys) > MANY_FEATURES:
            known, rows = self._known_vectors(encoder), places_among(features.keys, self.keys)
        others = np.flatnonzero(rows < 0)
        rows[others] = -1 - np.arange(len(others))
        weights, vectors = features.weights, np.zeros((len(features.scale), encoder.dimensions), np.float32)
        tables = known, self._feature_vectors(encoder, features.keys[others])
        _add_features(weights.indptr.astype(np.int64), rows[weights.indices], weights.data, *tables, vectors)
        vectors += self.offsets[0]
        vectors += features.scale[:, None] * self.offsets[1]
        return vectors

    def _feature_vectors(self, encoder: Encoder, keys: Array) -> Array:
        """(keys, dimensions) float32: what each feature adds to a text's vector."""
        table = np.zeros((len(keys), encoder.dimensions), np.float32)
        for context, matrix in zip(MAPPED_CONTEXTS, self.maps, strict=True):
            at = np.flatnonzero(contexts_of(keys) == context)
            table[at] = times(encoder.token_vectors[tokens_of(keys[at])], matrix)
        places = places_among(keys, self.keys)
        table[places >= 0] += times(self.corrections[places[places >= 0]], self.basis)
        return table

    def _known_vectors(self, encoder: Encoder) -> Array:
        """The same for the student's own keys. The last student to read many texts keeps them."""
        with _keeping:
            if _kept.get("keys") is not self.keys:
                _kept.update(keys=self.keys, vectors=self._feature_vectors(encoder, self.keys))
            return _kept["vectors"]

    def unfamiliar(self, features: Features) -> Array:
        """(texts,) bool: those better left to the encoder, such as texts in another language."""
        return np.asarray(self.unfamiliar_share(features) > MOST_UNFAMILIAR_SHARE)

    def unfamiliar_share(self, features: Features) -> Array:
        """(texts,): the share of each text's tokens that the student has hardly seen."""
        plain = features.contexts == PLAIN
        rare = plain & (places_among(features.tokens, self.familiar_tokens) < 0)
        uses = features.weights.copy()
        uses.data[:] = 1
        return np.asarray(uses @ rare / np.maximum(uses @ plain, 1))

    def keeping_only(self, used_keys: Array) -> Self:
        """This student without any other token or pair. The maps name no token, and stay."""
        used = np.isin(self.keys, used_keys)
        keys = self.keys[used]
        familiar = np.intersect1d(self.familiar_tokens, keys)  # A plain token is its own key.
        return replace(self, keys=keys, corrections=self.corrections[used], familiar_tokens=familiar)


@kernel
def _add_features(start: Array, rows: Array, weights: Array, known: Array, others: Array, vectors: Array) -> None:
    """Add each text's weighted features to its vector. A row r below zero stands for row -1 - r of `others`."""
    for text in range(len(vectors)):
        vector = vectors[text]
        for at in range(start[text], start[text + 1]):
            feature, weight = known[rows[at]] if rows[at] >= 0 else others[-1 - rows[at]], weights[at]
            for dimension in range(len(vector)):
                vector[dimension] += weight * feature[dimension]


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
    return Student(offsets, maps, basis, corrected.keys, corrections, familiar)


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
