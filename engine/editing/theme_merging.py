"""Two themes as one: their clauses are pooled, and what they are worth follows from what each was worth."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from ..core.annotations import PER_REVIEW, THEMED_SCHEMA, Annotations
from ..result.fit import Fit
from ..sampling.effects import learnt_from


def merge_themes(fit: Fit, targets: Mapping[str, str]) -> Fit:
    """Merge themes, given a mapping from each theme to its target. No target may itself be merged.

    The parts together cost the same stars as before, now spread over the rated reviews that say any of them. A merged
    theme keeps its index, hidden and empty, so that theme k is still theme k of the scorer.
    """
    if not targets:
        return fit
    notes, themes, draws = fit.annotations, list(fit.record.themes), dict(fit.draws)
    places = {theme.id: k for k, theme in enumerate(themes)}
    into = np.array([places[targets.get(theme.id, theme.id)] for theme in themes])
    if "theme_stars" in draws:
        draws["theme_stars"] = stars = draws["theme_stars"].copy()
        said = notes.themed.select("review", "theme").unique()
        said = said.filter(learnt_from(fit.reviews)[said["review"].to_numpy()])
        for k in {places[target] for target in targets.values()}:
            parts = np.flatnonzero(into == k)
            counts = np.array([themes[part].rated_reviews for part in parts])
            # The fit may since have gained or lost reviews, so those in view tell only how far the parts overlap.
            reviews = said.filter(pl.col("theme").is_in(parts.tolist()))["review"]
            either = round(counts.sum() * (reviews.n_unique() / len(reviews) if len(reviews) else 1))
            if either:
                stars[:, :, k] = stars[:, :, parts] @ counts / either
            themes[k] = themes[k].model_copy(update={"rated_reviews": either})
    for source, target in targets.items():
        themes[places[source]] = themes[places[source]].model_copy(update={"hidden": True, "merged_into": target})
    themed = notes.themed.with_columns(theme=into[notes.themed["theme"].to_numpy()]).cast(THEMED_SCHEMA)
    pooled = Annotations(
        notes.mentions, themed=themed, index=notes.index, **{name: getattr(notes, name) for name in PER_REVIEW}
    )
    return replace(fit, record=fit.record.model_copy(update={"themes": themes}), annotations=pooled, draws=draws)
