"""How labels shift the use of words: the additive model SAGE (Eisenstein, Ahmed and Xing 2011).

A text's words follow softmax(background + the sum of its labels' weights). Wallace et al. (2014) take these weights
as the prior means of factorial LDA.
"""

import numpy as np
from scipy import optimize, sparse, special

from ..core.arrays import Array
from ..text.corpus import Corpus

DEVIATION = 1.0
"""The standard deviation of each weight's normal prior."""


def label_weights(corpus: Corpus, labels: Array, background: Array) -> Array:
    """(labels, terms): the most probable weights, from (texts, labels) Booleans and (terms,) log frequencies."""
    patterns, pattern = np.unique(labels, axis=0, return_inverse=True)
    owner = np.repeat(pattern, np.diff(corpus.unit_start[corpus.review_start]))
    counts = sparse.coo_array((np.ones(len(owner)), (owner, corpus.words)), (len(patterns), corpus.terms)).toarray()
    start = np.zeros(labels.shape[1] * corpus.terms)
    found = optimize.minimize(
        loss, start, (patterns.astype(float), counts, background), "L-BFGS-B", jac=True, options={"maxiter": 60}
    )
    return np.reshape(found.x, (labels.shape[1], corpus.terms))


def loss(flat: Array, patterns: Array, counts: Array, background: Array) -> tuple[float, Array]:
    """Minus the log posterior and its gradient, for the word counts of each pattern of labels."""
    logs = special.log_softmax(background + patterns @ flat.reshape(patterns.shape[1], -1), axis=1)
    slope = patterns.T @ (np.exp(logs) * counts.sum(axis=1, keepdims=True) - counts)
    return float(flat @ flat / (2 * DEVIATION**2) - np.vdot(counts, logs)), slope.ravel() + flat / DEVIATION**2
