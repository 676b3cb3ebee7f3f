"""Finds a fit's themes, and shows them as topics, so that every report on a topic serves for a theme."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ..core.annotations import MENTION_SCHEMA, Annotations
from ..core.arrays import Array
from ..core.errors import InputError
from ..core.record import Effect, Record, Theme, Topic
from .fit import Fit

LEAST_PROBABILITY = 0.5
"""As a mention, a theme's clause has at least this probability, and more the more typical it is."""


def theme_index(record: Record, theme: str) -> int:
    """A merged theme leads to the one that took it over."""
    places = {known.id: k for k, known in enumerate(record.themes)}
    if theme not in places:
        remedy = "Choose one from its themes." if places else "Only a fit that reads for meaning has themes."
        raise InputError(f"This fit has no theme {theme[:40]!r}. {remedy}")
    return places[record.themes[places[theme]].merged_into or theme]


def shown_themes(record: Record) -> dict[int, Theme]:
    """By index, those that are not hidden or under a hidden topic. One under a merged topic follows that topic."""
    topics = {topic.id: topic for topic in record.topics}
    homes = {topic.id: topics[topic.merged_into or topic.id] for topic in record.topics}
    return {
        k: theme.model_copy(update={"topic": home and home.id})
        for k, theme in enumerate(record.themes)
        for home in [homes.get(theme.topic or "")]
        if not theme.hidden and not (home and home.hidden)
    }


def focus(fit: Fit, topic: str | None, theme: str | None) -> tuple[Fit, str | None]:
    """The fit and the topic that a report should work on, when it was asked for a topic or for a theme."""
    if not theme:
        return fit, topic
    view = themes_as_topics(fit, [theme_index(fit.record, theme)])
    return view, view.record.topics[0].id


def themes_as_topics(fit: Fit, indices: Sequence[int]) -> Fit:
    """A fit of the same reviews whose topics and effects are these themes, at most 255. It cannot score."""
    themes, colours = [fit.record.themes[k] for k in indices], {topic.id: topic.colour for topic in fit.record.topics}
    topics = [Topic(id=one.id, name=one.name, colour=colours.get(one.topic or "", 0), words=[]) for one in themes]
    rated = "theme_stars" in fit.draws
    effects = [Effect(topic=one.id, kind=one.kind, reviews=one.rated_reviews) for one in themes if rated]
    stars = fit.draws["theme_stars"][:, :, indices] if rated else np.zeros((1, 1, 0))
    signs = np.array([1 if one.kind == "praise" else -1 for one in themes], np.int8)
    return replace(
        fit,
        record=fit.record.model_copy(update={"topics": topics, "effects": effects, "themes": []}),
        annotations=_annotations(fit, indices, signs),
        draws={"stars": stars},
    )


def _annotations(fit: Fit, indices: Sequence[int], signs: Array) -> Annotations:
    notes, columns = fit.annotations, np.full(len(fit.record.themes), -1)
    columns[list(indices)] = np.arange(len(indices))
    column = columns[notes.themed["theme"].to_numpy()]
    clauses, column = notes.themed.filter(column >= 0), column[column >= 0]
    probability = LEAST_PROBABILITY + (1 - LEAST_PROBABILITY) * pl.col("likeness")
    mentions = clauses.with_columns(topic=column, probability=probability, polarity=signs[column])
    review = clauses["review"].to_numpy()

    def totals(values: Array | float) -> Array:
        sums = np.zeros((fit.reviews.height, len(indices)), np.float32)
        np.add.at(sums, (review, column), values)
        return sums

    counts, characters = totals(1), fit.reviews["text"].gather(review).str.len_chars()
    mention = np.minimum(counts, 1)
    return Annotations(
        mentions.select(*MENTION_SCHEMA).cast(MENTION_SCHEMA),
        share=totals(((clauses["stop"] - clauses["start"]) / characters).to_numpy()),
        mention=mention,
        praise=mention * (signs > 0),
        complaint=mention * (signs < 0),
        sentiment=totals(clauses["sentiment"].to_numpy() / counts[review, column]),
        predicted=notes.predicted,
        subratings=notes.subratings,
    )
