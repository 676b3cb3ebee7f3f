"""The effects of labels that are certain, such as a theme's or a question's, on a fit's ratings."""

import numpy as np
from scipy import sparse

from ..core.arrays import Array
from ..core.levels import rating_levels
from ..sampling.effects import INDEPENDENT_DRAWS
from ..stats.effects import EffectRegression
from .column_codes import column_codes
from .fit import Fit


def pooled_stars(fit: Fit, rows: Array, present: sparse.csr_array, pools: Array, wanted: int) -> Array:
    """(1, draws, wanted): the stars of the first labels. `present` holds the labels of these rated rows of the fit."""
    assert fit.record.scale is not None
    levels = rating_levels(fit.reviews["rating"].to_numpy()[rows], fit.record.scale)
    regression = EffectRegression(levels, column_codes(fit.reviews, "item")[0][rows])
    random = np.random.default_rng(fit.record.settings.seed)
    return regression.pooled_draws(present, pools, wanted, INDEPENDENT_DRAWS, random)[None]
