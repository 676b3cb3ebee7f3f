"""Whether a clause complains, praises or does neither, as learnt from model-written examples of every trade.

Two opinions are averaged: a small network's on the clause's vector, and a softmax regression's on the vector and the
tokens. The tokens catch turns of phrase, such as "could not have been better", that the vector blurs.
"""

from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import polars as pl
from scipy import sparse

from ..core.arrays import Array, record_arrays, record_from_arrays
from ..text.clause_texts import plain
from .built_in import example_vectors, kept_on_disk
from .classifier import Classifier, fit_classifier, stopping_early
from .encoder import Encoder
from .features import Features, features_of

CLASSES = "complaint", "praise", "neither"
HIDDEN_UNITS = 128
TOKEN_WEIGHT = 0.5
LEAST_USES = 2


@dataclass(frozen=True)
class PolarityModel:
    hidden: Classifier
    output: Classifier
    linear: Classifier
    keys: Array
    """(features,) int64, rising."""
    key_scores: Array
    """(features, 3)."""

    def scores(self, vectors: Array, features: Features) -> Array:
        """(clauses, 3) float32: the log chances of the `CLASSES`, up to a constant."""
        table = np.zeros((len(features.keys), len(CLASSES)), np.float32)
        _, at, known = np.intersect1d(features.keys, self.keys, assume_unique=True, return_indices=True)
        table[at] = self.key_scores[known]
        network = self.output.scores(np.maximum(self.hidden.scores(vectors), 0))
        return np.asarray((network + self.linear.scores(vectors) + features.weights @ table) / 2)


def polarity_examples() -> tuple[list[str], Array]:
    """Their texts, and each one's place in `CLASSES`."""
    folder = files("whystars.engine.text") / "examples"
    lines = [(folder / f"{name}.txt").read_text("utf-8").splitlines() for name in CLASSES]
    groups = [plain(pl.Series([line for line in some if line and not line.startswith("#")])) for some in lines]
    return pl.concat(groups).to_list(), np.repeat(np.arange(len(CLASSES)), [len(group) for group in groups])


def polarity_model(encoder: Encoder, threads: int) -> PolarityModel:
    texts, answers = polarity_examples()

    def train() -> PolarityModel:
        return fit_polarity(example_vectors(encoder, texts, threads), features_of(encoder, texts), answers)

    named = [f"{answer} {text}" for answer, text in zip(answers, texts, strict=True)]
    return record_from_arrays(PolarityModel, kept_on_disk("polarity", encoder, named, lambda: record_arrays(train())))


def fit_polarity(vectors: Array, features: Features, answers: Array) -> PolarityModel:
    from sklearn.neural_network import MLPClassifier  # Slow to import, and scoring never needs it.

    features = features.where(np.bincount(features.weights.indices) >= LEAST_USES)
    design = sparse.hstack([vectors, TOKEN_WEIGHT * features.weights], "csr")
    both, size = fit_classifier(design, answers, len(CLASSES), freedom=3, steps=200), vectors.shape[1]
    network = MLPClassifier((HIDDEN_UNITS,), alpha=0.05, learning_rate_init=0.003, max_iter=30, random_state=0)
    with stopping_early():
        network.fit(vectors, answers)
    hidden, output = (Classifier(*layer) for layer in zip(network.coefs_, network.intercepts_, strict=True))
    linear = Classifier(both.weights[:size], both.bias)
    return PolarityModel(hidden, output, linear, features.keys, TOKEN_WEIGHT * both.weights[size:])
