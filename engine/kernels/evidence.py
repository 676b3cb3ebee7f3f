"""Loops that pick clauses out of a fit's mentions. No index is checked here."""

import numpy as np

from ..core.arrays import Array
from .compiler import kernel


@kernel
def matching_mentions(
    reviews: Array, mention_start: Array, topic: Array, probability: Array, polarity: Array, wanted: Array, least: float
) -> tuple[Array, Array]:
    """The mentions of these reviews that are likely enough and `wanted[topic, polarity + 1]`, in order.

    Returns the mentions' rows, and the position of each one's review in `reviews`.
    """
    rows, places, found = np.empty(len(topic) + 1, np.uint32), np.empty(len(topic) + 1, np.uint32), 0
    for place, review in enumerate(reviews):
        for row in range(np.uint64(mention_start[review]), np.uint64(mention_start[review + 1])):
            rows[found], places[found] = row, place
            found += wanted[topic[row], np.uint8(polarity[row] + 1)] & (probability[row] >= least)
    return rows[:found], places[:found]


@kernel
def matching_themes(reviews: Array, themed_start: Array, theme: Array, wanted: Array) -> tuple[Array, Array]:
    """The same for the themed clauses of these reviews that are `wanted[theme]`."""
    rows, places, found = np.empty(len(theme) + 1, np.uint32), np.empty(len(theme) + 1, np.uint32), 0
    for place, review in enumerate(reviews):
        for row in range(np.uint64(themed_start[review]), np.uint64(themed_start[review + 1])):
            rows[found], places[found] = row, place
            found += wanted[theme[row]]
    return rows[:found], places[:found]


@kernel
def well_formed(rows: Array, start: Array, stop: Array, probability: Array, readable: int) -> Array:
    """Each row's probability, times a weight that is highest for a clause of the readable length."""
    scores = np.empty(len(rows), np.float32)
    for at, row in enumerate(rows):
        length = np.float32(stop[row] - start[row])
        scores[at] = probability[row] * length / (length * length + np.float32(readable * readable))
    return scores


@kernel
def best_by_topic(rows: Array, scores: Array, topic: Array, sentiment: Array, topics: int, most: int) -> Array:
    """(topics, most): each topic's highest-scoring positions in `rows`, padded with -1.

    Scores must be positive. Ties go to the lower sentiment. Of rows with the same score and sentiment, only the
    first counts.
    """
    best, floor = np.full((topics, most), -1), np.zeros(topics, np.float32)
    for at, row in enumerate(rows):
        if scores[at] < floor[topic[row]]:
            continue
        kept, mine, rank = best[topic[row]], (scores[at], -sentiment[row]), most
        while rank and (kept[rank - 1] < 0 or (scores[kept[rank - 1]], -sentiment[rows[kept[rank - 1]]]) < mine):
            rank -= 1
        if rank == most or (rank and (scores[kept[rank - 1]], -sentiment[rows[kept[rank - 1]]]) == mine):
            continue
        for later in range(most - 1, rank, -1):
            kept[later] = kept[later - 1]
        kept[rank] = at
        if kept[-1] >= 0:
            floor[topic[row]] = scores[kept[-1]]
    return best


@kernel
def count_complaints(
    reviews: Array,
    mentions: tuple[Array, ...],
    themed: tuple[Array, Array],
    least: float,
    topics: int,
) -> Array:
    """(2, topics): these reviews' complaints that are likely enough, and those of them whose clause has no theme.

    `mentions` is where each review's rows begin, and the columns `start`, `topic`, `probability` and `polarity`.
    `themed` is the first two of these.
    """
    (first_mention, start, topic, probability, polarity), (first_themed, themed_start) = mentions, themed
    counts = np.zeros((2, topics), np.int64)
    for review in reviews:
        for row in range(np.uint64(first_mention[review]), np.uint64(first_mention[review + 1])):
            if (polarity[row] < 0) & (probability[row] >= least):
                unthemed = True
                for other in range(np.uint64(first_themed[review]), np.uint64(first_themed[review + 1])):
                    unthemed &= themed_start[other] != start[row]
                counts[0, topic[row]] += 1
                counts[1, topic[row]] += unthemed
    return counts
