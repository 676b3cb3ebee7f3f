"""The themes that one side of a comparison says more often than the other."""

import numpy as np
from pydantic import BaseModel, Field
from scipy.special import ndtr

from ..core.arrays import Array
from ..core.effect_kinds import COMPLAINT
from ..core.record import MIN_REVIEWS, ThemeKind
from ..core.report import Estimate
from ..result.fit import Fit
from ..result.theme_view import asked_themes, reviews_saying
from ..stats.intervals import gaps, normal_interval
from ..stats.pooling import Clusters, discoveries, group_sums, ratio
from .grouping import FALSE_DISCOVERY_RATE

MOST_LISTED = 10
MOST_TESTED = 30
"""Only the themes that differ most as counted get the slower test that allows for items. The others cannot pass."""


class ThemeGap(BaseModel):
    theme: str
    topic: str | None
    kind: ThemeKind
    name: str
    segment_reach: float
    other_reach: float
    difference: Estimate = Field(description="The segment's reach minus the other side's.")
    stars: Estimate | None = Field(description="That difference times the theme's stars. It overlaps its topic's part.")
    differs: bool = Field(description="Beyond chance, given how many themes there are.")


def theme_gaps(fit: Fit, masks: tuple[Array, Array], items: Array | None, theme: str | None) -> list[ThemeGap]:
    """The clearest differences first. With no `items`, the reviews count as independent."""
    themes = asked_themes(fit.record, theme)
    if not themes:
        return []
    sizes, indices = np.array([mask.sum() for mask in masks]), np.array(list(themes))
    rows, side = np.concatenate([np.flatnonzero(mask) for mask in masks]), np.repeat([0, 1], sizes)
    said = reviews_saying(fit)[rows].of_columns(indices)
    counts = group_sums(side, 2, said)
    reach, is_said = counts / sizes[:, None], (counts.sum(0) > 0) | bool(theme)
    apart = ratio(np.abs(reach[0] - reach[1]), np.sqrt(counts.sum(0)))
    tested = np.flatnonzero(is_said)[np.argsort(-apart[is_said], kind="stable")][:MOST_TESTED]

    clusters = Clusters.of(np.zeros_like(side), 1, None if items is None else items[rows])
    differences, variances = gaps(clusters, side, said.of_columns(tested), COMPLAINT.doubt)
    # A side that never says a rare theme would seem certain of it, so the test also takes the variance under no gap.
    pooled = counts.sum(0)[tested] / sizes.sum()
    null_variances = np.maximum(variances, pooled * (1 - pooled) * (1 / sizes).sum())
    p_values = np.ones(len(indices))
    p_values[tested] = 2 * ndtr(-np.abs(differences) / np.sqrt(null_variances))
    differs = discoveries(p_values[:, None], is_said[:, None], FALSE_DISCOVERY_RATE)[:, 0]
    return [
        ThemeGap(
            theme=themes[indices[column]].id,
            **themes[indices[column]].model_dump(include={"topic", "kind", "name"}),
            segment_reach=reach[0, column],
            other_reach=reach[1, column],
            difference=normal_interval(differences[at], variances[at]),
            stars=_stars(fit, indices[column], differences[at], variances[at]),
            differs=differs[column],
        )
        for at in np.argsort(p_values[tested], kind="stable")[:MOST_LISTED]
        for column in [tested[at]]
    ]


def _stars(fit: Fit, index: int, difference: float, variance: float) -> Estimate | None:
    if fit.record.themes[index].rated_reviews < MIN_REVIEWS:
        return None
    draws = fit.draws["theme_stars"][:, :, index].astype(np.float64)
    return normal_interval(difference * draws.mean(), difference**2 * draws.var() + variance * (draws**2).mean())
