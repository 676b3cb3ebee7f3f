"""Each unit's topic probabilities under a fitted model, with θ integrated out."""

import math

import numpy as np

from ..core.arrays import Array
from .compiler import kernel
from .lanes import WIDTH, first, load, maximum, splat, store, total
from .units import PASSES, unit_likelihoods


@kernel
def infer_units(
    words: Array, unit_start: Array, review_start: Array, log_table: Array, alpha: Array, out: Array, counts: Array
) -> Array:
    """Each unit's topic probabilities in `out`, and their sums per review in `counts`; both start as zeros.

    This is the sweep with probabilities in place of draws (CVB0; Asuncion et al. 2009), so a review's answer
    depends on nothing but its words. Returns each review's log likelihood from the first pass, which predicts
    each unit from those before it.
    """
    stride = out.shape[1]
    most = np.diff(review_start).max() if len(counts) else 0
    likelihood = np.empty(most * stride, np.float32)
    log_likelihood = np.zeros(len(counts))
    alpha_sum = alpha.sum()
    for review in range(len(counts)):
        begin, end, row = review_start[review], review_start[review + 1], review * stride
        log_likelihood[review] = unit_likelihoods(words, unit_start, begin, end, log_table, stride, likelihood)
        for step in range(PASSES):
            for unit in range(begin, end):
                mass = splat(0.0)
                for block in range(0, stride, WIDTH):
                    others = maximum(load(counts, row + block) - load(out, unit * stride + block), 0.0)
                    weight = (others + load(alpha, block)) * load(likelihood, (unit - begin) * stride + block)
                    store(counts, row + block, others)
                    store(out, unit * stride + block, weight)
                    mass += weight
                mass = total(mass)
                for block in range(0, stride, WIDTH):
                    chance = load(out, unit * stride + block) / mass
                    store(out, unit * stride + block, chance)
                    store(counts, row + block, load(counts, row + block) + chance)
                if step == 0:
                    log_likelihood[review] += math.log(first(mass) / (alpha_sum + unit - begin))
    return log_likelihood
