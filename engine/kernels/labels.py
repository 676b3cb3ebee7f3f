"""From clauses to reviews: which topics each review mentions, praises and complains about."""

import numpy as np

from ..core.arrays import Array
from .batches import Batches
from .compiler import kernel

LEAST_PROBABILITY = 0.1
"""A clause's less likely topics count towards its review's figures, but get no row of their own."""


@kernel
def seed_mentions(words: Array, unit_start: Array, seed_topic: Array) -> tuple[Array, Array]:
    """The unit and the aspect of every seed in the corpus, in reading order."""
    count = 0
    for word in words:
        count += seed_topic[word] >= 0
    units, topics = np.empty(count, np.int32), np.empty(count, np.uint8)
    count = 0
    for unit in range(len(unit_start) - 1):
        for i in range(unit_start[unit], unit_start[unit + 1]):
            if seed_topic[words[i]] >= 0:
                units[count], topics[count] = unit, seed_topic[words[i]]
                count += 1
    return units, topics


@kernel
def anchored_topics(words: Array, unit_start: Array, anchors: Array) -> Array:
    """(units, topics) bool: whether the unit holds a word that `anchors`, (terms, topics), marks for the topic."""
    anchored = np.zeros((len(unit_start) - 1, anchors.shape[1]), np.bool_)
    for unit in range(len(anchored)):
        for i in range(unit_start[unit], unit_start[unit + 1]):
            for topic in range(anchors.shape[1]):
                anchored[unit, topic] |= anchors[words[i], topic]
    return anchored


@kernel
def label_reviews(
    batches: Batches, topic: Array, anchors: Array, polarity: Array, column: Array, present: Array
) -> None:
    """Mark the complaints and praise of the units that hold an anchor of their topic.

    `anchors` is (topics, terms) bool. `present` is (reviews, 2 × drivers) bool: complaint, then praise, for each topic
    whose `column` is not negative.
    """
    words, start, units, reviews, _, _ = batches
    for place in range(len(units)):
        unit, anchored = units[place], False
        own, sign = topic[unit], polarity[unit]
        for i in range(start[place], start[place + 1]):
            anchored |= anchors[own, np.uint32(words[np.uint64(i)])]
        at = np.uint64(2 * max(column[own], 0) + (sign > 0))
        present[np.uint32(reviews[place]), at] |= (column[own] >= 0) & (sign != 0) & anchored


@kernel
def review_chances(
    review_start: Array, unit_clauses: Array, chances: Array, sentiment: Array, praise: Array, complaint: Array
) -> Array:
    """(4, reviews, topics): the chances of a mention, of praise and of a complaint, and the mean sentiment."""
    topics = chances.shape[1]
    out = np.zeros((4, len(review_start) - 1, topics), np.float32)
    weight = np.empty(topics, np.float32)
    for review in range(out.shape[1]):
        weight[:] = 0
        for unit in range(review_start[review], review_start[review + 1]):
            praises, complains, mood = np.float32(0), np.float32(0), np.float32(0)
            for clause in range(unit_clauses[unit, 0], unit_clauses[unit, 1]):
                praises = max(praises, praise[clause])
                complains = max(complains, complaint[clause])
                mood += sentiment[clause]
            clauses = np.float32(unit_clauses[unit, 1] - unit_clauses[unit, 0])
            for topic in range(topics):
                chance = chances[unit, topic]
                out[0, review, topic] += (1 - out[0, review, topic]) * chance
                out[1, review, topic] += (1 - out[1, review, topic]) * chance * praises
                out[2, review, topic] += (1 - out[2, review, topic]) * chance * complains
                out[3, review, topic] += chance * mood
                weight[topic] += chance * clauses
        for topic in range(topics):
            out[3, review, topic] /= max(weight[topic], 1e-30)
    return out


@kernel
def likely_mentions(unit_clauses: Array, chances: Array) -> tuple[Array, Array, Array]:
    """The clause, topic and probability of each mention that gets a row, in reading order."""
    count = 0
    for unit in range(len(chances)):
        for topic in range(chances.shape[1]):
            count += (chances[unit, topic] >= LEAST_PROBABILITY) * (unit_clauses[unit, 1] - unit_clauses[unit, 0])
    clauses, topics = np.empty(count + 1, np.int64), np.empty(count + 1, np.uint8)
    probabilities = np.empty(count + 1, np.float32)
    count = 0
    for unit in range(len(chances)):
        for clause in range(unit_clauses[unit, 0], unit_clauses[unit, 1]):
            for topic in range(chances.shape[1]):
                clauses[count], topics[count], probabilities[count] = clause, topic, chances[unit, topic]
                count += chances[unit, topic] >= LEAST_PROBABILITY
    return clauses[:count], topics[:count], probabilities[:count]
