"""Which aspects a text has, by keywords or by a fit's topics, under a gold set's names for them."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..core.record import Topic
from ..stats.scores import count
from .spelling import ids_meant

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"


def keyword_match(texts: pl.Series, keywords: Mapping[str, Sequence[str]]) -> Array:
    """(texts, aspects): whether the text holds one of the aspect's words, phrases or prefixes (`help*`)."""
    lowered = texts.str.to_lowercase()
    patterns = ("|".join(map(_pattern, words)) for words in keywords.values())
    return np.column_stack([lowered.str.contains(pattern).to_numpy() for pattern in patterns])


def _pattern(keyword: str) -> str:
    words = pl.Series(re.split(r"[\s_-]+", keyword.lower().strip())).str.escape_regex()
    edge = "" if words.str.contains(UNSPACED).any() else r"\b"
    return edge + r"[\s-]+".join(words).replace(r"\*", r"\w*") + edge


def topics_for_aspects(
    topics: Sequence[Topic], mentioned: Array, names: Sequence[str], truth: Array, learn_from: Array
) -> list[list[int]]:
    """The topics that stand for each aspect: the one with its id or name, or else those that best predict it.

    `mentioned` is Boolean (entries, topics) and `truth` is (entries, names). Only the rows `learn_from` are looked at.
    """
    ids, meant = [topic.id for topic in topics], ids_meant(names, {topic.id: topic.name for topic in topics})
    named = [ids.index(meant[name]) if name in meant else None for name in names]
    others = [k for k in range(len(topics)) if k not in named]
    return [
        [k] if k is not None else _best_topics(mentioned[learn_from], truth[learn_from, column], others)
        for column, k in enumerate(named)
    ]


def _best_topics(mentioned: Array, truth: Array, candidates: list[int]) -> list[int]:
    """Add the topic that raises F1 most, until none does."""
    chosen: list[int] = []
    best = 0.0
    while candidates:
        f1 = count(truth[:, None], mentioned[:, chosen].any(axis=1, keepdims=True) | mentioned[:, candidates]).f1
        if f1.max() <= best:
            break
        best = f1.max()
        chosen.append(candidates[int(f1.argmax())])
    return chosen


def found_aspects(mentioned: Array, matches: list[list[int]]) -> Array:
    return np.column_stack([mentioned[:, topics].any(axis=1) for topics in matches])
