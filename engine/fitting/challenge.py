"""Whether a new fit may take the place of the fit on show."""

import numpy as np
import polars as pl

from ..core.arrays import Array
from ..core.holdout import held_out, identity_hashes
from ..result.fit import Fit
from ..result.topic_predictions import predict_from_topics

TOLERANCE = 0.02
"""A re-fit is clearly worse when its error is this much higher, and by two standard errors."""
UNRELIABLE = "Its verdict is unreliable."
ERRORS = {"topics": "The error of its topics and effects", "text": "Its error"}


def objection(challenger: Fit, holder: Fit | None) -> str | None:
    """Why the re-fit may not replace the current fit, or None.

    Both are tested on those of the reviews that both have, and that no fit trains on. So no encoder is needed.
    """
    if challenger.record.verdict.level == "unreliable":
        return UNRELIABLE
    if holder is None:
        return None
    shared = _tested(challenger).join(_tested(holder), on=["id", "text"], suffix="_before").drop_nulls("rating")
    ratings = shared["rating"].to_numpy()
    for source, subject in ERRORS.items():
        new, old = ((shared[f"from_{source}{suffix}"].to_numpy() - ratings) ** 2 for suffix in ("", "_before"))
        if len(ratings) < 2 or np.isnan(old).any():
            continue
        if np.isnan(new).any():
            return "It predicts no ratings, and the current fit does."
        if _is_clearly_worse(new, old):
            error, before = np.sqrt([new.mean(), old.mean()])
            return f"{subject} on the same held-out reviews is {error:.3f}, against {before:.3f} for the current fit."
    return None


def _tested(fit: Fit) -> pl.DataFrame:
    # Not the column `held_out`: that also marks a gold set's test reviews, which an earlier fit may have learnt from.
    table = fit.reviews.select("id", "text", "rating")
    table = table.with_columns(from_text=fit.annotations.predicted, from_topics=predict_from_topics(fit))
    return table.filter(held_out(identity_hashes(table["id"])))


def _is_clearly_worse(new: Array, old: Array) -> bool:
    """Both are squared errors on the same reviews."""
    loss = new - old
    beyond_chance = loss.mean() > 2 * loss.std(ddof=1) / np.sqrt(len(loss))
    return bool(beyond_chance and np.sqrt(new.mean()) > (1 + TOLERANCE) * np.sqrt(old.mean()))
