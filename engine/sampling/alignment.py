"""Which topic of one run is which topic of another."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..core.arrays import Array

SAME_TOPIC = 0.6
"""From this similarity up, two topics count as the same one."""


def similarity(left: Array, right: Array) -> Array:
    """(left topics, right topics) from 0 to 1, for two (terms, topics) tables of word probabilities.

    It is the cosine of what sets each topic apart: its root probabilities above the mean of all topics. Without
    that, common words would make any two topics look alike.
    """
    roots = [np.sqrt(left), np.sqrt(right)]
    common = np.hstack(roots).mean(axis=1, keepdims=True)
    apart = [np.maximum(root - common, 0) for root in roots]
    unit = [table / np.maximum(np.linalg.norm(table, axis=0), 1e-12) for table in apart]
    cosines: Array = np.clip(unit[0].T @ unit[1], 0, 1)
    return cosines


def match_topics(left: Array, right: Array) -> tuple[Array, Array]:
    """For each left topic, its own right topic by the Hungarian method (-1 if none is left), and their similarity."""
    return pair_off(similarity(left, right))


def pair_off(scores: Array) -> tuple[Array, Array]:
    """For each row, its own column (-1 if none is left) and their score, such that the scores' sum is highest."""
    rows, columns = linear_sum_assignment(scores, maximize=True)
    partner, score = np.full(len(scores), -1), np.zeros(len(scores))
    partner[rows], score[rows] = columns, scores[rows, columns]
    return partner, score


def stability(word_probabilities: Array, others: list[Array]) -> list[float] | None:
    """Each topic's mean similarity to its match in independent starts."""
    if not others:
        return None
    means: list[float] = np.mean([match_topics(word_probabilities, other)[1] for other in others], axis=0).tolist()
    return means
