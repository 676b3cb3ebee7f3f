"""The labels of a regression in which a theme's or a question's clauses stand apart from their topics."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import sparse

from ..core.annotations import LIKELY, Annotations
from ..core.arrays import Array
from ..core.ragged import starts_of
from ..core.record import Topic
from ..kernels.compiler import kernel

NO_LABEL = -1
READ_COLUMNS = ("start", "topic", "probability", "polarity")


def opinions_beside(
    apart: pl.DataFrame, own_labels: int, annotations: Annotations, rows: Array, topics: Sequence[Topic]
) -> sparse.csr_array:
    """(rows, own labels + 2 × topics) bool: the own labels, then each topic's complaint and praise in other clauses.

    `apart` has the `review`, `start` and `label` of each clause that stands apart, in reading order. Its reviews are
    positions in `rows`, and a label can be `NO_LABEL`.
    """
    columns = own_labels + 2 * len(topics)
    complaint_label = np.where([topic.restates_verdict for topic in topics], NO_LABEL, np.r_[own_labels:columns:2])
    offset, topic, probability, polarity = (annotations.mentions[name].to_numpy() for name in READ_COLUMNS)
    mentions = annotations.mention_start, offset, topic, probability, polarity
    apart_start = starts_of(np.bincount(apart["review"].to_numpy(), minlength=len(rows)))
    own = apart["start"].to_numpy(), apart["label"].cast(pl.Int32).to_numpy()
    start, labels = _labels(rows, *mentions, LIKELY, complaint_label, apart_start, *own, columns)
    return sparse.csr_array((np.ones(len(labels), bool), labels, start), (len(rows), columns))


@kernel
def _labels(
    rows: Array,
    mention_start: Array,
    offset: Array,
    topic: Array,
    probability: Array,
    polarity: Array,
    likely: float,
    complaint_label: Array,
    apart_start: Array,
    apart_offset: Array,
    apart_label: Array,
    columns: int,
) -> tuple[Array, Array]:
    start, labels = np.zeros(len(rows) + 1, np.int32), np.empty(len(offset) + len(apart_label) + 1, np.int32)
    last_seen, filled = np.full(columns + 1, -1), 0
    for review, row in enumerate(rows):
        last_seen[NO_LABEL] = review
        own = range(apart_start[review], apart_start[review + 1])
        for clause in own:
            label = labels[filled] = apart_label[clause]
            filled += last_seen[label] != review
            last_seen[label] = review
        for at in range(np.uint64(mention_start[row]), np.uint64(mention_start[row + 1])):
            label = complaint_label[topic[at]]
            counts = (probability[at] >= likely) & (polarity[at] != 0) & (label != NO_LABEL)
            for clause in own:
                counts &= apart_offset[clause] != offset[at]
            label = labels[filled] = (label + (polarity[at] > 0) + 1) * counts - 1
            filled += last_seen[label] != review
            last_seen[label] = review
        start[review + 1] = filled
    return start, labels[:filled]
