"""The log-linear Dirichlet priors of factorial LDA (Paul and Dredze 2012), and their gradients.

A pair is an aspect and a polarity: pair 2k is aspect k's complaints, and pair 2k + 1 its praise. Its components are
that aspect and that polarity, and each component has a weight for every word and in every review:

    log word prior[pair, word]    = word bias + the word's own weight + its weights in the two components
    log share prior[review, pair] = log activity[pair] + share bias + the corpus's and the review's weights of the
                                    two components + rating weight × the review's rating of the aspect × ±1
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from ..core.arrays import Array, Arrays
from ..kernels.polya import polya_gradient

FIRST_BIAS = -5.0
SHARE_DEVIATION = 1.0
WORD_DEVIATION = 0.5
WORD_BIAS_DEVIATION = 10.0
SPARSITY = 0.1
"""Each pair's activity is Beta(0.1, 0.1), which favours pairs that are fully on or off."""
LONGEST_STEP = 0.25


def components(aspects: int) -> Array:
    """(aspects + 2, pairs): which pairs each aspect, then each polarity, belongs to."""
    return np.vstack([np.repeat(np.eye(aspects), 2, axis=1), np.tile(np.eye(2), aspects)]).astype(np.float32)


@dataclass(frozen=True)
class FactorialPriors:
    word_means: Array
    """(1 + aspects + 2, terms): prior means of each word's own weight, and of its weights in the components."""
    ratings: Array
    """(reviews, aspects), from -1 to 1. It is 0 where unknown."""

    @cached_property
    def components(self) -> Array:
        return components(self.ratings.shape[1])

    @cached_property
    def leaning(self) -> Array:
        """(reviews, pairs): the ratings, with the sign of the pair's polarity."""
        return np.stack([-self.ratings, self.ratings], axis=2).reshape(len(self.ratings), -1)

    def first_weights(self) -> Arrays:
        reviews, aspects = self.ratings.shape
        return {
            "words": self.word_means.copy(),
            "word bias": np.array(FIRST_BIAS),
            "reviews": np.zeros((reviews, aspects + 2), np.float32),
            "corpus": np.zeros(aspects + 2),
            "share bias": np.array(FIRST_BIAS),
            "rating": np.array(1.0),
            "activity": np.zeros(2 * aspects),
        }

    def word_prior(self, weights: Arrays) -> Array:
        """(pairs, terms)."""
        words = weights["words"]
        return np.asarray(np.exp(self.components.T @ words[1:] + (words[0] + float(weights["word bias"]))))

    def corpus_share_prior(self, weights: Arrays) -> Array:
        """(pairs,): the prior of a review of which nothing is known."""
        logs = weights["corpus"] @ self.components + weights["share bias"]
        return np.asarray(expit(weights["activity"]) * np.exp(logs))

    def share_prior(self, weights: Arrays) -> Array:
        """(reviews, pairs)."""
        logs = weights["reviews"] @ self.components + float(weights["rating"]) * self.leaning
        return np.asarray(np.exp(logs) * self.corpus_share_prior(weights).astype(logs.dtype))

    def share_gradients(self, weights: Arrays, review_pair: Array, share_prior: Array) -> Arrays:
        """The log joint's gradient in each weight of the share prior.

        `share_prior` must be computed from these weights.
        """
        slope, active = polya_gradient(review_pair, share_prior), expit(weights["activity"])
        total = np.einsum("rp->p", slope, dtype=np.float64)
        gradients = {
            "reviews": slope @ self.components.T,
            "corpus": self.components @ total,
            "share bias": total.sum(),
            "rating": np.vdot(slope, self.leaning),
        }
        pulled = {name: value - weights[name] / SHARE_DEVIATION**2 for name, value in gradients.items()}
        return pulled | {"activity": total * (1 - active) + (SPARSITY - 1) * (1 - 2 * active)}

    def word_gradients(self, weights: Arrays, word_pair: Array, word_prior: Array) -> Arrays:
        """The log joint's gradient in each weight of the word prior.

        `word_prior` must be computed from these weights.
        """
        slope = polya_gradient(word_pair.T, word_prior)
        words = np.vstack([slope.sum(axis=0), self.components @ slope])
        return {
            "words": words - (weights["words"] - self.word_means) / WORD_DEVIATION**2,
            "word bias": slope.sum(dtype=np.float64) - weights["word bias"] / WORD_BIAS_DEVIATION**2,
        }

    def climb(self, weights: Arrays, gradients: Arrays) -> Arrays:
        """The weights after one step. A weight that all reviews or words share takes their mean gradient."""
        per_review, per_word = 1 / (len(self.ratings) + 20), 1 / (self.word_means.shape[1] + 20)
        sizes = {"reviews": 0.1, "words": 0.02, "word bias": 0.1 * per_word}
        moved = {
            name: np.asarray(
                weights[name] + np.clip(sizes.get(name, 0.2 * per_review) * slope, -LONGEST_STEP, LONGEST_STEP)
            )
            for name, slope in gradients.items()
        }
        if "activity" in moved:
            # The Beta density has no peak, so without a limit an idle pair would sink for ever.
            moved["activity"] = moved["activity"].clip(-8, 8)
        return weights | moved
