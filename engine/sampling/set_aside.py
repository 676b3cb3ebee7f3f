"""A few free topics that will not settle are set aside, so that they neither prolong a fit nor condemn the rest."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from ..core.arrays import Array, Arrays
from .convergence import MAX_RHAT, MAX_SHARE_GAP, MIN_ESS, Convergence, convergence, share_gaps

MOST_SET_ASIDE = 0.25
"""Topics are set aside only while together they take at most this share of the words."""


def convergence_of_the_rest(
    draws: Arrays, shown: Array, effect_topics: Sequence[int], dispensable: Collection[int]
) -> Convergence:
    """As `convergence`, but without those of the `dispensable` topics that have not settled."""
    found = convergence(draws, shown)
    if found.settled or found.share_gap is None:
        return found
    if found.worst_rhat is None:
        unsettled = set(np.flatnonzero(share_gaps(draws) > MAX_SHARE_GAP).tolist())
    else:
        figures = zip(effect_topics, shown, found.rhat, found.ess, strict=True)
        unsettled = {k for k, counts, rhat, ess in figures if counts and rhat and ess and _is_unsettled(rhat, ess)}
    aside = sorted(unsettled.intersection(dispensable))
    shares = draws["topic_share"]
    if not aside or shares[:, :, aside].sum(axis=2).mean() > MOST_SET_ASIDE:
        return found
    others = draws | {"topic_share": np.delete(shares, aside, axis=2)}
    return replace(convergence(others, shown & ~np.isin(effect_topics, aside)), set_aside=tuple(aside))


def _is_unsettled(rhat: float, ess: float) -> bool:
    return rhat > MAX_RHAT or ess < MIN_ESS
