"""Sorts clauses into classes that were learnt from model-written examples.

Two opinions are averaged: a small network's on the clause's vector, and a softmax regression's on the vector and the
tokens. The tokens catch turns of phrase, such as "could not have been better", that the vector blurs.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..core.arrays import Array
from .classifier import Classifier, evening_weights, fit_classifier, stopping_early
from .features import Features, places_among

HIDDEN_UNITS = 128
TOKEN_WEIGHT, NETWORK_SHARE = 1.25, 0.35
LEAST_USES = 2
EVENING = 0.7
"""How far a class with more examples is kept from counting for more."""


@dataclass(frozen=True)
class ClauseClassifier:
    hidden: Classifier
    output: Classifier
    linear: Classifier
    keys: Array
    """(features,) int64, rising."""
    key_scores: Array
    """(features, classes) float16."""

    def scores(self, vectors: Array, features: Features) -> Array:
        """(clauses, classes) float32: the log chances, up to a constant."""
        table = np.zeros((len(features.keys), self.key_scores.shape[1]), np.float32)
        places = places_among(features.keys, self.keys)
        table[places >= 0] = self.key_scores[places[places >= 0]]
        network = self.output.scores(np.maximum(self.hidden.scores(vectors), 0))
        regression = self.linear.scores(vectors) + features.weights @ table
        return np.asarray(NETWORK_SHARE * network + (1 - NETWORK_SHARE) * regression)


def fit_clause_classifier(vectors: Array, features: Features, answers: Array, freedom: float) -> ClauseClassifier:
    from sklearn.neural_network import MLPClassifier  # Slow to import, and scoring never needs it.

    features = features.where(np.bincount(features.weights.indices) >= LEAST_USES)
    design = sparse.hstack([vectors, TOKEN_WEIGHT * features.weights], "csr")
    weights, size = evening_weights(answers, EVENING), vectors.shape[1]
    both = fit_classifier(design, answers, answers.max() + 1, freedom, weights, steps=200)
    network = MLPClassifier((HIDDEN_UNITS,), alpha=0.05, learning_rate_init=0.003, max_iter=30, random_state=0)
    with stopping_early():
        network.fit(vectors, answers, weights)
    hidden, output = (Classifier(*layer) for layer in zip(network.coefs_, network.intercepts_, strict=True))
    linear, key_scores = Classifier(both.weights[:size], both.bias), TOKEN_WEIGHT * both.weights[size:]
    return ClauseClassifier(hidden, output, linear, features.keys, key_scores.astype(np.float16))
