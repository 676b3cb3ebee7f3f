"""Ratings predicted from a fit's topics and effects alone, which is what its advice rests on.

`Annotations.predicted` may come from the sentiment model instead, which reads every word and knows nothing of topics.
These predictions need only what every release has stored, so fits of any age can be compared by them.
"""

import numpy as np

from ..core.arrays import Array
from ..core.effect_kinds import KINDS
from ..core.holdout import held_out, identity_hashes
from ..sampling.effects import learnt_from
from .fit import Fit


def predict_from_topics(fit: Fit) -> Array:
    """(reviews,): the sum of each review's effects, put on the rating scale by a line through the training reviews.

    NaN if the fit had no ratings to explain.
    """
    record, notes, ratings = fit.record, fit.annotations, fit.reviews["rating"].to_numpy()
    # A review that came after the fit is not marked as held out, though a re-fit would be tested on it.
    training = learnt_from(fit.reviews) & ~held_out(identity_hashes(fit.reviews["id"]))
    if record.scale is None or not training.any() or np.isnan(notes.predicted).all():
        return np.full(len(ratings), np.nan)
    columns, shares = {topic.id: k for k, topic in enumerate(record.topics)}, fit.draws["topic_share"].mean((0, 1))
    total = np.zeros(len(ratings))
    for effect, stars in zip(record.effects, fit.draws["stars"].mean((0, 1)), strict=True):
        k = columns[effect.topic]
        total += stars * KINDS[effect.kind].slope_factor(shares[k]) * getattr(notes, effect.kind)[:, k]
    total -= total[training].mean()
    slope = (total * ratings)[training].mean() / max(total[training].var(), 1e-12)
    return np.asarray(np.clip(ratings[training].mean() + slope * total, *record.scale))
