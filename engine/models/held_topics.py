"""The rating's regression on topic shares, with the fitted topics held still.

On real reviews topics drift for thousands of sweeps, and their coefficients with them. Given the topics, each review's
words alone give a distribution of its shares. The shares are integrated out, so no rating can pull them its own way.
"""

import numpy as np

from ..core.arrays import Array, Arrays
from ..core.record import DriverKind
from .base import Model, ModelInput
from .probit_posterior import Point, ProbitPosterior
from .share_regression import ShareRegression, latent_moments

STEPS = 2
"""Metropolis steps to a sweep."""
DISPERSION = 2.0
"""Chains begin so many posterior deviations apart, so that R-hat can tell whether they meet."""


class HeldTopics(Model):
    """The state is a `Point` of the regression's posterior."""

    def __init__(self, given: ModelInput, shares: Array, weight: Array) -> None:
        """Each review's shares are Dirichlet with the mean `shares` and this total `weight`."""
        super().__init__(given)
        assert given.levels is not None
        self.regression = ShareRegression(given.levels, given.topics)
        self.posterior = ProbitPosterior(shares, 1 / (weight + 1), given.levels.index, self.regression.first_cuts)
        self.mode = self.posterior.fix_curvature(self.posterior.mode())
        self.shares, self.weight, self.mean_share = shares, weight, shares.mean(axis=0, dtype=np.float64)

    def start(self, rng: np.random.Generator, parameters: Arrays | None = None) -> Arrays:
        position = self.mode.ahead(DISPERSION * rng.standard_normal(len(self.mode.position)))
        return (self.posterior.at(position) or self.mode)._asdict()

    def sweep(self, state: Arrays, rng: np.random.Generator) -> None:
        here = Point(**state)
        for _ in range(STEPS):
            here = self.posterior.step(here, rng)
        state.update(here._asdict())

    def parameters(self, state: Arrays) -> Arrays:
        """Only the regression's: the rest are those of the topics."""
        return self.regression.parameters(self.posterior.values(state["position"]))

    def draw(self, state: Arrays, rng: np.random.Generator) -> Arrays:
        values = self.posterior.values(state["position"])
        mean, variance = latent_moments(self.shares, self.weight, values["coefficients"])
        return self.regression.in_stars(values, self.mean_share, mean, variance)

    def effects(self) -> list[tuple[int, DriverKind]]:
        return self.regression.effects()
