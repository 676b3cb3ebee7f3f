"""What a praise or a complaint is worth: an ordinal probit of the rating, with partially pooled item effects."""

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag, cho_solve, solve_triangular
from scipy.special import ndtr, ndtri

from ..core.arrays import Array, Arrays
from ..core.levels import UNRATED, Levels
from ..kernels.item_probit import linearise, sparse_labels, star_effects

# Prior deviations, in units of the noise between two reviews that say the same about the same item.
EFFECT_PRIOR = 1.5
CONTEXT_PRIOR = 3.0
CUT_PRIOR = 10.0
POOLED_PRIOR, POOLED_FREEDOM = 0.35, 2
"""The scale and degrees of freedom of Student's prior on an effect around its pool's mean. Its heavy tails let a grave
problem stand out from its pool."""
REWEIGHTINGS = 3

CONTEXT_REVIEWS = 5
"""An item's rates of praise and complaint are shrunk, by half if it has this many reviews."""
ITEM_VARIANCE = 0.1
"""Where the variance between items starts, and stays when the data say little about it."""
MAX_ITEM_VARIANCE = 16.0
FAR = 1e3
"""Stands for infinity in the two outer cut points."""
MAX_STEPS = 60
AT_REST = 0.05
"""A step of the parameters that is too short to disturb the search for the variance between items."""

Design = tuple[Array, Array, Array, Array, Array, int]
"""The labels, levels and items, in the form that the kernels take."""


class EffectRegression:
    """Posterior draws of each effect in stars, for labels that change a little from call to call.

    Item effects are integrated out, Newton's method finds the mode of the rest from where the last call left it,
    and the draw comes from the normal approximation there. Draws are therefore independent given the labels.

    An item's effect is expected to follow its own rates of praise and complaint (Mundlak 1978). Without that,
    pooling would charge a complaint with whatever else is wrong at the items that attract it.
    """

    def __init__(self, levels: Levels, items: Array) -> None:
        """`items` is (reviews,): a number for each item, or -1 for a review that has none."""
        rated = np.flatnonzero(levels.index != UNRATED)
        self._reviews = len(levels.index)
        self._rows = rated[np.argsort(items[rated], kind="stable")]
        given, level = np.unique(levels.index[self._rows], return_inverse=True)
        self._level, self._stars = level.astype(np.uint8), levels.stars[given]
        item = items[self._rows].astype(np.int64)
        self._item_start = np.append(np.flatnonzero((np.diff(item, prepend=-2) != 0) | (item < 0)), len(item))
        sizes = np.diff(self._item_start)
        self._weight = np.where(sizes > 1, 1 / (sizes + CONTEXT_REVIEWS), 0.0)
        self._shared_items = int((sizes > 1).sum())

    def start(self, effects: int) -> Arrays:
        """A chain's own state, which `draw` updates. Its "support" counts the rated reviews behind each effect."""
        below = np.cumsum(np.bincount(self._level))[:-1] / max(len(self._level), 1)
        return {
            "parameters": np.concatenate([np.zeros(2 * effects + 1), [-FAR], ndtri(below), [FAR]]),
            "item_variance": np.array([ITEM_VARIANCE if self._shared_items else 0.0]),
            "sites": np.zeros((len(self._rows), 3), np.float32),
            "support": np.zeros(effects, np.int64),
            "settled": np.array([False]),
        }

    def draw(self, state: Arrays, present: Array, rng: np.random.Generator) -> Array:
        """One draw, (effects,), of the mean change in expected stars among the reviews that have each effect.

        `present` is Boolean, (reviews, effects). With under two rating levels there is nothing to explain: all zeros.
        """
        return np.asarray(self.draws(state, present, rng, 1)[0])

    def draws(self, state: Arrays, present: Array, rng: np.random.Generator, count: int) -> Array:
        """(count, effects): so many such draws for the same labels."""
        effects = present.shape[1]
        if len(present) != self._reviews or len(state["parameters"]) != 2 * effects + 2 + max(len(self._stars), 1):
            raise ValueError("The labels do not match the reviews and effects of this regression.")
        present = np.ascontiguousarray(present, bool)
        start, labels = np.empty(len(self._rows) + 1, np.int64), np.empty(np.count_nonzero(present) + 1, np.uint16)
        sparse_labels(present, self._rows, start, labels)
        state["support"] = np.bincount(labels[: start[-1]], minlength=effects)
        if len(self._stars) < 2 or not effects:
            return np.zeros((count, effects))
        data = (start, labels, self._level, self._item_start, self._weight, effects)
        factor, variance = self._find_mode(state, data, self._prior_precision(effects))
        return self._draw_stars(state, data, factor, variance, (count, effects), rng)

    def pooled_draws(
        self, present: sparse.csr_array, pools: Array, wanted: int, count: int, rng: np.random.Generator
    ) -> Array:
        """(count, wanted): the first effects, for labels that are certain. Those of one of the `pools` are alike."""
        if len(self._stars) < 2:
            return np.zeros((count, wanted))
        effects, rated = len(pools), present[self._rows]
        rated.sort_indices()
        labels = rated.indptr.astype(np.int64), rated.indices.astype(np.uint16)
        state, data = self.start(effects), (*labels, self._level, self._item_start, self._weight, effects)
        same, spreads = pools[:, None] == pools, np.full(effects, POOLED_PRIOR**2)
        for _ in range(REWEIGHTINGS + 1):
            factor, variance = self._find_mode(state, data, self._prior_precision(effects, same, spreads))
            # Student's prior is a normal one whose variance is unknown. Each round sets that from the estimates.
            estimates, doubts = state["parameters"][:effects], cho_solve((factor, True), np.eye(len(factor))).diagonal()
            gaps = estimates - (same @ (estimates / spreads)) / (same @ (1 / spreads))
            squares = gaps**2 + np.minimum(doubts[:effects], spreads)
            spreads = (POOLED_FREEDOM * POOLED_PRIOR**2 + squares) / (POOLED_FREEDOM + 1)
        return self._draw_stars(state, data, factor, variance, (count, wanted), rng)

    def _prior_precision(self, effects: int, same_pool: Array | None = None, spreads: Array | float = 0) -> Array:
        """Of the effects, their contexts, the items' sizes and the cut points. `spreads` are variances within pools."""
        others = np.repeat([CONTEXT_PRIOR, CUT_PRIOR], [1, len(self._stars) + 1]) ** -2.0
        if same_pool is None:
            return np.diag(np.append(np.repeat([EFFECT_PRIOR, CONTEXT_PRIOR], effects) ** -2.0, others))
        own = spreads * np.eye(effects)
        blocks = (np.linalg.inv(deviation**2 * same_pool + own) for deviation in (EFFECT_PRIOR, CONTEXT_PRIOR))
        return np.asarray(block_diag(*blocks, np.diag(others)))

    def _draw_stars(
        self,
        state: Arrays,
        data: Design,
        factor: Array,
        variance: float,
        shape: tuple[int, int],
        rng: np.random.Generator,
    ) -> Array:
        effects, (count, wanted) = data[-1], shape
        errors = solve_triangular(factor.T, rng.standard_normal((count, len(factor))).T, check_finite=False)
        drawn = np.ascontiguousarray(state["parameters"][:, None] + errors)
        cuts, deviations = drawn[2 * effects + 2 : -1].T, np.sqrt([1.0, 1.0 + variance])
        margin = 5 * deviations.max()
        grids = np.ascontiguousarray(np.linspace(cuts.min(axis=1) - margin, cuts.max(axis=1) + margin, 512, axis=1))
        above_cuts = grids[:, :, None] - cuts[:, None]
        curves = np.array([ndtr(above_cuts / deviation) @ np.diff(self._stars) for deviation in deviations])
        return star_effects(*data, wanted, drawn, variance, state["sites"], rng, grids, curves).T

    def _find_mode(self, state: Arrays, data: Design, prior: Array) -> tuple[Array, float]:
        """Move `state` to the mode. Return the Cholesky factor of the curvature, and the item variance it is for."""
        effects, parameters = data[-1], state["parameters"]
        cuts = slice(2 * effects + 1, None)
        centre = np.where(np.abs(parameters) == FAR, parameters, 0.0)
        # Newton's error is of the order of its last step squared, so a warm call can stop after one modest step.
        tolerance = 0.25 if state["settled"][0] else 0.005
        last_variance = last_score = np.nan
        for _ in range(MAX_STEPS):
            variance = float(state["item_variance"][0])
            gradient, curvature, score, information = linearise(*data, parameters, variance, state["sites"])
            factor = np.linalg.cholesky(curvature + prior)
            step = cho_solve((factor, True), gradient - prior @ (parameters - centre), check_finite=False)
            longest = max(np.abs(step[:effects]).max(), np.abs(step[cuts]).max())
            closing = (-np.diff(step[cuts]) / np.diff(parameters[cuts])).max()
            parameters += step / max(1.0, longest / 2, closing / 0.7)
            if self._shared_items:
                score += ITEM_VARIANCE - variance
                # Half a scoring step is safe while the other parameters move. Once they rest, a secant is much sooner.
                slope = 2 * (information + 1)
                if longest < AT_REST and (last_score - score) * (variance - last_variance) > 0:
                    slope = np.clip((last_score - score) / (variance - last_variance), slope / 5, slope)
                state["item_variance"][0] = np.clip(variance + score / slope, variance / 2, MAX_ITEM_VARIANCE)
                last_variance, last_score = variance, score
            moved = abs(state["item_variance"][0] - variance) / (1 + variance)
            if max(longest, closing, 5 * moved) < tolerance:
                break
        state["settled"][0] = True
        return factor, variance
