"""Which changes are beyond chance and the season, overall and in each segment, and how each is worded."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ...core.arrays import Array
from ...core.record import MIN_REVIEWS, Theme, Topic
from ...core.report import Estimate
from ...stats.period_test import PeriodTest, TwoPeriods, beyond_the_season
from ...stats.pooling import discoveries
from ..grouping import Segments
from .rows import Change, LikeForLike, ThemeChange

THEME_SHARE = 0.25
"""Of the false discovery rate. Themes are many, and in one family with the topics they would drown those out."""


@dataclass(frozen=True)
class Scope:
    """The tests of all reviews, or those of each segment of one column. Arrays are (segments, topics + themes)."""

    segments: Segments | None
    main: TwoPeriods
    yearly: TwoPeriods | None
    whole: "Scope | None"

    @cached_property
    def tested(self) -> Array:
        """(segments, 1)"""
        reviews = self.main.reviews
        # A segment that holds every review would only repeat the overall test.
        is_part = reviews.sum(0) < self.whole.main.reviews.sum() if self.whole else True
        return np.asarray((reviews.min(0) >= MIN_REVIEWS) & is_part)

    @cached_property
    def seasonal(self) -> PeriodTest | None:
        """The recent period against a year before. A segment with too little history borrows the overall season."""
        if self.yearly is None:
            return None
        own = self.yearly.like_for_like
        if self.whole is None or self.whole.seasonal is None:
            return own
        borrowed = beyond_the_season(self.main.like_for_like, self.whole.main.like_for_like, self.whole.seasonal)
        has_history = self.yearly.stands_beside(self.main)[:, None]
        return PeriodTest(
            np.where(has_history, own.rates, borrowed.rates), np.where(has_history, own.effective, borrowed.effective)
        )

    @cached_property
    def p_values(self) -> Array:
        """A change must pass both tests, and in one direction. The larger p-value is then valid (Berger 1982)."""
        alike = self.main.like_for_like
        if self.seasonal is None:
            return alike.p_values
        return np.where(alike.gaps * self.seasonal.gaps > 0, np.maximum(alike.p_values, self.seasonal.p_values), 1)

    def changes(self, topics: list[Topic], themes: list[Theme], level: float) -> list[Change]:
        """A segment's alerts, or every topic's and theme's change over all reviews."""
        subjects: list[Topic | Theme] = [*topics, *themes]
        if not subjects:
            return []
        is_theme = np.arange(len(subjects)) >= len(topics)
        theme_share = THEME_SHARE if topics and themes else float(bool(themes))

        def clear(p_values: Array) -> Array:
            of_topics, of_themes = (
                discoveries(p_values.reshape(-1, 1), (self.tested & family).reshape(-1, 1), share * level)
                for family, share in ((~is_theme, 1 - theme_share), (is_theme, theme_share))
            )
            return np.asarray((of_topics | of_themes).reshape(p_values.shape))

        as_counted, alike, alert = map(
            clear, (self.main.as_counted.p_values, self.main.like_for_like.p_values, self.p_values)
        )
        could_be = np.where(as_counted & ~alert, np.where(alike, "season", "mix"), np.array(None))
        listed_at = np.argwhere(alert | (self.segments is None)).tolist()
        return [self._change(subjects[k], s, k, bool(alert[s, k]), could_be[s, k]) for s, k in listed_at]

    def _change(
        self, subject: Topic | Theme, s: int, k: int, alert: bool, could_be: Literal["mix", "season"] | None
    ) -> Change:
        def figures(test: PeriodTest) -> LikeForLike:
            (before, after), (low, high) = test.rates[:, s, k], test.bounds[:, s, k]
            return LikeForLike(value=after - before, low=low, high=high, before=before, after=after)

        counted, comparable = figures(self.main.as_counted), self.main.balance.comparable[s]
        alike = figures(self.main.like_for_like) if comparable else None
        direction: Literal["rose", "fell"] = "rose" if (alike or counted).value > 0 else "fell"
        where = ""
        if segments := self.segments:
            where = {"state": " in ", "country": " in ", "item": " at "}.get(
                segments.by, f" for {segments.by} "
            ) + segments.name(s)
        fair, plain = (f"{each.before:.1%} to {each.after:.1%}" for each in (alike or counted, counted))
        course = f"{fair} of reviews" + (f", like for like ({plain} as counted)" if fair != plain else "")
        what = f"Complaints about {subject.name}"
        if isinstance(subject, Theme):
            what = f"The {'new ' * subject.new}{subject.kind} “{subject.name}”"
        change = Change(
            topic=subject.id,
            name=subject.name,
            by=segments.column if segments else None,
            segment=segments.values[s] if segments else None,
            direction=direction,
            **counted.model_dump(exclude={"value"}),
            difference=counted.value,
            reviews_before=int(self.main.reviews[0, s, 0]),
            reviews_after=int(self.main.reviews[1, s, 0]),
            p_value=self.p_values[s, k],
            alert=alert,
            message=f"{what}{where} {direction} from {course}.",
            like_for_like=alike,
            beyond_season=Estimate(**figures(self.seasonal).model_dump()) if self.seasonal and comparable else None,
            could_be=could_be,
        )
        if isinstance(subject, Topic):
            return change
        return ThemeChange(**dict(change) | {"topic": subject.topic, "theme": subject.id, "new": subject.new})
