"""A softmax regression on vectors."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ..core.arrays import Array
from .rowwise import times

NEVER = -30.0
"""The bias of a class that had no example."""


@dataclass(frozen=True)
class Classifier:
    weights: Array
    """(inputs, classes)."""
    bias: Array

    def scores(self, vectors: Array) -> Array:
        return np.asarray(times(vectors, self.weights) + self.bias)

    def chances(self, vectors: Array) -> Array:
        """(vectors, classes) float32."""
        return np.asarray(softmax(self.scores(vectors), axis=1))


def fit_classifier(
    inputs: Array, answers: Array, classes: int, freedom: float, weights: Array | None = None, steps: int = 60
) -> Classifier:
    """`freedom` is the prior variance of each weight, and `weights` says how much each example counts."""
    from sklearn.linear_model import LogisticRegression  # Slow to import, and scoring never needs it.

    fitted = Classifier(np.zeros((inputs.shape[1], classes), np.float32), np.full(classes, NEVER, np.float32))
    present = np.unique(answers)
    fitted.bias[present] = 0
    if len(present) > 1:
        with stopping_early():
            model = LogisticRegression(C=freedom, max_iter=steps).fit(inputs, answers, weights)
        scored = present[-len(model.coef_) :]  # Of two classes, only the second has a score.
        fitted.weights[:, scored], fitted.bias[scored] = model.coef_.T, model.intercept_
    return fitted


def evening_weights(answers: Array, strength: float = 1.0) -> Array:
    """Weights with a mean of one, under which all classes count alike, or with a lower strength more alike."""
    weights = np.bincount(answers)[answers] ** -strength
    return np.asarray(weights / weights.mean())


@contextmanager
def stopping_early() -> Iterator[None]:
    """A fixed number of steps bounds the time, and the last steps change little."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")
        yield
