"""Whether a re-fit may take the place of the fit on show."""

import numpy as np

from ..core.holdout import held_out, identity_hashes
from ..result.fit import Fit
from ..result.scorer import Scorer

TOLERANCE = 0.02
"""A re-fit is clearly worse when its error is this much higher, and by two standard errors."""
MOST_REVIEWS = 20_000


def objection(challenger: Fit, holder: Scorer | Fit | None) -> str | None:
    """Why the re-fit may not replace the current fit, or None.

    Both fits are tested on reviews that no fit trains on. A holder that is a whole fit reads nothing, and so needs no
    encoder: the test is on those of the reviews that it already has.
    """
    if challenger.record.verdict.level == "unreliable":
        return "Its verdict is unreliable."
    if holder is None:
        return None
    table = challenger.reviews
    # Not the column `held_out`: that also marks a gold set's test reviews, which an earlier fit may have learnt from.
    unseen = held_out(identity_hashes(table["id"]))
    rows = np.flatnonzero(unseen & table["rating"].is_not_null().to_numpy())[:MOST_REVIEWS]
    if isinstance(holder, Fit):
        stored = holder.reviews.select("id", "text").with_columns(predicted=holder.annotations.predicted)
        shared = table.select("id", "text").with_row_index("row")[rows].join(stored, on=["id", "text"])
        rows, predicted = shared["row"].to_numpy(), shared["predicted"].to_numpy()
    else:
        predicted = holder.annotate(table["text"].gather(rows)).predicted
    ratings = table["rating"].to_numpy()[rows]
    old = (predicted - ratings) ** 2
    new = (challenger.annotations.predicted[rows] - ratings) ** 2
    if len(rows) < 2 or np.isnan(old).any():
        return None
    if np.isnan(new).any():
        return "It predicts no ratings, and the current fit does."
    errors, loss = np.sqrt([new.mean(), old.mean()]), new - old
    if errors[0] > (1 + TOLERANCE) * errors[1] and loss.mean() > 2 * loss.std(ddof=1) / np.sqrt(len(rows)):
        return (
            f"Its error on the same held-out reviews is {errors[0]:.3f}, against {errors[1]:.3f} for the current fit."
        )
    return None
