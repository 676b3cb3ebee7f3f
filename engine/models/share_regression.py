"""Topic shares and their ordinal probit for the rating (Büschken and Allenby 2016, appendix A.3).

The latent rating is τ = β'θ + ε with ε ~ N(0, σ²), and level k is c_k < τ ≤ c_(k+1). Shares sum to one, so β needs
no intercept. The outer cut points are fixed, and with two levels so is σ. The inner cut points have a flat prior.
"""

import numpy as np
from pydantic import JsonValue
from scipy import special

from ..core.arrays import Array, Arrays
from ..core.levels import UNRATED, Levels
from ..core.record import SHARE_STEP, DriverKind
from ..kernels.counts import normalise_rows
from ..kernels.probit import (
    accept_shares,
    draw_coefficients,
    draw_latent,
    level_log_likelihood,
    linear_predictor,
    moments,
)
from ..kernels.random import draw_gammas, new_key
from ..kernels.tables import lane_table
from .probit_posterior import COEFFICIENT_VARIANCE, NOISE_SCALE, NOISE_SHAPE, ProbitPosterior

SLOPE_REVIEWS = 5000
"""The slope of stars on the latent rating is averaged over at most this many reviews."""


class ShareRegression:
    """Keeps "shares" (a lane table), "coefficients", "noise" (σ), "cuts" and "latent" in a chain's state."""

    def __init__(self, levels: Levels | None, topics: int, cuts: Array | None = None, leaps: float = 0.0) -> None:
        """`cuts` gives the fixed outer cut points and the inner ones' start. By default τ has unit variance.

        `leaps` is the chance that a sweep also moves the whole regression with τ integrated out.
        """
        self.levels, self.topics, self.leaps = levels, topics, leaps
        if levels is not None:
            counts = np.bincount(levels.index[levels.index != UNRATED], minlength=len(levels.stars))
            self.rated = int(counts.sum())
            self.first_cuts = (
                special.ndtri(np.cumsum(counts + 0.5)[:-1] / (counts + 0.5).sum()) if cuts is None else cuts
            )
            steps = 0.7 * np.diff(self.first_cuts) / np.sqrt(counts[1:-1] + 1)
            self.cut_steps = np.minimum(steps[:-1], steps[1:])
            # The inner cut points bound neither the lowest level nor the highest.
            self.between = np.flatnonzero((levels.index > 0) & (levels.index < len(levels.stars) - 1))
            self.between_levels = levels.index[self.between]

    def start(self, state: Arrays, weights: Array, rng: np.random.Generator, parameters: Arrays | None = None) -> None:
        """`weights` is a lane table of each review's topic counts plus the prior. It is overwritten."""
        state["shares"] = self._draw_shares(weights, rng)
        if self.levels is None:
            return
        state.update(coefficients=np.zeros(self.topics), noise=np.array(1.0), cuts=self.first_cuts.copy())
        state["latent"] = np.zeros(len(weights), np.float32)
        if parameters and "coefficients" in parameters:
            state["coefficients"] = parameters["coefficients"].copy()
            if len(self.first_cuts) > 1:
                state["noise"] = parameters["noise"].copy()
        self._draw_latent(state, linear_predictor(state["shares"], self._padded(state)), rng)

    def sweep(self, state: Arrays, weights: Array, rng: np.random.Generator) -> None:
        """Draw the shares, then the regression. `weights` is as in `start`."""
        proposal = self._draw_shares(weights, rng)
        if self.levels is None:
            state["shares"] = proposal
            return
        # The proposal is θ's conditional without the rating, so only τ's density is left in the ratio.
        mean = accept_shares(
            state["shares"],
            proposal,
            self._padded(state),
            state["latent"],
            self.levels.index,
            float(state["noise"]),
            new_key(rng),
        )
        if self.leaps and rng.random() < self.leaps:
            mean = self._leap(state, rng)
        self._draw_cuts(state, mean, rng)
        self._draw_latent(state, mean, rng)
        self._draw_coefficients(state, rng)

    def _leap(self, state: Arrays, rng: np.random.Generator) -> Array:
        """Returns the new β'θ. τ must be drawn afresh before anything reads it."""
        assert self.levels is not None
        shares = state["shares"][:, : self.topics]
        posterior = ProbitPosterior(shares, np.zeros(len(shares)), self.levels.index, state["cuts"])
        if here := posterior.at(posterior.position(state)):
            state.update(posterior.values(posterior.step(here, rng).position))
        return linear_predictor(state["shares"], self._padded(state))

    def _draw_shares(self, weights: Array, rng: np.random.Generator) -> Array:
        draw_gammas(weights, self.topics, new_key(rng))
        normalise_rows(weights)
        return weights

    def _padded(self, state: Arrays) -> Array:
        row = lane_table(1, self.topics)
        row[0, : self.topics] = state["coefficients"]
        return row

    def _draw_cuts(self, state: Arrays, mean: Array, rng: np.random.Generator) -> None:
        """Metropolis with τ integrated out; a Gibbs step given τ barely moves on large data."""
        if len(state["cuts"]) < 3:
            return
        proposal = state["cuts"].copy()
        proposal[1:-1] += self.cut_steps * rng.standard_normal(len(self.cut_steps))
        if (proposal[:-1] < proposal[1:]).all():
            mean, noise = mean.take(self.between), float(state["noise"])
            new, old = (
                level_log_likelihood(mean, self.between_levels, _edges(cuts), noise)
                for cuts in (proposal, state["cuts"])
            )
            if np.log(rng.random()) < new - old:
                state["cuts"] = proposal

    def _draw_latent(self, state: Arrays, mean: Array, rng: np.random.Generator) -> None:
        assert self.levels is not None
        edges = _edges(state["cuts"])
        draw_latent(mean, self.levels.index, edges, float(state["noise"]), state["latent"], new_key(rng))

    def _draw_coefficients(self, state: Arrays, rng: np.random.Generator) -> None:
        assert self.levels is not None
        cross, target, square = moments(state["shares"], state["latent"], self.levels.index, self.topics)
        state["coefficients"], noise = draw_linear_model(cross, target, square, self.rated, float(state["noise"]), rng)
        if len(state["cuts"]) > 1:
            state["noise"] = np.array(noise)

    def effects(self) -> list[tuple[int, DriverKind]]:
        return [] if self.levels is None else [(topic, "share") for topic in range(self.topics)]

    def parameters(self, state: Arrays) -> Arrays:
        if self.levels is None:
            return {}
        return {name: state[name] for name in ("coefficients", "noise", "cuts")} | {"level_stars": self.levels.stars}

    def draw(self, state: Arrays) -> Arrays:
        share = np.einsum("rt->t", state["shares"], dtype=np.float64)[: self.topics] / len(state["shares"])
        if self.levels is None:
            return {"topic_share": share}
        mean = linear_predictor(state["shares"], self._padded(state))
        return self.in_stars(state, share, mean, np.zeros_like(mean))

    def in_stars(self, values: Arrays, share: Array, mean: Array, variance: Array) -> Arrays:
        """Each topic against the share-weighted average of the others, in stars per ten points of share.

        `mean` and `variance` are those of each review's β'θ, and `share` is the mean of θ over the reviews.
        """
        assert self.levels is not None
        coefficients, noise, some = values["coefficients"], values["noise"], np.s_[:: -(-len(mean) // SLOPE_REVIEWS)]
        deviation = np.sqrt(noise**2 + variance[some])
        gaps = (mean[some, None] - values["cuts"]) / deviation[:, None]
        slope = (np.exp(-(gaps**2) / 2) @ np.diff(self.levels.stars) / deviation).mean() / np.sqrt(2 * np.pi)
        contrast = (coefficients - share @ coefficients) / np.maximum(1 - share, 1e-9)
        explained = mean.var(dtype=np.float64) + variance.mean(dtype=np.float64)
        return {
            "topic_share": share,
            "stars": SHARE_STEP * slope * contrast,
            "stars_per_unit": np.asarray(slope),
            "coefficients": coefficients,
            "mean_latent": np.asarray(share @ coefficients),
            "noise": noise,
            "cuts": values["cuts"],
            "pseudo_r2": np.asarray(explained / (explained + noise**2)),
        }

    def details(self, draws: Arrays) -> dict[str, JsonValue]:
        if self.levels is None:
            return {}
        return {
            "cut_points": draws["cuts"].mean(axis=(0, 1)).tolist(),
            "noise_variance": float((draws["noise"] ** 2).mean()),
            "in_sample_pseudo_r2": float(draws["pseudo_r2"].mean()),
        }


def draw_linear_model(
    cross: Array, target: Array, square: float, count: int, noise: float, rng: np.random.Generator
) -> tuple[Array, float]:
    """β given σ, then σ given β, from X'X, X'τ and τ'τ of so many rows."""
    normals = rng.standard_normal(len(target))
    coefficients, explained = draw_coefficients(cross, target, noise, COEFFICIENT_VARIANCE, normals)
    residual = max(square - explained, 0.0)
    return coefficients, float(np.sqrt((NOISE_SCALE + residual / 2) / rng.gamma(NOISE_SHAPE + count / 2)))


def latent_moments(shares: Array, weight: Array, coefficients: Array) -> tuple[Array, Array]:
    """The mean and variance of each review's β'θ, when θ is Dirichlet with this mean and this total weight."""
    mean = (shares * coefficients).sum(axis=1)
    return mean, np.maximum((shares * coefficients**2).sum(axis=1) - mean**2, 0) / (weight + 1)


def predict_ratings(shares: Array, weight: Array, parameters: Arrays) -> Array | None:
    """Expected stars when each review's shares are Dirichlet with this mean and this total weight."""
    if "coefficients" not in parameters:
        return None
    stars, (mean, variance) = parameters["level_stars"], latent_moments(shares, weight, parameters["coefficients"])
    above = special.ndtr((mean[:, None] - parameters["cuts"]) / np.sqrt(parameters["noise"] ** 2 + variance)[:, None])
    predicted: Array = stars[0] + (above * np.diff(stars)).sum(axis=1)
    return predicted


def _edges(cuts: Array) -> Array:
    return np.concatenate([[-np.inf], cuts, [np.inf]])
