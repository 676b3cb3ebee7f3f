"""The labels of a regression in which some clauses stand apart from their topics."""

import numpy as np
import polars as pl
import pytest

from whystars.engine.core.annotations import MENTION_SCHEMA, Annotations
from whystars.engine.core.record import Topic
from whystars.engine.stats.opinions import NO_LABEL, opinions_beside


@pytest.mark.parametrize("seed", range(5))
def test_a_clause_counts_for_its_own_label_or_else_for_its_topics(seed):
    random = np.random.default_rng(seed)
    topics = [Topic(id=f"t{k}", name=f"t{k}", colour=k, words=[], restates_verdict=k == 1) for k in range(4)]
    columns = {name: random.integers(0, 4, 200) for name in MENTION_SCHEMA} | {
        "review": np.sort(random.integers(0, 40, 200)),
        "probability": random.random(200),
        "polarity": random.integers(-1, 2, 200),
    }
    mentions, rows = pl.DataFrame(columns).cast(MENTION_SCHEMA), np.flatnonzero(random.random(40) < 0.7)
    places = np.sort(random.integers(0, len(rows), 30))
    apart = pl.DataFrame({"review": places, "start": random.integers(0, 4, 30), "label": random.integers(-1, 3, 30)})

    expected, taken = np.zeros((40, 11), bool), set()
    for place, start, label in apart.iter_rows():
        taken.add((rows[place], start))
        expected[rows[place], label] |= label != NO_LABEL
    for one in mentions.filter(pl.col("probability") >= 0.5, pl.col("polarity") != 0, pl.col("topic") != 1).to_dicts():
        if (one["review"], one["start"]) not in taken:
            expected[one["review"], 3 + 2 * one["topic"] + (one["polarity"] > 0)] = True

    found = opinions_beside(apart, 3, Annotations(mentions, *[np.zeros((40, 4))] * 7), rows, topics)
    assert np.array_equal(found.toarray(), expected[rows])
    assert found.nnz == expected[rows].sum()
