"""The regression on topic shares as Büschken and Allenby (2016) tabulate it, from the stored draws."""

import numpy as np
from pydantic import BaseModel, Field

from ..core.arrays import Array
from ..core.effect_kinds import SHARE
from ..core.errors import InputError
from ..core.record import Record
from ..core.report import Estimate, Report
from ..result.fit import Fit
from ..result.topic_lookup import after_merges
from ..stats.intervals import around


class Coefficient(BaseModel):
    topic: str
    name: str
    share: float
    stars: Estimate | None = Field(None, description="When 10 points of share move to this topic from the contrast.")
    coefficient: Estimate | None = Field(None, description="Less the contrast's, on the scale of the latent rating.")
    stickiness: Estimate | None = Field(None, description="The chance that the next sentence carries the topic on.")
    stickiness_slope: Estimate | None = Field(None, description="The change in its probit per sentence of a review.")


class CutPoint(BaseModel):
    below: float = Field(description="The stars of the level below it.")
    above: float
    cut: Estimate
    fixed: bool = Field(description="The outer cut points are fixed, which sets the scale.")


class Coefficients(Report):
    against: str | None = Field(description="The contrast topic. If null, the others' average, weighted by share.")
    topics: list[Coefficient]
    cut_points: list[CutPoint]
    baseline: Estimate | None = Field(None, description="The latent rating of the contrast topic or the mean review.")
    noise_variance: Estimate | None = None
    in_sample_pseudo_r2: Estimate | None = Field(None, description="The shares have seen the ratings, so it flatters.")
    held_out_r2: float | None = None


def contrast_topics(record: Record) -> list[str]:
    """The topics whose shares the rating is regressed on. Any of them can be the contrast of the others."""
    return [effect.topic for effect in record.effects if effect.kind == SHARE.name]


def coefficients(fit: Fit, against: str | None = None) -> Coefficients:
    """Each topic against the average or against one topic, with cut points, pseudo-R² and stickiness.

    Only `lda`, `sentence-lda` and `sticky-lda` have them. They describe the whole fit, whatever the filter.
    """
    draws, topics, against = fit.draws, fit.record.topics, against and after_merges(fit.record, against)
    ids, shares = [topic.id for topic in topics], draws["topic_share"]
    regressed = [ids.index(topic) for topic in contrast_topics(fit.record)]
    if against is not None and against not in [ids[k] for k in regressed]:
        choices = (
            f"Choose from: {', '.join(ids[k] for k in regressed)}." if regressed else "It has no regression on shares."
        )
        raise InputError(f"The topic {against[:80]!r} cannot be this fit's contrast. {choices}")
    # A merged topic has no stickiness: that of its parts does not add up.
    grown = {topic.merged_into for topic in topics}
    columns = {}
    if any(topic.stickiness is not None for topic in topics):
        columns["stickiness"] = draws["stickiness"]
        if fit.record.settings.stickiness == "length":
            columns["stickiness_slope"] = draws["stickiness_slope"]
    rows = {
        k: Coefficient(
            topic=topic.id,
            name=topic.name,
            share=shares[:, :, k].mean(),
            **{name: _estimate(values[:, :, k]) for name, values in columns.items() if topic.id not in grown},
        )
        for k, topic in enumerate(topics)
        if not topic.hidden and (regressed or columns)
    }
    if not regressed:
        return Coefficients(against=None, topics=list(rows.values()), cut_points=[])

    # The coefficients are worked back from the effects in stars, because a merged topic has no drawn coefficient.
    step, baseline = SHARE.step * draws["stars_per_unit"][:, :, None], draws["mean_latent"]
    contrasts = np.zeros(shares.shape)
    contrasts[:, :, regressed] = draws["stars"] / np.maximum(step, 1e-300)
    if against is not None:
        from_mean = contrasts * (1 - shares)
        chosen = from_mean[:, :, ids.index(against)]
        contrasts, baseline = from_mean - chosen[:, :, None], baseline + chosen
    for k, row in rows.items():
        row.coefficient, row.stars = _estimate(contrasts[:, :, k]), _estimate(contrasts[:, :, k] * step[:, :, 0])
    stars, cuts = fit.scorer.parameters["level_stars"], draws["cuts"]
    return Coefficients(
        against=against,
        topics=list(rows.values()),
        cut_points=[
            CutPoint(below=stars[k], above=stars[k + 1], cut=_estimate(cuts[:, :, k]), fixed=k in (0, len(stars) - 2))
            for k in range(len(stars) - 1)
        ],
        baseline=_estimate(baseline),
        noise_variance=_estimate(draws["noise"] ** 2),
        in_sample_pseudo_r2=_estimate(draws["pseudo_r2"]),
        held_out_r2=fit.record.holdout.r2 if fit.record.holdout else None,
    )


def _estimate(draws: Array) -> Estimate:
    return around(float(draws.mean()), draws)
