"""Finds topics that only restate the verdict ("would recommend", "never again", "had a great stay")."""

from importlib import resources

import numpy as np

from ..core.arrays import Array

LEAST_VERDICT_SHARE = 0.18

_LINES = resources.files("whystars.engine.text").joinpath("verdict_words.txt").read_text("utf-8").splitlines()
VERDICT_WORDS = frozenset(word for line in _LINES if not line.startswith("#") for word in line.split())


def verdict_shares(terms: list[str], word_probabilities: Array) -> Array:
    """(topics,): how much of what a topic says more often than the others do is words of verdict."""
    excess = np.maximum(word_probabilities - word_probabilities.mean(axis=1, keepdims=True), 0)
    is_verdict = np.array([term in VERDICT_WORDS for term in terms])
    shares: Array = excess[is_verdict].sum(axis=0) / np.maximum(excess.sum(axis=0), 1e-12)
    return shares


def restating_topics(terms: list[str], word_probabilities: Array) -> list[int]:
    topics: list[int] = np.flatnonzero(verdict_shares(terms, word_probabilities) >= LEAST_VERDICT_SHARE).tolist()
    return topics
