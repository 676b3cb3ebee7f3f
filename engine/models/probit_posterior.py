"""The posterior of the rating's probit given topic shares, with the latent ratings integrated out.

Most ratings lie in the top level, where a latent rating follows its mean almost freely. Drawing the two in turn
therefore barely moves. This step moves the coefficients, the noise and the inner cut points together instead.
"""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array, Arrays
from ..kernels.probit_scores import level_scores

COEFFICIENT_VARIANCE = 10.0
NOISE_SHAPE, NOISE_SCALE = 1.0, 1.0
FAR = 1e6
"""Stands for infinity in the outermost edges of the levels."""
MAX_LOG_NOISE = 50.0
"""Keeps σ² and its inverse finite. The prior has no mass to speak of beyond it."""
CHUNK_REVIEWS = 4096
MAX_CLIMBS = 200
FEW_DIMENSIONS = 16
"""In more dimensions than this, long steps are seldom accepted, so short ones are proposed more often."""
LEAST_PULL = 1e-3
NUDGE = 0.01
"""The step of a finite difference, in posterior deviations."""
LEAST_CURVATURE = 0.1
"""As a share of what the squared gradients give."""


class Point(NamedTuple):
    position: Array
    """The coefficients; then, with over two levels, log σ and the inner cut points."""
    log_density: Array
    gradient: Array
    root: Array
    """The lower Cholesky factor of the curvature: by default, of the sum of the squares of the reviews' gradients."""

    def ahead(self, noise: Array | float = 0.0, pull: float = 1.0) -> Array:
        """So much of Newton's step from here, plus `noise` in units of the posterior's deviations."""
        moved: Array = self.position + np.linalg.solve(self.root.T, pull * self.slope() + noise)
        return moved

    def slope(self) -> Array:
        return np.linalg.solve(self.root, self.gradient)


class ProbitPosterior:
    def __init__(self, shares: Array, spread: Array, level: Array, cuts: Array) -> None:
        """A review's true shares are Dirichlet with mean `shares` and total weight 1 / `spread` − 1.

        A spread of zero means that they are known. Otherwise their part in the latent rating is taken as normal, as
        in `predict_ratings`. The outer ones of `cuts` stay as they are.
        """
        if not len(shares) == len(spread) == len(level) or level.max(initial=0) > len(cuts):
            raise ValueError("Each review needs shares, a spread and a level within the cut points.")
        self.shares, self.spread = np.ascontiguousarray(shares, np.float32), np.asarray(spread, np.float32)
        self.level, self.cuts, self.topics = level, cuts.copy(), shares.shape[1]
        self.has_noise = len(cuts) > 1
        inner = self.topics + 3 + np.arange(max(len(cuts) - 2, 0))
        self._free = np.append(np.arange(self.topics + self.has_noise), inner)
        self._root: Array | None = None

    def position(self, values: Arrays) -> Array:
        noise = [np.log(values["noise"])] if self.has_noise else []
        return np.concatenate([values["coefficients"], noise, values["cuts"][1:-1]])

    def values(self, position: Array) -> Arrays:
        """The "coefficients", "noise" and "cuts" at a position."""
        cuts = self.cuts.copy()
        cuts[1:-1] = position[self.topics + 1 :]
        noise = np.exp(position[self.topics]) if self.has_noise else 1.0
        return {"coefficients": position[: self.topics].copy(), "noise": np.array(noise), "cuts": cuts}

    def at(self, position: Array) -> Point | None:
        """None where the density is zero."""
        if self.has_noise and not abs(position[self.topics]) < MAX_LOG_NOISE:
            return None
        values = self.values(position)
        beta, sigma, edges = values["coefficients"], float(values["noise"]), np.r_[-FAR, values["cuts"], FAR]
        if not np.all(np.diff(edges) > 0):
            return None
        log_density, gradient, curvature = self._prior(beta, sigma, values["cuts"])
        for start in range(0, len(self.level), CHUNK_REVIEWS):
            rows = slice(start, start + CHUNK_REVIEWS)
            scores = np.empty((len(self.level[rows]), self.topics + 1 + len(edges)))
            log_density += level_scores(
                self.shares[rows], self.spread[rows], self.level[rows], beta, sigma, edges, scores
            )
            gradient += (np.ones(len(scores)) @ scores)[self._free]
            if self._root is None:
                curvature += (scores.T @ scores)[np.ix_(self._free, self._free)]
        # Rounding in a huge sum must not cost the matrix its factor.
        curvature[np.diag_indices_from(curvature)] *= 1 + 1e-9
        root = np.linalg.cholesky(curvature) if self._root is None else self._root
        return Point(position, np.array(log_density), gradient, root)

    def _prior(self, beta: Array, sigma: float, cuts: Array) -> tuple[float, Array, Array]:
        """The log density, gradient and curvature. The cut points' prior is flat, so theirs only bounds the step."""
        gradient, curvature = np.zeros(len(self._free)), np.zeros(len(self._free))
        log_density = -float(beta @ beta) / (2 * COEFFICIENT_VARIANCE)
        gradient[: self.topics], curvature[: self.topics] = -beta / COEFFICIENT_VARIANCE, 1 / COEFFICIENT_VARIANCE
        if self.has_noise:
            pull = NOISE_SCALE / sigma**2
            log_density -= 2 * NOISE_SHAPE * np.log(sigma) + pull
            gradient[self.topics], curvature[self.topics] = 2 * (pull - NOISE_SHAPE), 4 * pull + 1
            curvature[self.topics + 1 :] = (len(cuts) / (cuts[-1] - cuts[0])) ** 2
        return log_density, gradient, np.diag(curvature)

    def step(self, here: Point, rng: np.random.Generator) -> Point:
        """One Metropolis-Hastings step, whose proposal is a random part of Newton's step plus noise.

        For a normal posterior every such proposal is accepted, and the whole step gives an independent draw. The
        shorter ones keep a chain moving where the posterior is far from normal.
        """
        pull = min(1.0, 1.4 * rng.random() + 0.01) ** max(1.0, len(here.position) / FEW_DIMENSIONS)
        pull = max(pull, LEAST_PULL)
        width = np.sqrt(pull * (2 - pull))
        there = self.at(here.ahead(width * rng.standard_normal(len(here.position)), pull))
        if there is None:
            return here
        back, forth = log_proposal(there, here, pull, width), log_proposal(here, there, pull, width)
        return there if np.log(rng.random()) < there.log_density - here.log_density + back - forth else here

    def mode(self) -> Point:
        """By Newton's method from no effects, halving any step that does not climb."""
        here = self.at(self.position({"coefficients": np.zeros(self.topics), "noise": np.array(1), "cuts": self.cuts}))
        assert here is not None
        pull = 1.0
        for _ in range(MAX_CLIMBS):
            if np.linalg.norm(here.slope()) < 0.1:
                break
            there = self.at(here.ahead(pull=pull))
            if there is not None and there.log_density > here.log_density:
                here, pull = there, min(1.0, 2 * pull)
            else:
                pull /= 2
        return here

    def fix_curvature(self, mode: Point) -> Point:
        """From now on, propose with the true curvature at the mode. Returns the mode with that curvature.

        Squared gradients match it only where the model is right. On real reviews they can be threefold off.
        """
        axes = np.linalg.inv(mode.root)
        nearby = [self.at(mode.position + NUDGE * axis) or mode for axis in axes]
        curvature = np.array([axes @ (mode.gradient - point.gradient) / NUDGE for point in nearby])
        sizes, directions = np.linalg.eigh((curvature + curvature.T) / 2)
        positive = (directions * np.maximum(sizes, LEAST_CURVATURE)) @ directions.T
        self._root = mode.root @ np.linalg.cholesky(positive)
        return mode._replace(root=self._root)


def log_proposal(source: Point, target: Point, pull: float, width: float) -> float:
    """The log density of proposing `target` from `source`, less a constant."""
    noise = (source.root.T @ (target.position - source.position) - pull * source.slope()) / width
    return float(np.log(source.root.diagonal()).sum() - noise @ noise / 2)
