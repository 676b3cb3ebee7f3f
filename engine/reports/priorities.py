"""What to fix and what to keep, in order. Every page that opens on the costliest complaint asks here."""

import numpy as np
from pydantic import Field

from ..core.annotations import LIKELY
from ..core.arrays import Array
from ..core.checked_rows import CheckedRow, Ranked
from ..core.effect_kinds import KINDS
from ..core.report import Report
from ..result.fit import Fit
from ..result.selection import select, topic_columns
from ..result.theme_view import reviews_saying, shown_themes, themes_as_topics
from ..result.topic_lookup import topic_index
from ..stats.pooling import totals
from ..stats.ties import ties
from .dates import Period, latest_years
from .drivers import Driver, drivers, effect_draws
from .grouping import item_numbers

FEWEST_REVIEWS = 30
"""Fewer reviews than this get no advice."""
FEWEST_SAYING = 5
"""Nor does a complaint or praise that fewer reviews in view make."""
LEAST_STARS = 0.005
"""Nor does one that moves the average rating by less, which would be shown as 0.00."""
MOST_THEMES = 30
"""Only the costliest themes are ranked, since each is tested against every other."""


class Priority(CheckedRow):
    topic: str
    name: str
    colour: int
    reach: float
    stars: float
    low: float
    high: float
    gain: float | None = Field(description="What the average rating would gain if this stopped. Null for a share.")
    tied_with: list[str] = Field([], description="The priorities whose cost cannot be told apart from this one's.")
    themes: list[str] = Field([], description="The ids of its complaint themes, the costliest first.")
    without_theme: float | None = Field(None, description="The share of its complaints that have no theme.")

    def ranked(self) -> Ranked:
        return Ranked(self.topic)


class Ranking(Report):
    period: Period | None = Field(description="The latest reviews, if only those count.")
    note: str | None = Field(None, description="Why there is no advice.")
    priorities: list[Priority] = Field([], description="The costliest first.")
    fixes: list[Driver] = Field([], description="The priorities that are sure and large enough to be advice.")
    keeps: list[Driver] = Field([], description="The same, of what raises the rating.")
    contested: list[str] = Field([], description="The fixes that are tied with a cost too rare or unsure to be one.")


def ranking(fit: Fit) -> Ranking:
    """Costs in order, with their ties. Reach is counted in the latest years, unless a filter has set the period."""
    return topics_ranked(*ranked_reviews(fit))


def theme_ranking(fit: Fit) -> Ranking:
    """The same for complaint themes, whose ids stand in each `topic`.

    A theme under no topic is left out, since it is often a verdict and nothing to fix.
    """
    return themes_ranked(*ranked_reviews(fit))


def ranked_reviews(fit: Fit) -> tuple[Fit, Period | None]:
    """The reviews that reach is counted in, and their period unless they are all."""
    period = None if fit.period_is_chosen else latest_years(fit.reviews["date"])
    return within(fit, period), period


def themes_ranked(fit: Fit, period: Period | None) -> Ranking:
    """`theme_ranking` of the `ranked_reviews`."""
    if "theme_stars" not in fit.draws:
        return Ranking(period=period)
    costs = totals(reviews_saying(fit)) * fit.draws["theme_stars"].mean((0, 1))
    complaints = [k for k, one in shown_themes(fit.record).items() if one.kind == "complaint" and one.topic]
    return topics_ranked(themes_as_topics(fit, sorted(complaints, key=costs.item)[:MOST_THEMES]), period)


def topics_ranked(fit: Fit, period: Period | None) -> Ranking:
    """`ranking` of the `ranked_reviews`."""
    if fit.reviews.height < FEWEST_REVIEWS:
        note = (
            f"Too few reviews to advise on: {fit.reviews.height}, of the {FEWEST_REVIEWS} needed. "
            "Widen any filter, or add reviews."
        )
        return Ranking(period=period, note=note)

    effects = drivers(fit)
    saying = {name: saying_counts(fit, name) for name in {KINDS[one.kind].evidence for one in effects.drivers}}

    def is_said(driver: Driver) -> bool:
        return bool(saying[KINDS[driver.kind].evidence][topic_index(fit, driver.topic)] >= FEWEST_SAYING)

    def advice(candidates: list[Driver]) -> list[Driver]:
        return [
            d
            for d in candidates
            if is_said(d) and abs(d.reach * d.stars) * fit.written_share / KINDS[d.kind].step >= LEAST_STARS
        ]

    costs, fixes = effects.costs(), advice(effects.to_fix(fit.record))
    rivals = _rivals(fit, costs)
    return Ranking(
        period=period,
        priorities=[
            Priority(
                **driver.model_dump(include=set(Priority.model_fields)),
                colour=fit.record.topics[topic_index(fit, driver.topic)].colour,
                tied_with=[rival.topic for rival in rivals[driver.topic] if is_said(rival)],
            )
            for driver in filter(is_said, costs)
        ],
        fixes=fixes,
        keeps=advice(effects.to_keep(fit.record)),
        contested=[fix.topic for fix in fixes if any(rival not in fixes for rival in rivals[fix.topic])],
    )


def within(fit: Fit, period: Period | None) -> Fit:
    return select(fit, period.holds(fit.every_review["date"])) if period else fit


def saying_counts(fit: Fit, measure: str) -> Array:
    """(topics,) how many reviews have a mention, complaint or praise that is likely enough to be quoted."""
    return totals(topic_columns(fit.annotations, measure).reaching(LIKELY))


def _rivals(fit: Fit, costs: list[Driver]) -> dict[str, list[Driver]]:
    """For each cost's topic, the costs that it is tied with. A fit's costs are all of one kind."""
    if not costs:
        return {}
    present = topic_columns(fit.annotations, costs[0].kind, [topic_index(fit, cost.topic) for cost in costs])
    tied = ties(effect_draws(fit, costs), present, item_numbers(fit))
    return {cost.topic: [costs[k] for k in np.flatnonzero(row)] for cost, row in zip(costs, tied, strict=True)}
