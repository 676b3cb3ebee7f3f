"""Synthetic ratings from an ordinal probit with reviews clustered in items, and the true effects in stars."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from whystars.engine.core.levels import rating_levels
from whystars.engine.stats.effects import EffectRegression

COEFFICIENTS = np.array([-1.2, -0.8, -0.4, 0.0, 0.0, 0.3, 0.5, 0.8])
RATES = np.array([0.15, 0.08, 0.25, 0.2, 0.05, 0.3, 0.1, 0.35])
SPREAD = (-1.8, -1.1, -0.4, 0.5)
MOSTLY_TOP = (-2.6, -2.3, -2.0, -1.6)


@dataclass
class Clustered:
    present: np.ndarray
    ratings: np.ndarray
    items: np.ndarray
    truth: np.ndarray


def simulate_clustered(rng, sizes, cuts=SPREAD, item_deviation=0.6, confounding=0.0):
    """With `confounding`, worse items attract more of the first four labels, whatever those are worth."""
    items = np.repeat(np.arange(len(sizes)), sizes)
    quality = rng.standard_normal(len(sizes))[items]
    odds = RATES / (1 - RATES) * np.exp(-confounding * np.outer(quality, np.arange(len(RATES)) < 4))
    present = rng.random(odds.shape) < odds / (1 + odds)
    latent = present @ COEFFICIENTS + item_deviation * quality
    ratings = 1.0 + np.searchsorted(cuts, latent + rng.standard_normal(len(items)))

    def stars(at):
        return ndtr(at[:, None] - np.array(cuts)).sum(axis=1)

    truth = [
        np.mean(stars(latent[has]) - stars(latent[has] - b)) for has, b in zip(present.T, COEFFICIENTS, strict=True)
    ]
    return Clustered(present, ratings, items, np.array(truth))


def effect_draws(present, ratings, items, rng, draws=200):
    regression = EffectRegression(rating_levels(ratings, (1, 5)), items)
    state = regression.start(present.shape[1])
    return np.array([regression.draw(state, present, rng) for _ in range(draws)])
