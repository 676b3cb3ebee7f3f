"""The specific complaints and praise that recur, and what each is worth."""

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from ..core.annotations import LIKELY
from ..core.checked_rows import CheckedRow, Ranked
from ..core.effect_kinds import KINDS
from ..core.record import MIN_REVIEWS, ThemeKind
from ..core.report import Report
from ..kernels.evidence import count_complaints
from ..result.fit import Fit
from ..result.selection import origin
from ..result.theme_view import ThemeId, asked_themes, reviews_saying
from ..result.topic_lookup import asked_indices
from ..stats.intervals import all_together, mean_and_bounds, rates
from ..stats.outcomes import Indicators
from ..stats.pooling import totals
from .drivers import CAVEAT
from .grouping import item_numbers

CELLS_AT_ONCE = 4_000_000
"""Intervals need a column for each theme, with a row for each item."""


class ThemeRow(CheckedRow):
    id: str
    topic: str | None = Field(description="Null for a theme that belongs to no topic.")
    kind: ThemeKind
    name: str
    reviews: int = Field(description="Those in view that say it.")
    reach: float
    stars: float | None = Field(description="Against not saying it. Null if the fit had no ratings.")
    low: float | None
    high: float | None
    gain: float | None = Field(description="The change in average stars if nobody said it.")
    gain_low: float | None
    gain_high: float | None
    reach_low: float
    reach_high: float
    supported: bool = Field(description=f"At least {MIN_REVIEWS} rated reviews stand behind its stars.")
    new: bool = Field(description="The fit before this one did not have it.")

    def ranked(self) -> Ranked:
        return Ranked(self.id, is_theme=True, claim=self.kind)


class Coverage(BaseModel):
    topic: str
    name: str
    complaints: int = Field(description="Clauses that complain about the topic.")
    without_theme: float = Field(description="The share of them that have no theme.")


class ThemeReport(Report):
    reviews: int = Field(description="The reviews with text, which reach is a share of.")
    textless: int = Field(0, description="The reviews with only a rating, which count in the average and so in gain.")
    themes: list[ThemeRow] = Field(description="Complaints, the costliest first. Then praise, the most valuable first.")
    coverage: list[Coverage]
    caveat: str = CAVEAT

    def leading(self, most: int) -> list[ThemeRow]:
        """The costliest complaints that enough rated reviews support. With no ratings, the commonest."""
        return [row for row in self.themes if row.kind == "complaint" and (row.supported or row.stars is None)][:most]


def themes(fit: Fit, topic: str | None = None, theme: ThemeId = None, kind: ThemeKind | None = None) -> ThemeReport:
    """Each theme that the reviews in view have, with 95% intervals. A fit from words alone has none.

    On a subset, stars are still those of the whole fit, while reach and gain are the subset's.
    """
    shown = asked_themes(fit.record, theme)
    if topic and not theme:
        home = fit.record.topics[asked_indices(fit, topic)[0]].id
        shown = {k: one for k, one in shown.items() if one.topic == home}
    said = reviews_saying(fit)
    counts = totals(said).astype(np.int64)
    indices = [k for k, one in shown.items() if counts[k] and kind in (None, one.kind)]

    rows = []
    reaches = _reach_intervals(fit, said.of_columns(indices))
    for k, stars, (reach_low, reach_high) in zip(indices, _stars(fit, indices), reaches, strict=True):
        reach, one = counts[k] / fit.reviews.height, shown[k]
        rows.append(
            ThemeRow(
                **one.model_dump(include={"id", "topic", "kind", "name", "new"}),
                **_worth(stars, one.kind, reach * fit.written_share),
                reviews=counts[k],
                reach=reach,
                reach_low=reach_low,
                reach_high=reach_high,
                supported=one.rated_reviews >= MIN_REVIEWS,
            )
        )
    rows.sort(key=lambda row: (row.kind, (row.gain or 0) * (1 if row.kind == "praise" else -1), -row.reviews))
    return ThemeReport(
        reviews=fit.reviews.height, textless=fit.textless.height, themes=rows, coverage=_coverage(fit, topic)
    )


def theme_table(fit: Fit) -> pl.DataFrame:
    """The contents of themes.csv."""
    return (
        themes(fit)
        .to_polars()
        .select("id", "topic", "kind", "name", "reviews", "reach", "stars", "low", "high", "gain")
    )


def _stars(fit: Fit, indices: list[int]) -> list[list[float]] | list[None]:
    """Each theme's stars, low and high."""
    if "theme_stars" not in fit.draws or not indices:
        return [None] * len(indices)
    draws = fit.draws["theme_stars"][:, :, indices].reshape(-1, len(indices))
    return list(mean_and_bounds(draws))


def _worth(stars: list[float] | None, kind: ThemeKind, reach: float) -> dict[str, float | None]:
    names = "stars", "low", "high", "gain", "gain_high", "gain_low"
    if stars is None:
        return dict.fromkeys(names)
    return dict(zip(names, [*stars, *(KINDS[kind].gain(reach, one) for one in stars)], strict=True))


def _reach_intervals(fit: Fit, said: Indicators) -> list[tuple[float, float]]:
    if not said.shape[1]:
        return []
    everyone = all_together(item_numbers(fit), np.ones(fit.reviews.height, bool))
    columns, step = range(said.shape[1]), max(CELLS_AT_ONCE // len(everyone.group), 1)
    chunks = (said.of_columns(columns[at : at + step]) for at in columns[::step])
    return [(rate.low, rate.high) for chunk in chunks for rate in rates(everyone, chunk)[0]]


def _coverage(fit: Fit, topic: str | None) -> list[Coverage]:
    if not fit.record.themes:
        return []
    (whole, rows), topics = origin(fit.annotations), fit.record.topics
    start, *labels = (whole.mentions[name].to_numpy() for name in ("start", "topic", "probability", "polarity"))
    themed = whole.themed_start, whole.themed["start"].to_numpy()
    every, left = count_complaints(rows, (whole.mention_start, start, *labels), themed, LIKELY, len(topics))
    return [
        Coverage(topic=topics[k].id, name=topics[k].name, complaints=every[k], without_theme=left[k] / every[k])
        for k in asked_indices(fit, topic)
        if every[k] and not topics[k].restates_verdict
    ]
