"""Shows a question as a fit's only topic, so that the reports on a topic serve for it."""

from dataclasses import replace

import numpy as np
import polars as pl

from ...core.annotations import LIKELY, MENTION_SCHEMA, Annotations
from ...core.arrays import Array
from ...core.record import LABEL_KINDS, Effect, Topic
from ...result.fit import Fit
from ...result.pooled_stars import pooled_stars
from ...result.selection import origin
from ...stats.opinions import NO_LABEL, opinions_beside

QUESTION = "?"
"""The topic's id, which no other topic can have."""


def question_as_topic(fit: Fit, question: str, clauses: pl.DataFrame) -> Fit:
    """A fit of the same reviews, with no effects, whose one topic has these clauses. It cannot score."""
    probability = LIKELY + (1 - LIKELY) * pl.col("likeness")
    mentions = clauses.with_columns(topic=0, probability=probability, sentiment="polarity")
    mentions = mentions.select(*MENTION_SCHEMA).cast(MENTION_SCHEMA)
    review, polarity = mentions["review"].to_numpy(), mentions["polarity"].to_numpy()

    def sums(values: Array) -> Array:
        return np.bincount(review, values, fit.reviews.height).astype(np.float32)[:, None]

    count, characters = sums(np.ones(len(review))), fit.reviews["text"].gather(review).str.len_chars()
    annotations = Annotations(
        mentions,
        share=sums(((mentions["stop"] - mentions["start"]) / characters).to_numpy()),
        mention=np.sign(count),
        praise=np.sign(sums(polarity > 0)),
        complaint=np.sign(sums(polarity < 0)),
        sentiment=sums(polarity) / np.maximum(count, 1),
        predicted=fit.annotations.predicted,
        subratings=fit.annotations.subratings,
    )
    only = {"topics": [Topic(id=QUESTION, name=question, colour=0, words=[])], "effects": [], "themes": []}
    record = fit.record.model_copy(update=only)
    return replace(fit, record=record, annotations=annotations, draws={"stars": np.zeros((1, 1, 0))})


def with_effects(view: Fit, fit: Fit) -> Fit:
    """The view with what its complaints and praise are worth, beside those that the reviews make in other clauses."""
    table, scale, own = fit.reviews, fit.record.scale, view.annotations.mentions
    rows = np.flatnonzero(table["rating"].is_not_null().to_numpy())
    if scale is None or not len(rows):
        return view
    label = pl.col("polarity").replace_strict({-1: 0, 1: 1}, default=NO_LABEL)
    apart, wanted = own.with_columns(label=label), len(LABEL_KINDS)
    present = opinions_beside(apart, wanted, *origin(fit.annotations), fit.record.topics)[rows]
    stars = pooled_stars(fit, rows, present, np.arange(present.shape[1]), wanted)
    counts = np.bincount(present.indices, minlength=wanted).tolist()
    effects = [Effect(topic=QUESTION, kind=kind, reviews=counts[k]) for k, kind in enumerate(LABEL_KINDS)]
    record = view.record.model_copy(update={"effects": effects})
    return replace(view, record=record, draws={"stars": stars})
