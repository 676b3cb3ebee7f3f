"""ψ, the chance that a sentence passes its topic on (Büschken and Allenby 2016, appendix A.5.4).

Constant stickiness is Beta(1, 1) for each topic. Otherwise it is a probit in the review's number of sentences, with
(2, topics) weights γ ~ N(0, 10). A state or parameters hold either "stickiness" or "stickiness_weights".
"""

import numpy as np
from scipy import special

from ..core.arrays import Array, Arrays

WEIGHT_VARIANCE = 10.0
METROPOLIS_STEPS = 2
SURE = 1 - 1e-6
"""ψ stays below this, so that the chance of a fresh topic never rounds to zero."""
FIRST_STICKINESS = 0.1


def first_stickiness(topics: int, by_length: bool, parameters: Arrays | None) -> Arrays:
    name, value = "stickiness", np.full(topics, FIRST_STICKINESS)
    if by_length:
        name, value = "stickiness_weights", np.stack([special.ndtri(value), np.zeros(topics)])
    return {name: (parameters or {}).get(name, value).copy()}


def stickiness_table(values: Arrays, lengths: Array) -> Array:
    """(lengths, topics): ψ in reviews of so many sentences."""
    if "stickiness_weights" in values:
        chances = special.ndtr(_design(lengths) @ values["stickiness_weights"])
    else:
        chances = np.tile(values["stickiness"], (len(lengths), 1))
    table: Array = np.minimum(chances, SURE)
    return table


def draw_stickiness(state: Arrays, lengths: Array, trials: Array, rng: np.random.Generator) -> None:
    """`trials` is (2, lengths, topics): sentences followed by a fresh topic, and by a carry-over.

    A review's last sentence is no trial, and the paper's equation 13 has a misprint: no 1 is subtracted.
    """
    left, stayed = trials
    if "stickiness" in state:
        state["stickiness"] = rng.beta(1 + stayed.sum(axis=0), 1 + left.sum(axis=0))
        return
    design, weights = _design(lengths), state["stickiness_weights"]

    def log_posterior(weights: Array) -> Array:
        probit = design @ weights
        fit = stayed * special.log_ndtr(probit) + left * special.log_ndtr(-probit)
        return np.asarray(fit.sum(axis=0) - (weights**2).sum(axis=0) / (2 * WEIGHT_VARIANCE))

    # A random walk with about the posterior's shape. It works on counts, so its cost does not grow with the corpus.
    precision = 0.2 * np.einsum("gt,gi,gj->tij", left + stayed, design, design) + np.eye(2) / WEIGHT_VARIANCE
    root, current = np.linalg.cholesky(np.linalg.inv(precision)), log_posterior(weights)
    for _ in range(METROPOLIS_STEPS):
        proposal = weights + np.einsum("tij,jt->it", root, rng.standard_normal(weights.shape))
        proposed = log_posterior(proposal)
        accept = np.log(rng.random(len(current))) < proposed - current
        weights, current = np.where(accept, proposal, weights), np.where(accept, proposed, current)
    state["stickiness_weights"] = weights


def _design(lengths: Array) -> Array:
    return np.column_stack([np.ones(len(lengths)), lengths])
