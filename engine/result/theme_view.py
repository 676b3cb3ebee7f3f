"""Finds a fit's themes, and shows them as topics, so that every report on a topic serves for a theme."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field

from ..core.annotations import LIKELY, MENTION_SCHEMA, THEMED_SCHEMA
from ..core.arrays import Array
from ..core.errors import InputError
from ..core.ragged import starts_of
from ..core.record import Effect, Record, Theme, Topic
from ..kernels.evidence import matching_themes
from ..stats.outcomes import Indicators, Picked, Stored
from .fit import Fit
from .selection import AnnotationsView, SelectedAnnotations, origin

ThemeId = Annotated[str | None, Field(description="A theme's id. The report is then about that theme alone.")]
SIGNS = {"mention": (-1, 1), "complaint": (-1,), "praise": (1,)}
"""The polarities of the themes that count in each of these arrays."""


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
        k: theme if theme.topic == (home and home.id) else theme.model_copy(update={"topic": home and home.id})
        for k, theme in enumerate(record.themes)
        for home in [homes.get(theme.topic or "")]
        if not theme.hidden and not (home and home.hidden)
    }


def asked_themes(record: Record, theme: str | None) -> dict[int, Theme]:
    """By index, the one theme asked for, even a hidden one. With no theme, all that are shown."""
    shown = shown_themes(record)
    if not theme:
        return shown
    index = theme_index(record, theme)
    return {index: shown.get(index, record.themes[index])}


def focus(fit: Fit, topic: str | None, theme: str | None) -> tuple[Fit, str | None]:
    """The fit and the topic that a report should work on. A theme comes before a topic."""
    if not theme:
        return fit, topic
    view = themes_as_topics(fit, [theme_index(fit.record, theme)])
    return view, view.record.topics[0].id


def themes_as_topics(fit: Fit, indices: Sequence[int]) -> Fit:
    """A fit of the same reviews whose topics and effects are these themes. It cannot score.

    Its `mentions` can be read only if there are at most 256 themes.
    """
    themes, colours = [fit.record.themes[k] for k in indices], {topic.id: topic.colour for topic in fit.record.topics}
    topics = [Topic(id=one.id, name=one.name, colour=colours.get(one.topic or "", 0), words=[]) for one in themes]
    rated = "theme_stars" in fit.draws
    effects = [Effect(topic=one.id, kind=one.kind, reviews=one.rated_reviews) for one in themes if rated]
    stars = fit.draws["theme_stars"][:, :, list(indices)] if rated else np.zeros((1, 1, 0))
    return replace(
        fit,
        record=fit.record.model_copy(update={"topics": topics, "effects": effects, "themes": []}),
        annotations=_ThemeAnnotations(fit, indices),
        draws={"stars": stars},
    )


def reviews_saying(fit: Fit) -> Indicators:
    """(reviews, themes): 1 where the review has the theme."""
    (whole, rows), count = origin(fit.annotations), len(fit.record.themes)
    starts = whole.themed_start if count else np.zeros(rows.max(initial=0) + 2, np.int64)
    totals = fit.annotations.totals["themes"] if isinstance(fit.annotations, SelectedAnnotations) else {}
    themes = whole.themed["theme"].to_numpy()
    return Indicators(starts, themes, count, rows=rows, columns=np.arange(count), known_totals=totals)


def theme_clauses(fit: Fit, indices: Sequence[int], reviews: slice = slice(None)) -> pl.DataFrame:
    """The rows of `fit.annotations.themed` that have these themes, in a run of reviews. No other rows are copied."""
    whole, rows = origin(fit.annotations)
    is_wanted = np.zeros(len(fit.record.themes), bool)
    is_wanted[list(indices)] = True
    found, review = matching_themes(rows[reviews], whole.themed_start, whole.themed["theme"].to_numpy(), is_wanted)
    return whole.themed[found].with_columns(review=review + (reviews.start or 0))


class _ThemeAnnotations(AnnotationsView):
    """Annotations with a column for each of some themes. A report reads few of the fields, so each is made on use."""

    def __init__(self, fit: Fit, indices: Sequence[int]) -> None:
        self.fit, self.indices = fit, list(indices)
        self.signs = np.array([1 if fit.record.themes[k].kind == "praise" else -1 for k in indices], np.int8)

    @property
    def size(self) -> int:
        return self.fit.reviews.height

    def columns(self, name: str) -> Picked:
        if name not in SIGNS:
            return Stored.of(getattr(self, name))
        return reviews_saying(self.fit).of_columns(self.indices).zero_unless(np.isin(self.signs, SIGNS[name]))

    @cached_property
    def mention_start(self) -> Array:
        return starts_of(np.bincount(self._clauses["review"].to_numpy(), minlength=self.size))

    @cached_property
    def mentions(self) -> pl.DataFrame:
        # A theme's clause is always a likely mention, and likelier the more typical it is.
        probability = LIKELY + (1 - LIKELY) * pl.col("likeness")
        polarity = self.signs[self._clauses["topic"].to_numpy()]
        mentions = self._clauses.with_columns(probability=probability, polarity=polarity)
        return mentions.select(*MENTION_SCHEMA).cast(MENTION_SCHEMA)

    @cached_property
    def share(self) -> Array:
        characters = self.fit.reviews["text"].gather(self._clauses["review"]).str.len_chars()
        return self._sums(((self._clauses["stop"] - self._clauses["start"]) / characters).to_numpy())

    @cached_property
    def mention(self) -> Array:
        return self._dense("mention")

    @cached_property
    def praise(self) -> Array:
        return self._dense("praise")

    @cached_property
    def complaint(self) -> Array:
        return self._dense("complaint")

    @cached_property
    def sentiment(self) -> Array:
        return self._sums(self._clauses["sentiment"].to_numpy()) / np.maximum(self._sums(1), 1)

    @cached_property
    def predicted(self) -> Array:
        return self.fit.annotations.predicted

    @cached_property
    def subratings(self) -> Array:
        return self.fit.annotations.subratings

    @cached_property
    def themed(self) -> pl.DataFrame:
        return THEMED_SCHEMA.to_frame()

    @cached_property
    def _clauses(self) -> pl.DataFrame:
        """The clauses of these themes, each with its column as `topic`."""
        themed, columns = theme_clauses(self.fit, self.indices), np.full(len(self.fit.record.themes), -1)
        columns[self.indices] = np.arange(len(self.indices))
        return themed.with_columns(topic=columns[themed["theme"].to_numpy()])

    def _sums(self, values: Array | float) -> Array:
        sums = np.zeros((self.fit.reviews.height, len(self.indices)), np.float32)
        np.add.at(sums, (self._clauses["review"].to_numpy(), self._clauses["topic"].to_numpy()), values)
        return sums

    def _dense(self, name: str) -> Array:
        return self.columns(name).dense().astype(np.float32)
