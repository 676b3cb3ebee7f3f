"""The share of reviews that say something, from a model's answers for all of them and people's for a random sample.

This is prediction-powered inference for a mean, with the rectifier taken apart by the model's answer. The sample
tells how often each answer stands for a true yes, and the population how often each answer is given. A plain
rectifier's normal interval is too short when the sample holds few mistakes, so the chances get a Bayesian bootstrap.
"""

import numpy as np

from ..core.arrays import Array
from .pooling import ratio
from .scores import DRAWS

STRATA = 3
FOUND, BESIDE_FOUND, ELSEWHERE = range(STRATA)
"""A unit, which is a sentence or a review, is one that the model found, another of such a review, or neither."""


def strata_of(found: Array, found_in_review: Array) -> Array:
    return np.where(found, FOUND, np.where(found_in_review, BESIDE_FOUND, ELSEWHERE))


def corrected_share(found: Array, units: Array, strata: Array, truth: Array, reviews: Array) -> tuple[float, Array]:
    """The estimate, and `DRAWS` draws of it.

    `found` and `units` count, for each review of the population, the units that the model found and all its units.
    The others have an item per sampled unit: its stratum, whether people said yes, and its review, numbered from 0.
    Where a review has several units, their mistakes are taken as independent within each stratum.
    """
    rng = np.random.default_rng(0)
    weights = rng.standard_exponential((DRAWS, reviews.max() + 1), dtype=np.float32)[:, reviews]
    member = strata[:, None] == np.arange(STRATA)
    yes, no = (
        weights @ (member & said[:, None]) + rng.standard_gamma(0.5, (DRAWS, STRATA)) for said in (truth, ~truth)
    )
    # Where the sample has no unit of a stratum, the estimate takes the model at its word. The draws do not.
    seen = np.where(member.any(axis=0), ratio(truth @ member.astype(int), member.sum(axis=0)), [1, 0, 0])
    chances = np.vstack([seen, yes / (yes + no)])

    others = np.maximum(units - found, 0)
    kinds, counts = np.unique([found, others * (found > 0), others * (found == 0)], axis=1, return_counts=True)
    silent = np.exp(np.log(np.maximum(1 - chances, 1e-300)) @ kinds)
    shares = 1 - silent @ counts / counts.sum()
    return float(shares[0]), shares[1:]
