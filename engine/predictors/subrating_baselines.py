"""Yenugula's two predictors of sub-ratings, M1 and M2, and that paper's split of each item's reviews."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import sparse

from ..core.annotations import Annotations
from ..core.arrays import Array
from ..core.record import Topic
from ..stats.joint_ridge import distinct_keys, name_keys, one_hot, solve

PENALTIES = (2.0, 6.0, 20.0)
KEYWORD_LETTERS = 5


def any_given(values: Array) -> Array:
    return np.asarray(~np.isnan(values).all(axis=1))


def paper_split(table: pl.DataFrame, values: Array) -> tuple[Array, Array]:
    """Validation and test masks: of each item's reviews that have sub-ratings, the first two and the next three."""
    usable = pl.lit(pl.Series(any_given(values))) & pl.col("item").is_not_null()
    place = table.with_columns(usable=usable).select(pl.col("usable").cum_sum().over("item") * pl.col("usable"))
    return place.to_series().is_between(1, 2).to_numpy(), place.to_series().is_between(3, 5).to_numpy()


def column_means(values: Array) -> Array:
    return np.asarray(np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1))


def nan_outside(values: Array, rows: Array) -> Array:
    return np.where(rows[:, None], values, np.nan)


def m1(table: pl.DataFrame, values: Array, train: Array, validation: Array) -> Array:
    """Equations 2 and 3: mean + item bias + author bias, with the ridge penalty chosen on the validation rows."""
    mean = column_means(values[train])
    keys = [name_keys(table[column]) for column in ("item", "author")]
    design = sparse.hstack([one_hot(key, distinct_keys(key[train])) for key in keys], format="csr")
    centred = nan_outside(values - mean, train)
    tries = [mean + design @ solve([design], centred, np.full((design.shape[1], len(mean)), p)) for p in PENALTIES]
    return np.asarray(min(tries, key=lambda predicted: np.nansum((predicted - values)[validation] ** 2)))


def related_topics(name: str, topics: Sequence[Topic]) -> list[int]:
    """Section 4.1: the topics whose id or seeds, or failing that whose top words, hold a keyword.

    The keywords are the starts of the words in the sub-rating's name. With no match, all topics count, as they do
    for the paper's overall rating.
    """
    starts = tuple(word.removesuffix("s")[:KEYWORD_LETTERS] for word in re.findall(r"[^\W_]{3,}", name.lower()))
    for words in ([[topic.id, *topic.seeds] for topic in topics], [topic.words[:10] for topic in topics]):
        if found := [k for k, own in enumerate(words) if any(word.lower().startswith(starts) for word in own)]:
            return found
    return list(range(len(topics)))


def m2(base: Array, values: Array, validation: Array, annotations: Annotations, related: list[list[int]]) -> Array:
    """Equation 5: M1 + deviation × sentiment × topic score × β, with one β for each sign of the sentiment.

    The fit's own topics and clause sentiment stand in for the paper's. The βs are fitted to the validation rows by
    least squares, so they absorb the deviation and the topic score's constant.
    """
    predicted = base.copy()
    for column, topics in enumerate(related):
        mention = annotations.mention[:, topics]
        sentiment = (annotations.sentiment[:, topics] * mention).sum(axis=1) / np.maximum(mention.sum(axis=1), 1e-6)
        term = sentiment * np.linalg.norm(annotations.share[:, topics], axis=1)
        signed = np.column_stack([np.minimum(term, 0), np.maximum(term, 0)])
        rows = validation & ~np.isnan(values[:, column])
        if rows.any():
            predicted[:, column] += signed @ np.linalg.lstsq(signed[rows], (values - base)[rows, column])[0]
    return predicted
