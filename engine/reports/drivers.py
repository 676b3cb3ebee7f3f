"""What each praise and complaint is worth, and what would change if there were more or fewer of them."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from ..core.arrays import Array
from ..core.checked_rows import CheckedRow, Ranked
from ..core.effect_kinds import KINDS
from ..core.errors import InputError
from ..core.record import MIN_REVIEWS, DriverKind, Effect, Record
from ..core.report import Report
from ..result.fit import Fit
from ..result.selection import topic_columns
from ..result.theme_view import ThemeId, focus
from ..result.topic_lookup import after_merges
from ..stats.intervals import mean_and_bounds
from ..stats.pooling import totals

CAVEAT = "Effects are associations between what reviews say and their stars, not the results of an experiment."
RESTATES = "This topic only restates the verdict, so it explains little."
"""The note on a topic such as "would come back". Only regressions on shares give such a topic an effect."""


class Driver(CheckedRow):
    topic: str
    name: str
    kind: DriverKind
    stars: float = Field(description="Against not mentioning the topic. For `share`, per 10 points of share.")
    low: float
    high: float
    reach: float = Field(description="The share of the reviews with text that say it, or the topic's share.")
    gain: float | None = Field(description="The change in the average of all ratings if these mentions stopped.")
    gain_low: float | None
    gain_high: float | None
    reviews: int = Field(description="The rated reviews behind the effect.")
    supported: bool
    note: str | None

    def ranked(self) -> Ranked:
        return Ranked(self.topic, claim=KINDS[self.kind].polarity or "mention")


class DriverReport(Report):
    reviews: int = Field(description="The reviews with text, which reach is a share of.")
    textless: int = Field(0, description="The reviews with only a rating, which count in the average and so in gain.")
    drivers: list[Driver]
    caveat: str = CAVEAT

    def costs(self) -> list[Driver]:
        """The supported drivers that lower the rating, the costliest first."""
        return [
            one for one in self.drivers if one.supported and one.reach and KINDS[one.kind].can_cost and one.stars < 0
        ]

    def to_fix(self, record: Record) -> list[Driver]:
        """The costs that are sure enough to be advice, the costliest first."""
        return [one for one in self._sure(record) if KINDS[one.kind].can_cost and one.stars < 0]

    def to_keep(self, record: Record) -> list[Driver]:
        """The drivers that surely raise the rating, the most valuable first."""
        return [one for one in self._sure(record) if KINDS[one.kind].can_earn and one.stars > 0]

    def _sure(self, record: Record) -> list[Driver]:
        """The supported drivers whose interval excludes zero, of topics that are not in doubt."""
        doubted = {topic.id for topic in record.topics if topic.is_in_doubt}
        clear = (one for one in self.drivers if one.supported and one.reach and one.low * one.high > 0)
        return [one for one in clear if one.topic not in doubted]


class WhatIf(Report):
    topic: str
    name: str
    kind: DriverKind
    change: float = Field(description="The relative change in reach: -1 ends these mentions, -0.5 halves them.")
    reach: float
    new_reach: float
    stars: float = Field(description="The change in average stars.")
    low: float
    high: float
    average: float | None
    new_average: float | None
    supported: bool
    note: str | None


def drivers(fit: Fit) -> DriverReport:
    """Every effect with its 95% interval, the supported ones first and then by how far they move the average.

    On a subset, effects are still those of the whole fit, while reach and gain are the subset's.
    """
    hidden = {topic.id for topic in fit.record.topics if topic.hidden}
    rows = _drivers(fit, [k for k, effect in enumerate(fit.record.effects) if effect.topic not in hidden])
    rows.sort(key=lambda row: (not row.supported, -abs(row.reach * row.stars)))
    return DriverReport(reviews=fit.reviews.height, textless=fit.textless.height, drivers=rows)


def what_if(
    fit: Fit, topic: str | None = None, kind: DriverKind = "complaint", change: float = -1.0, theme: ThemeId = None
) -> WhatIf:
    """The change in average stars if the reach of one complaint, praise or topic changed by this fraction.

    A theme is of one kind, so it needs no `kind`.
    """
    fit, topic = focus(fit, topic, theme)
    if not topic:
        raise InputError("There is nothing to change. Choose a topic or a theme.")
    if theme and fit.record.effects:
        kind = fit.record.effects[0].kind
    topic = after_merges(fit.record, topic)
    effects = [(effect.topic, effect.kind) for effect in fit.record.effects]
    if (topic, kind) not in effects:
        subject = "theme" if theme else "topic"
        raise InputError(f"This fit has no {kind} effect for the {subject} {topic!r}. Choose one of its drivers.")
    [driver] = _drivers(fit, [effects.index((topic, kind))])
    new_reach = driver.reach * (1 + change)
    if not (change >= -1 and new_reach <= 1):
        raise InputError(
            f"A change of {change:+.0%} takes the reach of {driver.reach:.1%} outside 0% to 100%. Choose a smaller one."
        )
    moved = (new_reach - driver.reach) * fit.written_share / KINDS[kind].step
    low, high = sorted([moved * driver.low, moved * driver.high])
    ratings = fit.every_review["rating"].drop_nulls().to_numpy()
    average = new_average = None
    if len(ratings) and fit.record.scale:
        average = float(ratings.mean())
        new_average = float(np.clip(average + moved * driver.stars, *fit.record.scale))
    return WhatIf(
        **driver.model_dump(include={"topic", "name", "kind", "reach", "supported", "note"}),
        change=change,
        new_reach=new_reach,
        stars=moved * driver.stars,
        low=low,
        high=high,
        average=average,
        new_average=new_average,
    )


def effect_draws(fit: Fit, effects: Sequence[Driver | Effect]) -> Array:
    """(draws, len(effects)): these effects in stars, drawn jointly."""
    known = [(effect.topic, effect.kind) for effect in fit.record.effects]
    indices = [known.index((effect.topic, effect.kind)) for effect in effects]
    return np.asarray(fit.draws["stars"][:, :, indices].reshape(-1, len(indices)))


def _drivers(fit: Fit, indices: list[int]) -> list[Driver]:
    if not indices:
        return []
    effects, ids = [fit.record.effects[index] for index in indices], [topic.id for topic in fit.record.topics]
    figures = mean_and_bounds(effect_draws(fit, effects))
    kinds = {effect.kind for effect in effects}
    reach = {kind: totals(topic_columns(fit.annotations, kind)) / max(fit.reviews.height, 1) for kind in kinds}
    return [
        _driver(fit, effect, column, float(reach[effect.kind][column]), *figure)
        for effect, figure in zip(effects, figures, strict=True)
        for column in [ids.index(effect.topic)]
    ]


def _driver(fit: Fit, effect: Effect, column: int, reach: float, stars: float, low: float, high: float) -> Driver:
    kind, reviews = KINDS[effect.kind], effect.reviews
    if reviews is None:
        behind = topic_columns(fit.annotations, kind.evidence, [column]).dense()[:, 0]
        reviews = round(float(behind[fit.reviews["rating"].is_not_null().to_numpy()].sum(dtype=np.float64)))
    return Driver(
        topic=effect.topic,
        name=fit.record.topics[column].name,
        kind=effect.kind,
        stars=stars,
        low=low,
        high=high,
        reach=reach,
        gain=kind.gain(reach * fit.written_share, stars),
        gain_low=kind.gain(reach * fit.written_share, high),
        gain_high=kind.gain(reach * fit.written_share, low),
        reviews=reviews,
        supported=reviews >= MIN_REVIEWS,
        note=_shortage(reviews, effect.kind) or (RESTATES if fit.record.topics[column].restates_verdict else None),
    )


def _shortage(reviews: int, kind: DriverKind) -> str | None:
    if reviews >= MIN_REVIEWS:
        return None
    verb = KINDS[kind].verb
    return f"Too few rated reviews {verb} this to tell what it is worth: {reviews}, of the {MIN_REVIEWS} needed."
