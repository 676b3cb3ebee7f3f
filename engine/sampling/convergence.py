"""Whether chains have settled: rank R-hat and effective sample size (Vehtari et al. 2021) of what is shown."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array, Arrays

MAX_RHAT = 1.05
MIN_ESS = 100
MAX_SHARE_GAP = 0.01
"""A fit without drivers shows topic shares. It has settled when halves of chains agree on them to within this."""
MIN_DRAWS = 20


@dataclass(frozen=True)
class Convergence:
    rhat: list[float | None]
    """Per effect. None where there are too few draws, or the effect never varies."""
    ess: list[float | None]
    worst_rhat: float | None
    """Over the effects shown."""
    least_ess: float | None
    share_gap: float | None
    """None if there are too few draws to tell anything."""
    set_aside: tuple[int, ...] = ()
    """Unsettled topics that the three figures above leave out."""

    @property
    def settled(self) -> bool:
        if self.worst_rhat is None or self.least_ess is None:
            return self.share_gap is not None and self.share_gap <= MAX_SHARE_GAP
        return self.worst_rhat <= MAX_RHAT and self.least_ess >= MIN_ESS


def convergence(draws: Arrays, shown: Array) -> Convergence:
    """`draws` are (chains, draws, ...), and `shown` marks the effects of "stars" that count."""
    rhat, ess = mixing(draws["stars"])
    if draws["stars"].shape[1] < MIN_DRAWS:
        return Convergence(rhat, ess, None, None, None)
    worst = max((value for value, counts in zip(rhat, shown, strict=True) if counts and value), default=None)
    least = min((value for value, counts in zip(ess, shown, strict=True) if counts and value), default=None)
    return Convergence(rhat, ess, worst, least, float(share_gaps(draws).max()))


def mixing(draws: Array) -> tuple[list[float | None], list[float | None]]:
    """R-hat and effective sample size of each column of (chains, draws, columns), where they can be told."""
    from arviz_stats.base import array_stats  # Slow to import, and scoring never needs it.

    rhat: list[float | None] = [None] * draws.shape[2]
    ess = list(rhat)
    if draws.shape[1] >= MIN_DRAWS:
        for column in np.flatnonzero(np.ptp(draws, axis=1).min(axis=0) > 0):
            values = draws[:, :, column] if len(draws) > 1 else _halves(draws[:, :, column])
            rhat[column], ess[column] = float(array_stats.rhat(values)), float(array_stats.ess(values))
    return rhat, ess


def share_gaps(draws: Arrays) -> Array:
    """(topics,): how far the halves of the chains differ on each topic's share."""
    return np.asarray(np.ptp(_halves(draws["topic_share"]).mean(axis=1), axis=0))


def _halves(values: Array) -> Array:
    half = values.shape[1] // 2
    return np.concatenate([values[:, :half], values[:, -half:]])
