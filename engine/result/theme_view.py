"""Finds a fit's themes, and shows them as topics, so that every report on a topic serves for a theme."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field
from scipy import sparse

from ..core.annotations import LIKELY, MENTION_SCHEMA, THEMED_SCHEMA, Annotations
from ..core.arrays import Array
from ..core.errors import InputError
from ..core.record import Effect, Record, Theme, Topic
from .fit import Fit
from .selection import origin

ThemeId = Annotated[str | None, Field(description="A theme's id. The report is then about that theme alone.")]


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


def reviews_saying(fit: Fit) -> sparse.csr_array:
    """(reviews, themes) float32: 1 where the review has the theme. It is sparse, since there are hundreds of themes."""
    whole, rows = origin(fit.annotations)
    if not fit.record.themes:
        return sparse.csr_array((len(rows), 0), dtype=np.float32)
    clauses = np.ones(whole.themed.height, np.float32), whole.themed["theme"].to_numpy(), whole.themed_start
    said = sparse.csr_array(clauses, (len(whole.share), len(fit.record.themes)))[rows]
    said.sum_duplicates()
    return said.sign()


class _ThemeAnnotations(Annotations):
    """Annotations with a column for each of some themes. A report reads few of the fields, so each is made on use."""

    def __init__(self, fit: Fit, indices: Sequence[int]) -> None:
        self.fit, self.indices = fit, list(indices)
        self.signs = np.array([1 if fit.record.themes[k].kind == "praise" else -1 for k in indices], np.int8)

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
        return np.asarray(reviews_saying(self.fit)[:, self.indices].toarray(order="C"))

    @cached_property
    def praise(self) -> Array:
        return self._of_sign(1)

    @cached_property
    def complaint(self) -> Array:
        return self._of_sign(-1)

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
        themed, columns = self.fit.annotations.themed, np.full(len(self.fit.record.themes), -1)
        columns[self.indices] = np.arange(len(self.indices))
        column = columns[themed["theme"].to_numpy()]
        return themed.filter(column >= 0).with_columns(topic=column[column >= 0])

    def _sums(self, values: Array | float) -> Array:
        sums = np.zeros((self.fit.reviews.height, len(self.indices)), np.float32)
        np.add.at(sums, (self._clauses["review"].to_numpy(), self._clauses["topic"].to_numpy()), values)
        return sums

    def _of_sign(self, sign: int) -> Array:
        return self.mention if (self.signs == sign).all() else np.asarray(self.mention * (self.signs == sign))
